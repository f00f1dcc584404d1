"""How a run ends: one transaction gives it, its steps and its answer their final state."""

import logging
from collections.abc import Callable, Collection
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agents import broadcast, metrics
from agents.errors import RunFailure
from agents.models import Message, Partial, Phase, Piece, Run, Step, Stop, Ticket
from agents.models.run import NOBODY, lock_runs
from agents.models.worded import with_wordings
from agents.runs.charges import charge, charge_for_deleted_run
from agents.runs.editing import discard_own_work, remove_messages
from agents.runs.handing_over import MAX_WORKERS_LOST, hand_over, may_lose_worker
from agents.runs.holding import release_next
from agents.runs.notifying import notify_of_end
from agents.runs.parking import only_await_approval, park_lost
from agents.runs.phases import phase_of
from agents.runs.pieces import add_saved_text
from agents.runs.progress import Draft, save_step
from agents.runs.tickets import give_back
from agents.runs.versions import publish_change
from agents.tools import terminal
from stopproject.logs import about

logger = logging.getLogger(__name__)

WORKER_LOST = RunFailure("worker_lost", "The server went down while this answer was being written.")
KEEPS_LOSING_WORKERS = RunFailure(
    "worker_lost",
    "The server went down {count} times while this answer was being written, so it was not "
    "resumed again.",
    count=MAX_WORKERS_LOST,
)

# In characters, of the output of a call that has ended.
KEPT_OF_EACH_END = 10_000

_ANSWER_STATES = {
    Run.State.DONE: Message.State.COMPLETE,
    Run.State.STOPPED: Message.State.STOPPED,
    Run.State.FAILED: Message.State.FAILED,
}


@transaction.atomic
def settle(
    run_id: UUID,
    worker: UUID,
    drafts: Collection[Draft],
    failure: RunFailure | None,
    phase: Phase | None = None,
    may_release: Callable[[], bool] = bool,
    is_closing: bool = False,
) -> Run | None:
    """A recorded stop wins over how the work itself ended. A final state never changes.

    A run whose answer was already whole is done, whatever then cut its title off.
    Returns the run that it has queued: the one that takes over, or else a held one, to which
    only a finished answer gives its turn.
    """
    lock_runs([run_id])
    own = Run.objects.live().filter(pk=run_id, worker=worker)
    run = own.select_related("user").first()
    if run is None:
        if not Run.objects.filter(pk=run_id).exists():
            charge_for_deleted_run([draft.step for draft in drafts])
        return None
    stop = run.stop if run.state == Run.State.STOPPING else None
    if stop and run.is_answered:
        Stop.objects.filter(run=run).delete()
        stop = None
    error = None if stop or run.is_answered else failure
    was_lost = error is WORKER_LOST
    resumes = run.is_resumable and (stop.reason == Stop.Reason.SHUTDOWN if stop else was_lost)
    if resumes and was_lost and not may_lose_worker(run):
        resumes, error = False, KEEPS_LOSING_WORKERS
    state = Run.State.STOPPED if stop else Run.State.FAILED if error else Run.State.DONE
    own.update(
        state=state,
        awaits_client=run.needs_whole_answer and _settle_handed_calls(run, state),
        version=publish_change(run.conversation_id),
        ended_at=timezone.now(),
        error_code=error.code if error else "",
        **with_wordings(error_message=error.message if error else ""),
    )
    if stop:
        stop.phase = phase or phase_of(run.steps.filter(ended_at=None))
    for draft in drafts:
        save_step(draft, _ANSWER_STATES[state] if draft.text.strip() else Message.State.STREAMING)
    charge(run.user_id, (draft.step for draft in drafts), run.token_id)
    is_blank = any(d.step.writes_message and not d.text.strip() for d in drafts)
    if stop or failure or is_blank:  # Work that ended by itself has left nothing else open.
        _close_what_is_open(run, _ANSWER_STATES[state])
    if stop and stop.partial == Partial.DISCARD:
        discard_own_work(run)
    if stop:
        stop.settled_at = timezone.now()
        stop.save(update_fields=["settled_at", "phase"])
    if worker == NOBODY:
        broadcast.run_moved(run_id)
    transaction.on_commit(lambda: _report(run, state, stop, error))
    if resumes and (successor := hand_over(run, was_lost=was_lost)):
        return successor
    notify_of_end(run, state, stop)
    # A stop holds the queue even if it ended only the title, and has yet to reach this worker.
    goes_on = state == Run.State.DONE and run.state != Run.State.STOPPING
    return release_next(run, is_closing=is_closing) if goes_on and may_release() else None


