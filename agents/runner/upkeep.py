"""The runner's chores, which make its tasks and the database agree whatever message was lost."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from uuid import UUID

import anyio
from django.conf import settings
from django.utils import timezone

from agents import db, metrics
from agents.chats.finding import index_messages
from agents.chats.notices import announce_imports
from agents.knowledge.embedder import is_local_model_needed, local_model
from agents.knowledge.indexing import index_pending
from agents.local.status import Stage
from agents.loop import connector_checks
from agents.models import (
    Connection,
    Document,
    Phase,
    Provider,
    Run,
    Stop,
)
from agents.models.run import NOBODY
from agents.runner import workers
from agents.runner.claims import claim_due_runs
from agents.runner.consumer import Runner
from agents.runner.job import STORAGE_FAILED
from agents.runner.tidying import (
    clear_away_agents,
    clear_away_imports,
    delete_expired_sessions,
    delete_forgotten_uploads,
    delete_unfinished_sign_ins,
    end_unused_mcp_servers,
    finish_deletions,
    forget_deleted_chats,
    free_idle_search_memory,
    revoke_lapsed_connections,
    sweep_workspaces,
    tidy_working_folders,
)
from agents.runner.tidying import delete_in_batches as delete_in_batches
from agents.runs import progress
from agents.runs.settling import close_out
from agents.workspace import sandboxing
from stopproject.logs import about

logger = logging.getLogger(__name__)

Chore = Callable[[Runner], Awaitable[None]]

DATABASE_WAIT_SECONDS = 5
# After an outage, owners have this long to renew their leases and save their runs.
RECOVERY_SECONDS = 3
LAG_PROBE_SECONDS = 0.1
# A burst of hand-overs is then looked into a few times, and not once for each.
CLAIM_PAUSE_SECONDS = 0.05


async def save_text(runner: Runner) -> None:
    """Saves what each open call has written and spent."""
    calls = {
        job: [d for d in job.execution.open_calls if d.step.completion_tokens or d.step.output]
        for job in runner.jobs.values()
    }
    sizes = {job: [_size_of(draft) for draft in calls[job]] for job in calls}
    if grown := [job for job in calls if calls[job] and sizes[job] != job.saved_sizes]:
        drafts = [draft for job in grown for draft in calls[job]]
        await db.write(progress.save_drafts, drafts, runner.worker)
        for job in grown:
            job.saved_sizes = sizes[job]


def _size_of(draft: progress.Draft) -> tuple[UUID, int, int]:
    return draft.step.pk, draft.length + len(draft.step.output), draft.step.tokens


async def obey_database(runner: Runner) -> None:
    """Cancels the tasks of runs that were stopped or deleted from elsewhere."""
    if not (jobs := dict(runner.jobs)):
        return
    wanted = Run.objects.at_work().filter(worker=runner.worker)
    with anyio.fail_after(DATABASE_WAIT_SECONDS):
        rows = await db.look_up(list, wanted.values_list("pk", "user__is_active", "version"))
    for run_id in jobs.keys() - {row[0] for row in rows}:
        if not jobs[run_id].parking:  # Otherwise it may have let go of the run this moment.
            jobs[run_id].cancel()
    for run_id, is_active, version in rows:
        if (job := jobs.get(run_id)) and not is_active:
            job.execution.request_stop(Stop.Reason.ADMIN)
        elif job and version != job.heeded_version:
            job.heeded_version = version
            runner.spawn(job.apply_decisions())


async def renew_lease(runner: Runner) -> None:
    if settings.USES_POSTGRESQL:
        # This avoids the writer's thread, which may be waiting for a lock.
        await db.look_up(workers.renew_lease, runner.worker, is_closing=runner.is_closing)


async def stop_abandoned(runner: Runner) -> None:
    present = runner.presence.take_recent()
    deadline = timezone.now() - timedelta(seconds=settings.ABANDON_AFTER_SECONDS)
    is_watching = bool(present) and await db.read(progress.watched_by(present).exists)
    if is_watching:
        await db.write(progress.mark_watched, present)  # Whichever workers own their runs.
    if not runner.jobs:
        return
    abandoned = Run.objects.live().filter(
        worker=runner.worker, stop_if_abandoned=True, watched_at__lt=deadline
    )
    for run_id in await db.read(list, abandoned.values_list("pk", flat=True)):
        if (job := runner.jobs.get(run_id)) and job.execution.phase != Phase.APPROVAL:
            job.execution.request_stop(Stop.Reason.DISCONNECTED)


async def close_lost_runs(runner: Runner) -> None:
    """Ends the runs of workers that died or froze, and no others."""
    others = Run.objects.live().exclude(worker=runner.worker)
    owners = await db.read(lambda: set(others.values_list("worker", flat=True).distinct()))
    if NOBODY in owners:  # This is also the poll for those that are due.
        owners.remove(NOBODY)
        runner.due.beat()
    if owners and db.outages.seconds_since > RECOVERY_SECONDS:
        lost = others.filter(worker__in=await db.read(workers.lost_among, owners))
        for run_id, worker in await db.read(list, lost.values_list("pk", "worker")):
            await db.write(close_out, run_id, worker)


async def keep_claiming(runner: Runner) -> None:
    while True:
        seen = runner.due.count
        await attempt(claim_due_runs, runner)
        await asyncio.sleep(CLAIM_PAUSE_SECONDS)
        await runner.due.after(seen)


async def close_unstarted_runs(runner: Runner) -> None:
    """Ends runs that have no task, as when a commit landed although its connection broke."""
    long_ago = timezone.now() - timedelta(seconds=settings.LEASE_SECONDS)
    queued = Run.objects.live().filter(worker=runner.worker, created_at__lt=long_ago)
    for run_id in await db.read(list, queued.values_list("pk", flat=True)):
        if run_id not in runner.jobs and not runner.accepting:
            await db.write(close_out, run_id, runner.worker)


async def keep_streams_alive(runner: Runner) -> None:
    """Has each stream send something, since a proxy closes one that stays silent."""
    runner.wake_viewers()


async def measure_loop_lag(runner: Runner) -> None:
    due = time.monotonic() + LAG_PROBE_SECONDS
    await asyncio.sleep(LAG_PROBE_SECONDS)
    metrics.LOOP_LAG_SECONDS.observe(max(time.monotonic() - due, 0))


async def store_mcp_reports(runner: Runner) -> None:
    await connector_checks.store_reports(runner.services.mcp)


async def close_disconnected_sessions(runner: Runner) -> None:
    if held := runner.services.mcp.sign_ins:
        living = Connection.objects.signed_in().filter(pk__in=held).values_list("pk", flat=True)
        runner.services.mcp.end_sign_ins(held - await db.read(set, living))


async def index_documents(runner: Runner) -> None:
    claimed = Document.objects.pending().values_list("worker", flat=True)
    if lost := await db.read(
        lambda: workers.lost_among({w for w in claimed if w and w != runner.worker})
    ):
        await db.write(Document.objects.filter(worker__in=lost).update, worker=None)
    await index_pending(runner.worker)


async def keep_indexing(runner: Runner) -> None:
    """Carries on with what a restart cut short, and then with each upload."""
    while True:
        seen = runner.uploads.count
        await attempt(index_documents, runner)
        with anyio.move_on_after(15):
            await runner.uploads.after(seen)


async def fetch_embedding_model(runner: Runner) -> None:
    """Each worker sees to its own copy, since any of them may be asked to search."""
    if local_model and local_model.is_due and await db.read(is_local_model_needed):
        await local_model.fetch()
        runner.uploads.beat()


async def check_sandbox(runner: Runner) -> None:
    await sandboxing.check()


async def prepare_model(runner: Runner) -> None:
    await runner.services.targets.prepare_default()


async def follow_model_choice(runner: Runner) -> None:
    local_model = runner.services.targets.local_model
    if local_model.status.phase != Stage.OFF:
        provider = await db.read(Provider.objects.filter(kind=Provider.Kind.LOCAL).first)
        if provider and local_model.is_serving_other_than(provider.gguf_path, provider.model):
            local_model.start(provider.gguf_path, provider.model)


async def index_finished_messages(runner: Runner) -> None:
    await index_messages()


async def tell_of_imports(runner: Runner) -> None:
    await announce_imports()


SECONDS_BETWEEN: dict[Chore, float] = {
    obey_database: 0.5,
    save_text: 1,
    stop_abandoned: 1,
    renew_lease: 1,
    close_lost_runs: 1,
    close_unstarted_runs: 5,
    fetch_embedding_model: 2,
    check_sandbox: 1,
    free_idle_search_memory: 15,
    follow_model_choice: 5,
    measure_loop_lag: 0.15,
    index_finished_messages: 10,
    keep_streams_alive: 15,
    finish_deletions: 5,
    clear_away_agents: 60,
    sweep_workspaces: 15,
    forget_deleted_chats: 5,
    tidy_working_folders: 15,
    tell_of_imports: 3,
    clear_away_imports: 15,
    delete_forgotten_uploads: 600,
    delete_expired_sessions: 600,
    store_mcp_reports: 1,
    end_unused_mcp_servers: 15,
    close_disconnected_sessions: 1,
    revoke_lapsed_connections: 2,
    delete_unfinished_sign_ins: 600,
}


def add_chore(chore: Chore, *, seconds_between: float) -> None:
    """Lets a package above the runner have a chore done. Call it before the runner starts."""
    SECONDS_BETWEEN[chore] = seconds_between


async def repeat(chore: Chore, runner: Runner) -> None:
    """A run that can be neither saved nor told to stop must not go on. One slip is forgiven."""
    worked = True
    while True:
        await asyncio.sleep(SECONDS_BETWEEN[chore])
        had_worked, worked = worked, await attempt(chore, runner)
        if chore in {save_text, obey_database} and not (worked or had_worked):
            for job in runner.jobs.values():
                job.fail(STORAGE_FAILED)


async def attempt(chore: Chore, runner: Runner) -> bool:
    """Does a chore, and returns False if the database failed it."""
    try:
        await chore(runner)
    except (*db.OUTAGE, TimeoutError) as error:
        db.outages.note(error)
        return False
    except Exception:
        logger.exception("chore failed", extra=about("chore_failed", chore=chore.__name__))
    return True
