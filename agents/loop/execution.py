"""A run in progress: its cancel scope, its unsaved state, and the gate that admits each step."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NoReturn
from uuid import UUID

import anyio
from django.utils import timezone

from agents import db
from agents.errors import RunFailure
from agents.loop.pulse import Pulse
from agents.models import Run, Step, Stop
from agents.runs import progress
from agents.runs.progress import Draft
from agents.runs.settling import interrupted_result

MAX_STEPS = 1000


class Execution:
    run: Run

    def __init__(
        self, run_id: UUID, worker: UUID, request_stop: Callable[[Stop.Reason], object]
    ) -> None:
        self.run_id = run_id
        self.worker = worker
        self.request_stop = request_stop
        # Unlike task.cancel(), a scope stays cancelled, so swallowing one cancel escapes nothing.
        self.scope = anyio.CancelScope()
        self.drafts: list[Draft] = []
        # Rises whenever the stored steps have changed.
        self.revision = 0
        self.pulse = Pulse()
        self.decisions = Pulse()
        self._saved_states: dict[UUID, object] = {}
        self._gate = anyio.Lock(fast_acquire=True)

    @property
    def unsaved(self) -> list[Draft]:
        return [d for d in self.drafts if d.step.outward_state != self._saved_states[d.step.pk]]

    @property
    def only_awaits_approval(self) -> bool:
        working = (d.step for d in self.drafts if not d.step.ended_at and not d.step.delegate_id)
        return {step.state for step in working} == {Step.State.AWAITING_APPROVAL}

    async def begin(self) -> Run:
        run = await db.write(progress.begin, self.run_id, self.worker)
        self.run = run or await self._halt()
        return self.run

    async def admit(self, *steps: Step) -> list[Draft]:
        """The one gate: work goes on only if both the scope and the database allow it.

        It writes these steps, and saves any earlier ones that have moved on.
        """
        # In turn, so that a wide tree saves each step once and never crowds the database's writer.
        async with self._gate:
            admitted = await self._write(steps)
        await anyio.lowlevel.checkpoint_if_cancelled()
        return admitted

    @asynccontextmanager
    async def running(self, step: Step) -> AsyncIterator[None]:
        """Ends an admitted step as its block ends, unless the block has said how it ended."""
        try:
            await anyio.lowlevel.checkpoint_if_cancelled()
            yield
            end_step(step, Step.State.DONE)
        except BaseException as error:
            is_stop = self.scope.cancel_called or isinstance(error, asyncio.CancelledError)
            end_step(step, Step.State.STOPPED if is_stop else Step.State.FAILED)
            raise

    def end_open_steps(self) -> None:
        """For steps that were admitted, and that a stop then kept from starting."""
        for draft in self.drafts:
            end_step(draft.step, Step.State.STOPPED)

    async def _write(self, steps: tuple[Step, ...]) -> list[Draft]:
        await anyio.lowlevel.checkpoint_if_cancelled()
        if len(self.drafts) + len(steps) > MAX_STEPS:
            raise RunFailure("step_limit", f"The run reached its limit of {MAX_STEPS:,} steps.")
        for position, step in enumerate(steps, len(self.drafts)):
            step.run, step.position = self.run, position
        changed = self.unsaved
        states = {step.pk: step.outward_state for step in (*steps, *(d.step for d in changed))}
        if not await db.write(progress.advance, self.run, changed, steps):
            await self._halt()
        self._saved_states |= states
        self.revision += 1
        self.drafts += (admitted := [Draft(step) for step in steps])
        # A plain first step shows nothing, and its first token is not to wait behind it.
        if changed or len(self.drafts) > 1 or any(step.note for step in steps):
            self.pulse.beat_soon()
        return admitted

    async def _halt(self) -> NoReturn:
        self.scope.cancel()
        while True:
            await anyio.sleep_forever()


def end_step(step: Step, state: Step.State) -> None:
    if step.ended_at:
        return
    step.state, step.ended_at = state, timezone.now()
    if step.is_tool and not step.result:
        step.result = interrupted_result(had_acted=step.acted)