@transaction.atomic
def close_out(run_id: UUID, worker: UUID) -> None:
    """Ends a run that has no task any more, with the text that had been saved.

    One that only awaited approval has lost nothing, and is parked instead.
    """
    lock_runs([run_id])
    run = Run.objects.at_work().filter(pk=run_id, worker=worker).first()
    if run and worker == NOBODY:
        return
    if run and may_lose_worker(run) and only_await_approval([*run.steps.filter(ended_at=None)]):
        park_lost(run)
    else:
        settle(run_id, worker, [], WORKER_LOST)


def interrupted_result(*, had_acted: bool, is_undoable: bool = False) -> str:
    if had_acted and is_undoable:
        return "This call was interrupted before it finished, and changed no file."
    if had_acted:
        return "This call was interrupted before it finished. Its effects are unknown."
    return "This call was interrupted before it started, so it had no effect."


def output_to_keep(step: Step) -> str:
    return terminal.abridged(terminal.as_shown(step.output), KEPT_OF_EACH_END, KEPT_OF_EACH_END)


def _settle_handed_calls(run: Run, state: Run.State) -> bool:
    """Returns whether its client is to go on. Only a run that is done gives it any calls."""
    handed = run.steps.filter(state=Step.State.HANDED)
    if state == Run.State.DONE:
        return run.awaits_client or handed.exists()
    handed.update(state=Step.State.STOPPED, result=interrupted_result(had_acted=False))
    return False


def _close_what_is_open(run: Run, answer_state: Message.State) -> None:
    """Closes what no draft has given an end, as when the worker is gone."""
    steps = list(run.steps.filter(ended_at=None))
    answers = list(run.messages.filter(state=Message.State.STREAMING))
    add_saved_text(steps, answers)
    Piece.objects.filter(run=run).delete()
    was_at_rest = only_await_approval(steps)
    for step in steps:
        _close_step(step, was_at_rest)
    charge(run.user_id, steps, run.token_id)
    give_back(Ticket.objects.filter(run=run))
    for answer in answers:
        if answer.text.strip():
            answer.state = answer_state
            answer.save(update_fields=["state", "text", "reasoning"])
        else:
            remove_messages(Message.objects.filter(pk=answer.pk))


def _close_step(step: Step, was_at_rest: bool) -> None:
    had_begun = step.state == Step.State.RUNNING
    is_unknown = had_begun and not was_at_rest
    step.state = Step.State.UNCONFIRMED if is_unknown else Step.State.STOPPED
    step.ended_at, step.retry_at, step.place = timezone.now(), None, None
    if step.is_tool:
        step.acted |= had_begun
        step.question = None
        step.output = output_to_keep(step)
        step.result = interrupted_result(had_acted=step.acted, is_undoable=step.is_undoable)
    step.save()


def log_deleted(run_id: UUID, agent_id: str, user_id: int) -> None:
    """Logs the stop of a live run that was deleted in the admin, and has nothing to settle."""
    fields = {"agent": agent_id, "run": run_id, "user": f"#{user_id}", "reason": "admin", "by": "-"}
    logger.info("run stopped", extra=about("run_stopped", cancelled="true", **fields))


def _report(run: Run, state: Run.State, stop: Stop | None, error: RunFailure | None) -> None:
    metrics.ENDED_RUNS.labels(state).inc()
    subject = {"agent": run.agent_id, "run": run.pk, "user": run.user.username}
    if stop and stop.settled_at:
        metrics.STOP_SECONDS.observe(max((stop.settled_at - stop.requested_at).total_seconds(), 0))
        fields = {**subject, "reason": stop.reason, "by": stop.by or "-"}
        logger.info("run stopped", extra=about("run_stopped", cancelled="true", **fields))
    elif error:
        logger.warning("run failed", extra=about("run_failed", **subject, code=error.code))
    else:
        logger.info("run done", extra=about("run_done", **subject))
