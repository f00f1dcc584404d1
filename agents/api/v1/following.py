"""Follows a run for its client. Each route puts what this finds into its own format."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from typing import Literal
from uuid import UUID

from agents import db
from agents.api import schemas
from agents.api.v1.errors import refusal_for_failure
from agents.api.v1.fields import Json
from agents.errors import Refusal
from agents.gateway.replies import handed_calls, whole_text
from agents.llm.reader import DECLINED
from agents.models import Run, Stop
from agents.runner.feed import follow
from agents.runner.lifecycle import current_runner
from agents.runs import blocks
from agents.runs.details import detailed
from agents.runs.progress import Draft

# A run that has no step by then is waiting for something, so its stream opens to be kept alive.
SECONDS_TO_BEGIN = 10

Kind = Literal["reasoning", "text", "refusal"]
Said = dict[Kind, str]


@dataclass(frozen=True)
class Outcome:
    run: schemas.Run
    calls: list[Json]
    # The parts of the prompt's tokens, as both routes name them.
    cache_usage: dict[str, int]

    @property
    def met_limit(self) -> bool:
        reason = self.run.stop and self.run.stop.reason
        return self.run.truncated or reason in {Stop.Reason.BUDGET, Stop.Reason.TIMEOUT}


@dataclass
class Following:
    run_id: UUID
    # Whether the answer is JSON, which only the last round's text is.
    is_structured: bool
    # Whether its agent has tools of its own, so that a round may turn out not to be the last.
    may_take_rounds: bool

    async def begun(self) -> None:
        """Waits for the first step, so that a request which is refused before it gets a status."""
        deadline = time.monotonic() + SECONDS_TO_BEGIN
        async for drafts in follow(current_runner(), self.run_id):
            if drafts or time.monotonic() > deadline:
                return
        await self.outcome()

    async def whole(self) -> Said:
        drafts: list[Draft] = []
        async for drafts in follow(current_runner(), self.run_id):  # noqa: B007
            pass
        return self._said([replace(draft, **draft.settled) for draft in drafts])

    async def pieces(self) -> AsyncIterator[Said]:
        """Yields what is new, which is nothing when it is time to keep the connection alive."""
        sent: dict[Kind, int] = {"reasoning": 0, "text": 0, "refusal": 0}

        def new_in(said: Said) -> Said:
            new = {kind: piece for kind in said if (piece := said[kind][sent[kind] :])}
            sent.update({kind: len(said[kind]) for kind in new})
            return new

        waits, said = self.is_structured and self.may_take_rounds, Said()
        async for drafts in follow(current_runner(), self.run_id):
            said = self._said(drafts)
            yield new_in({"reasoning": said["reasoning"]} if waits else said)
        if rest := new_in(said):
            yield rest

    async def outcome(self) -> Outcome:
        """Raises a Refusal if the run ended in a way that must not pass for an answer."""
        return await db.read(_outcome_of, self.run_id)

    def _said(self, drafts: list[Draft]) -> Said:
        said: Said = {"reasoning": whole_text(draft.reasoning for draft in drafts)}
        if not self.is_structured:
            return said | {"text": whole_text(draft.text for draft in drafts)}
        for last in [draft for draft in drafts if draft.step.writes_message][-1:]:
            said["refusal" if last.step.finish_reason == DECLINED else "text"] = last.text
        return said


def _outcome_of(run_id: UUID) -> Outcome:
    stored = detailed(run_id)
    run, steps = schemas.Run.of(stored), stored.steps.all()
    if run.error:
        raise refusal_for_failure(run.error.code, run.error.message)
    if run.stop and run.stop.reason == Stop.Reason.SHUTDOWN:
        # Nobody asked for this stop, so half an answer must not pass for a whole one.
        raise Refusal(503, "shutting_down", "The server stopped before the answer was whole.")
    if stored.state == Run.State.STOPPED and (refusal := blocks.refusal_for_stopped(run_id)):
        raise refusal
    calls = handed_calls(steps) if stored.state == Run.State.DONE else []
    written = sum(step.cache_write_tokens for step in steps)
    cache_usage = {"cached_tokens": run.usage.cached_tokens, "cache_write_tokens": written}
    return Outcome(run, calls, cache_usage)
