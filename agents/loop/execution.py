"""A run in progress: its cancel scope, its unsaved state, and the gate that admits each step."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import datetime
from typing import NoReturn
from uuid import UUID

import anyio
from django.utils import timezone

from agents import db
from agents.llm.lines import Lines
from agents.loop.budget import Budget
from agents.loop.check_ins import Spawn
from agents.loop.inbox import Inbox
from agents.loop.pulse import Pulse
from agents.loop.skipping import CallScopes
from agents.loop.waiting import Waits
from agents.models import Phase, Run, Step, Stop
from agents.runs import parking, progress
from agents.runs.limits import Limit, LimitMet
from agents.runs.phases import phase_of
from agents.runs.progress import Draft
from agents.runs.rounds import steps_under, stored_drafts
from agents.runs.settling import interrupted_result, output_to_keep
from agents.runs.skips import skips_of
from agents.runs.stopping import StopRequest
from agents.workspace.live import Workspace
from agents.workspace.texts import Texts

MAX_STEPS = 1000


class Execution:
    def __init__(self, run: Run, halt: Callable[[StopRequest], object], spawn: Spawn) -> None:
        """The run must come with its agent, conversation and user."""
        self.run = run
        self.budget = Budget(run, self.request_stop, spawn, self._show_change)
        self.meter = self.budget.meter
        # Unlike task.cancel(), a scope stays cancelled, so swallowing one cancel escapes nothing.
        self.scope = anyio.CancelScope()
        self.calls = CallScopes(run.wraps_up)
        self.lines = Lines()
        self.workspace = Workspace(run)
        self.texts = Texts()
        self.drafts: list[Draft] = []
        self.inbox = Inbox(run, self.drafts)
        self.waits = Waits(self.drafts)
        # Set once the run has left this worker. Its steps then stay open as its tasks end.
        self.is_parked = False
        # Rises whenever the stored steps have changed, or a check-in has been stored.
        self.revision = 0
        # The first also beats for nested agents' text and tools' output, which only pages show.
        self.nested_pulse = Pulse()
        self.pulse = Pulse(also=self.nested_pulse)
        self.decisions = Pulse()
        # Beats once what people have stored for the run has been read.
        self.heard = Pulse()
        self._ask_to_halt = halt
        self._saved_states: dict[UUID, object] = {}
        self._gate = anyio.Lock(fast_acquire=True)

    @property
    def unsaved(self) -> list[Draft]:
        return [d for d in self.drafts if d.step.outward_state != self._saved_states[d.step.pk]]

    @property
    def open_calls(self) -> list[Draft]:
        return [draft for draft in self.drafts if not draft.step.ended_at]

    @property
    def open_model_calls(self) -> list[Draft]:
        return [draft for draft in self.open_calls if not draft.step.is_tool]

    @property
    def phase(self) -> Phase:
        return phase_of(draft.step for draft in self.drafts)

    @property
    def deadline(self) -> datetime | None:
        return self.budget.deadline

    async def inherit_steps(self) -> None:
        self.drafts += await db.read(stored_drafts, self.run.pk)
        self._saved_states = {d.step.pk: d.step.outward_state for d in self.drafts}
        await self.budget.carry_on_from([draft.step for draft in self.drafts])
        self.pulse.beat()

    def request_stop(self, reason: Stop.Reason, limit: Limit | None = None) -> None:
        self._ask_to_halt(StopRequest(reason=reason, limit=limit))

    def mark_unsaved(self, step: Step) -> None:
        self._saved_states[step.pk] = None

    def if_new(self, step: Step) -> list[Step]:
        return [] if step.pk in self._saved_states else [step]

    async def admit(self, *steps: Step, to_call: bool = False) -> list[Draft]:
        """The one gate: work goes on only if both the scope and the database allow it.

        It writes these steps, and saves any earlier ones that have moved on. Before a model
        call it raises LimitMet if the prompt, which the meter is counting, does not fit.
        """
        # In turn, so that a wide tree saves each step once and never crowds the database's writer.
        async with self._gate:
            if to_call and (limit := await self.budget.limit_met()):
                raise LimitMet(limit)
            await anyio.lowlevel.checkpoint_if_cancelled()
            # Shielded, since after a Skip the run goes on and must know what was written.
            with anyio.CancelScope(shield=True):
                admitted = await self._write(steps, to_call)
        if admitted is None:
            await self.halt()
        await anyio.lowlevel.checkpoint_if_cancelled()
        return admitted

    async def park(self, heeded_version: int) -> None:
        """Ends the run's tasks and gives up its worker, if it still only waits for approvals."""
        async with self._gate:
            if self.scope.cancel_called or not self.waits.is_idle:
                return
            due_at = min(filter(None, [self.waits.deadline, self.deadline]))
            if await db.write(parking.park, self.run, self.unsaved, heeded_version, due_at):
                self.is_parked = True
                self.scope.cancel()

    async def apply_skips(self) -> None:
        self.calls.skip(*await db.look_up(skips_of, self.run.pk))
        await self.budget.check_ins.read_answers()

    async def keep_within_limits(self) -> None:
        """Stops the run if what a model has just written meets a limit."""
        if self.meter.is_stale:
            async with self._gate:
                if self.meter.is_stale:
                    calls = self.open_model_calls
                    standing = await db.write(progress.report_spending, self.run, calls)
                    self.meter.note_allowance(standing)
        await self.stop_if_limit_is_met()
        self.budget.check_in_if_near()

    async def stop_if_limit_is_met(self) -> None:
        if limit := await self.budget.limit_met():
            await self.stop_because(Stop.Reason.BUDGET, limit)

    async def stop_because(self, reason: Stop.Reason, limit: Limit | None = None) -> NoReturn:
        self.request_stop(reason, limit)
        await self.halt()

    async def halt(self) -> NoReturn:
        """Ends the work of a run that the database no longer lets go on."""
        self.scope.cancel()
        while True:
            await anyio.sleep_forever()

    @asynccontextmanager
    async def running(self, step: Step) -> AsyncIterator[None]:
        """Ends an admitted step as its block ends, unless the block has said how it ended."""
        try:
            await anyio.lowlevel.checkpoint_if_cancelled()
            yield
            end_step(step, Step.State.DONE)
        except BaseException as error:
            if self.is_parked:
                raise
            is_stop = self.scope.cancel_called or isinstance(error, asyncio.CancelledError)
            is_skip = not self.scope.cancel_called and self.calls.is_skipped(step)
            cut_off = Step.State.SKIPPED if is_skip else Step.State.STOPPED
            end_step(step, cut_off if is_stop else Step.State.FAILED)
            raise

    def end_open_steps(self) -> None:
        """Ends the steps that were admitted, and that a stop then kept from starting."""
        for draft in self.drafts:
            end_step(draft.step, Step.State.STOPPED)

    def end_steps_under(self, call: Step) -> None:
        """After a parking, an agent may fail before it has gone back into its calls."""
        for step in steps_under(call, self.drafts):
            end_step(step, Step.State.STOPPED)

    def _show_change(self) -> None:
        self.revision += 1
        self.pulse.beat_soon()

    async def _write(self, steps: tuple[Step, ...], to_call: bool) -> list[Draft] | None:
        self.budget.make_room_for(len(self.drafts) + len(steps), MAX_STEPS)
        await self.budget.save()
        for position, step in enumerate(steps, len(self.drafts)):
            step.run, step.position = self.run, position
        changed = self.unsaved
        states = {step.pk: step.outward_state for step in (*steps, *(d.step for d in changed))}
        if to_call:
            standing = await db.write(progress.advance_to_call, self.run, changed, steps)
            if standing is None:
                return None
            self.meter.note_allowance(standing)
            self.budget.check_in_if_near()
        elif not await db.write(progress.advance, self.run, changed, steps):
            return None
        self._saved_states |= states
        self.revision += 1
        self.drafts += (admitted := [Draft(step) for step in steps])
        # A plain first step shows nothing, and its first token is not to wait behind it.
        is_shown = any(step.note or step.place or step.is_for_summary for step in steps)
        if changed or len(self.drafts) > 1 or is_shown:
            self.pulse.beat_soon()
        elif self.run.is_from_client:
            self.pulse.beat()  # A client's stream opens once its call has been admitted.
        return admitted


def end_step(step: Step, state: Step.State) -> None:
    if step.ended_at:
        return
    step.state, step.ended_at, step.place = state, timezone.now(), None
    step.output = output_to_keep(step)
    if step.is_tool and not step.result:
        step.result = interrupted_result(had_acted=step.acted, is_undoable=step.is_undoable)
