"""Takes on the runs that have no worker: resumptions, and parked runs that have been answered."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from agents import broadcast, db
from agents.llm import pacing
from agents.models import Run, Stop
from agents.models.run import NOBODY
from agents.runner.consumer import Runner
from agents.runs import progress
from agents.runs.claiming import Due, claim, due_runs
from agents.runs.settling import close_out
from agents.runs.stopping import StopRequest

# This many are claimed in one transaction, behind which the record of a Stop may have to wait.
AT_ONCE = 10


async def claim_due_runs(runner: Runner) -> None:
    due = await db.read(due_runs)
    unwatched = {run.id for run in due if run.awaits_page(runner.opened_at)}
    if unwatched and await _mark_watched(runner, unwatched):
        broadcast.tell_runner(None, {"type": "run.due"})  # This one may be closing, or full.
    if not runner.is_closing:
        ready = [r for r in due if r.state != Run.State.STOPPING and r.id not in unwatched]
        await _take(runner, ready)
    for run in due:
        if run.state == Run.State.STOPPING:
            await db.write(close_out, run.id, NOBODY)
        elif run.id in unwatched and _is_abandoned(runner, run):
            await runner.halt([run.id], StopRequest(reason=Stop.Reason.DISCONNECTED))


async def _mark_watched(runner: Runner, run_ids: set[UUID]) -> bool:
    """Returns whether a page that is open here lets a waiting run begin."""
    if not (present := runner.presence.now):
        return False
    waiting = progress.watched_by(present).filter(pk__in=run_ids)
    if not await db.read(waiting.exists):
        return False
    await db.write(progress.mark_watched, present)
    return True


def _is_abandoned(runner: Runner, run: Due) -> bool:
    """No page could connect while no server ran, so the time counts from this one's start too."""
    patience = timedelta(seconds=settings.ABANDON_AFTER_SECONDS)
    is_overdue = timezone.now() - max(run.watched_at, runner.opened_at) > patience
    return is_overdue and not runner.is_closing


async def _take(runner: Runner, due: list[Due]) -> None:
    """A run whose last job here has yet to end is left until it has."""
    while due:
        batch: list[Due] = []
        while due and len(batch) < AT_ONCE:
            run = due.pop(0)
            if run.id not in runner.jobs and not runner.why_no_room(run.user):
                batch.append(run)
                runner.accepting.append(run.user)
        if not batch:
            return
        try:
            claimed = await db.write(claim, [run.id for run in batch], runner.worker)
        finally:
            for run in batch:
                runner.accepting.remove(run.user)
        for each in claimed:
            runner.start(each)
            if not each.was_parked:
                pacing.give_way()
