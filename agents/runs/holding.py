"""A conversation's queue: sends that are stored, and wait off the thread for their turn."""

from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from agents import broadcast
from agents.errors import Refusal
from agents.models import Message, Run
from agents.models.run import NOBODY
from agents.runs import admission
from agents.runs.admission import Start
from agents.runs.choosing import Pick
from agents.runs.text import MAX_MESSAGE_LENGTH, check_text
from agents.runs.versions import publish_change

MAX_HELD = 20


def queue_of(conversation_id: UUID) -> list[Run]:
    return list(Run.objects.held_in(conversation_id).select_related("question", "user"))


def hold(run: Run, question: Message, pick: Pick) -> Run:
    admission.refuse_unless_free_to_spend(run.user, token=run.token)
    if Run.objects.held_in(question.conversation_id).count() >= MAX_HELD:
        raise Refusal(409, "queue_full", "A chat can have {limit} messages queued.", limit=MAX_HELD)
    run.state = Run.State.HELD
    admission.store(run, question, pick)
    publish_change(run.conversation_id)
    return run


@dataclass(frozen=True)
class Release(Start):
    """Gives a held run its turn."""

    run_id: object
    stop_if_abandoned: bool | None = None
    after: UUID | None = None

    @transaction.atomic
    def accept(self, worker: UUID) -> Run:
        run = _held_run(self.user, self.run_id)
        admission.refuse_if_busy(run.conversation)
        run.state, run.worker, run.released_by = Run.State.QUEUED, worker, self.after
        if not self.after:  # It is sent by hand, and so counts against whatever sends it.
            run.token = self.token
        if self.stop_if_abandoned is not None:
            run.stop_if_abandoned = self.stop_if_abandoned
        run.created_at = run.watched_at = run.question.created_at = timezone.now()
        run.is_resumable |= self.resumable
        run.due_at = run.created_at if worker == NOBODY else None
        run.question.parent_id = run.conversation.leaf_id
        return admission.enter(run, run.question, self.pick)


def release_next(finished: Run, *, is_closing: bool = False) -> Run | None:
    """Starts the next held run. One that is refused, as in a pause, stays and holds up no other.

    A worker that is closing leaves a resumable one for another to claim, and any other held.
    """
    worker = NOBODY if is_closing else finished.worker
    for held in Run.objects.held_in(finished.conversation_id).filter(is_set_aside=False):
        if is_closing and not held.is_resumable:
            return None
        with suppress(Refusal):
            run = Release(held.user, held.pk, after=finished.pk).accept(worker)
            if is_closing:
                broadcast.run_due()
            return run
    return None


@transaction.atomic
def reword(user: User, run_id: object, text: str) -> None:
    run = _held_run(user, run_id)
    check_text(text, "The message", MAX_MESSAGE_LENGTH)
    Message.objects.filter(pk=run.question_id).update(text=text)
    publish_change(run.conversation_id)


@transaction.atomic
def withdraw(user: User, run_id: object) -> None:
    run = _held_run(user, run_id, or_owner=True)
    run.delete()
    publish_change(run.conversation_id)


def _held_run(user: User, run_id: object, *, or_owner: bool = False) -> Run:
    run = admission.locked_run(user, run_id)
    if run.state != Run.State.HELD:
        raise Refusal(409, "not_held", "That message is no longer queued: it has been sent.")
    if run.user_id != user.pk and not (or_owner and run.conversation.owner_id == user.pk):
        raise Refusal(403, "not_yours", "Only its sender can change a queued message.")
    return run
