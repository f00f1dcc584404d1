"""A run's steps and text as they grow, for any number of viewers who may join at any moment.

Viewers are handed the whole state so far, not pieces of it, so none can miss or repeat a piece.
"""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from uuid import UUID

from agents import db
from agents.models import Message
from agents.runner.consumer import Runner
from agents.runner.job import Job
from agents.runs.progress import Draft
from agents.runs.turns import Turn

# In case word of a change was lost.
ACCESS_CHECK_SECONDS = 30


def follow(runner: Runner, run_id: UUID, *, nested: bool = False) -> AsyncIterator[list[Draft]]:
    """Yields at once, then at each change or when a keep-alive is due, until the run has ended.

    The drafts are live: read them before the next await. If the database fails, so that the run's
    end cannot be read from it, this raises a Problem. A nested agent's text and a tool's output
    count as changes only if `nested` is set.
    """
    job = runner.jobs.get(run_id)
    return _follow_job(job, nested) if job else _follow_mirror(runner, run_id, nested)


async def while_allowed(
    runner: Runner, events: AsyncIterator[bytes], is_allowed: Callable[[], object]
) -> AsyncIterator[bytes]:
    """Ends a stream whose viewer has been signed out, deactivated or shut out since it began."""
    checked, checked_at = runner.access_changes, time.monotonic()
    async for event in events:
        if checked != runner.access_changes or time.monotonic() - checked_at > ACCESS_CHECK_SECONDS:
            checked, checked_at = runner.access_changes, time.monotonic()
            with suppress(*db.OUTAGE):  # The stream is about to say so.
                if not await db.read(is_allowed):
                    return
        yield event


def add_unsaved_text(runner: Runner, turns: list[Turn]) -> None:
    """Brings an answer that is still streaming up to what its worker has received."""
    job = runner.jobs.get(turns[-1].run.pk) if turns else None
    drafts = {draft.step.pk: draft for draft in job.execution.drafts} if job else {}
    for message in turns[-1].answers if drafts else ():
        if message.state == Message.State.STREAMING and message.step_id in drafts:
            draft = drafts[message.step_id]
            message.text, message.reasoning = draft.text, draft.reasoning


async def _follow_job(job: Job, nested: bool) -> AsyncIterator[list[Draft]]:
    pulse = job.execution.nested_pulse if nested else job.execution.pulse
    while True:
        seen, has_ended = pulse.count, job.settled.is_set()
        yield job.execution.drafts
        if has_ended:
            return
        if job.why_unsaved:
            raise job.why_unsaved.with_traceback(None)
        await pulse.after(seen)


async def _follow_mirror(runner: Runner, run_id: UUID, nested: bool) -> AsyncIterator[list[Draft]]:
    mirror = runner.mirrors.of(run_id)
    pulse = mirror.nested_pulse if nested else mirror.pulse
    mirror.viewers += 1
    try:
        seen = 0
        while True:
            await pulse.after(seen)
            if mirror.refusal:
                raise mirror.refusal
            seen, has_ended = pulse.count, mirror.has_ended
            yield mirror.drafts
            if has_ended:
                return
    finally:
        mirror.viewers -= 1
