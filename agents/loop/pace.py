"""One agent's model calls: how many it has left, and whether it is getting anywhere."""

from datetime import timedelta
from typing import Any

import anyio
from django.utils import timezone

from agents.errors import RunFailure
from agents.loop.context import AgentContext
from agents.loop.repeats import fingerprint, repeated_calls
from agents.models import Step
from agents.runs.check_ins import CheckIn
from agents.runs.limits import Limit, Spend

# How long an agent that repeats itself waits for an answer.
WAIT_SECONDS = 60


class Pace:
    """It counts from the run's steps, so a parking or a resumption changes nothing."""

    def __init__(self, context: AgentContext) -> None:
        self._execution, self._agent = context.execution, context.agent
        self._parent = context.parent
        # The agent's own steps, among the run's that come before this position.
        self._own_steps: list[Step] = []
        self._next_position = context.execution.budget.first_position
        self._check_ins = context.execution.budget.check_ins
        self._under = context.parent.position if context.parent else None
        # Whether the latest model call was asked to wrap up, and whether it was the last allowed.
        self.wraps_up = self._was_last = False

    @property
    def limit(self) -> Limit:
        own = Limit("maxRounds", self._agent.max_rounds, agent_id=self._agent.pk)
        return self._check_ins.raised(own)

    async def is_next_call_last(self) -> bool:
        """A Go on counts until the last call begins."""
        if self._calls_left() <= 1:
            about_calls = [c for c in self._own_check_ins() if c.limit]
            await self._check_ins.let_lapse(about_calls)
        self.wraps_up, self._was_last = self._execution.calls.wraps_up, self._calls_left() <= 1
        return self.wraps_up or self._was_last

    async def allow_tools(self, call: Step) -> None:
        """Ends the agent, or the run, if no model call could follow the tools that it wants."""
        name = self._agent.name
        if self.wraps_up:
            raise RunFailure(
                "round_limit", "{name} wanted tools instead of wrapping up.", name=name
            )
        await self._execution.stop_if_limit_is_met()
        if self._was_last:
            raise RunFailure(
                "round_limit",
                "{name} still wanted tools after {limit} model calls.",
                name=name,
                limit=int(self.limit.amount),
            )
        self._look_ahead(call)

    async def wait_if_repeating(self) -> None:
        """A note or a redirect is an answer too."""
        execution = self._execution
        if not (self._open_repeat() or self._is_told_what_to_do()):
            self._ask_if_repeating()
        while asked := self._open_repeat():
            if self._is_told_what_to_do():
                return await self._check_ins.let_lapse([asked])
            if not asked.seconds_to_wait:
                return None
            with anyio.move_on_after(asked.seconds_to_wait):
                await execution.heard.after(execution.heard.count)
        return None

    def _look_ahead(self, call: Step) -> None:
        """Checks in before the tools run, which gives the sender the most time to answer."""
        # The next prompt holds all of this call.
        self._execution.budget.check_in_if_near(Spend.of([call]))
        limit = self.limit
        if self._calls_left() < limit.margin + 1:
            self._check_ins.ask_about(limit, **self._whose)

    def _is_told_what_to_do(self) -> bool:
        return self._execution.calls.wraps_up or bool(self._execution.inbox.unread_by(self._parent))

    def _ask_if_repeating(self) -> None:
        for call in repeated_calls(self._steps()):
            if not self._check_ins.has_asked_about(self._agent.pk, mark := fingerprint(call)):
                # A plain API run's program may know nothing of check-ins.
                waits = self._execution.run.is_resumable or self._execution.run.stop_if_abandoned
                until = timezone.now() + timedelta(seconds=WAIT_SECONDS) if waits else None
                repeat: dict[str, Any] = {
                    "tool": call.title or call.name,
                    "fingerprint": mark,
                    "waits_until": until,
                }
                return self._check_ins.ask(CheckIn(None, **self._whose, **repeat))
        return None

    @property
    def _whose(self) -> dict[str, Any]:
        return {"agent_id": self._agent.pk, "agent_name": self._agent.name, "under": self._under}

    def _own_check_ins(self) -> list[CheckIn]:
        whose = self._agent.pk, self._under
        return [each for each in self._check_ins.open if (each.agent_id, each.under) == whose]

    def _open_repeat(self) -> CheckIn | None:
        return next((each for each in self._own_check_ins() if not each.limit), None)

    def _calls_left(self) -> int:
        """A call that was cut off is made again, and so does not count."""
        calls = (s for s in self._steps() if not (s.is_tool or s.is_for_title or s.is_for_summary))
        return int(self.limit.amount) - sum(call.state == Step.State.DONE for call in calls)

    def _steps(self) -> list[Step]:
        """A run's steps are only added to, so each is looked at once."""
        new = self._execution.drafts[self._next_position :]
        self._next_position += len(new)
        parent_id = self._parent.pk if self._parent else None
        self._own_steps += (draft.step for draft in new if draft.step.parent_id == parent_id)
        return self._own_steps
