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

# A stream checks its viewer's access this often anyway, in case word of a change was lost.
ACCESS_CHECK_SECONDS = 30


async def follow(
    runner: Runner, run_id: UUID, *, nested: bool = False
) -> AsyncIterator[list[Draft]]:
    """Yields at once, then at each change or when a keep-alive is due, until the run has ended.

    The drafts are live: read them before the next await. If the database fails, so that the run's
    end cannot be read from it, this raises a Problem. The run may park, and go on on any worker.

    Pages set `nested`. A nested agent's text and a tool's output then count as changes. And the
    end of a run that is handed over is left out, since they go on to the run that took over.
    """
    was_here = False
    while True:
        if job := _job_to_follow(runner, run_id):
            pulse, was_here = job.execution.nested_pulse if nested else job.execution.pulse, True
            while not job.is_parked:
                seen, has_ended = pulse.count, job.settled.is_set()
                if not (nested and job.is_handed_over):
                    yield job.execution.drafts
                if has_ended:
                    return
                if job.why_unsaved:
                    raise job.why_unsaved.with_traceback(None)
                await pulse.after(seen)
        with runner.mirrors.watching(run_id, afresh=was_here) as mirror:
            pulse = mirror.nested_pulse if nested else mirror.pulse
            seen = pulse.count if was_here else 0
            while True:
                await pulse.after(seen)
                if mirror.refusal:
                    raise mirror.refusal
                if _job_to_follow(runner, run_id):
                    break
                seen, has_ended = pulse.count, mirror.has_ended
                if not (nested and mirror.is_handed_over):
                    yield mirror.drafts
                if has_ended:
                    return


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


def check_in_count(runner: Runner, run_id: UUID) -> int:
    """Says, with no query, how many check-ins a run that is being followed has stored."""
    if job := _job_to_follow(runner, run_id):
        return job.execution.budget.check_ins.stored_count
    return runner.mirrors.check_in_count(run_id)


def add_unsaved_text(runner: Runner, turns: list[Turn]) -> None:
    """Brings an answer that is still streaming up to what its worker has received."""
    job = runner.jobs.get(turns[-1].run.pk) if turns else None
    drafts = {draft.step.pk: draft for draft in job.execution.drafts} if job else {}
    for message in turns[-1].answers if drafts else ():
        if message.state == Message.State.STREAMING and message.step_id in drafts:
            draft = drafts[message.step_id]
            message.text, message.reasoning = draft.text, draft.reasoning


def _job_to_follow(runner: Runner, run_id: UUID) -> Job | None:
    """Returns the run's job here, unless that has given the run up or has yet to read its steps."""
    job = runner.jobs.get(run_id)
    if not job or job.is_parked:
        return None
    return job if job.execution.drafts or not job.execution.run.has_stored_steps else None
