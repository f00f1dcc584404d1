"""What every new run must pass, and how it then joins its conversation."""

from typing import Protocol
from uuid import UUID

from django.contrib.auth.models import User
from django.utils import timezone

from agents.errors import Refusal
from agents.models import Conversation, Message, Run
from agents.runs.limits import first_met, standing_of
from agents.runs.oversight import is_paused
from agents.runs.text import title_from
from agents.runs.versions import publish_change

BUSY = "conversation_busy"


class Start(Protocol):
    """A way to begin a run: a send, a retry, a continuation, a new version."""

    def accept(self, worker: UUID) -> Run:
        """One transaction, which leaves the run queued under this worker, or held."""

    def earlier_run(self) -> Run | None:
        """The run that this same request has already started, if it can be known again."""
        return None


def refuse_unless_free_to_spend(user: User) -> None:
    if not user.is_active:
        raise Refusal(401, "not_signed_in", "Your account has been deactivated.")
    if is_paused():
        raise Refusal(503, "paused", "Staff have paused new work. Try again later.")
    if limit := first_met(standing_of(user.pk)):
        when = "at midnight UTC" if limit.name.startswith("daily") else "on the 1st, UTC"
        raise Refusal(429, "budget_exceeded", f"You have used up {limit}. It starts afresh {when}.")


def is_busy(conversation: Conversation) -> bool:
    return Run.objects.live().filter(conversation=conversation).exists()


def refuse_if_busy(conversation: Conversation) -> None:
    if is_busy(conversation):
        raise Refusal(409, BUSY, "An answer is still being written. Stop it, or wait for it.")


def locked_run(user: User, run_id: object) -> Run:
    """A run of a conversation in which the user takes part, locked and read afresh."""
    runs = Run.objects.joined_by(user)
    runs.filter(pk=runs.find(run_id).pk).lock()
    return runs.select_related("conversation__leaf", "question").find(run_id)


def is_last_on_thread(run: Run) -> bool:
    leaf = run.conversation.leaf
    return leaf is not None and leaf.run_id == run.pk


def store(run: Run, question: Message) -> None:
    conversation = question.conversation
    # The two rows refer to each other, which is sound because keys are checked at commit.
    run.conversation, run.agent_id, run.question = conversation, conversation.agent_id, question
    question.run = run
    run.save()
    question.save()


def enter(run: Run, question: Message, **changes: object) -> Run:
    """Stores the run, and makes its question the end of the thread."""
    refuse_unless_free_to_spend(run.user)
    store(run, question)
    title = question.conversation.title or title_from(question.text)
    changes = {"leaf": question, "title": title, "updated_at": timezone.now(), **changes}
    run.version = publish_change(run.conversation_id, run.pk, **changes)
    return run
