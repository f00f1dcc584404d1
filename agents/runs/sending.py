"""How a run begins: a question is stored, and a run is queued for it."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from agents.errors import Refusal, not_found
from agents.models import Agent, Conversation, Message, Run
from agents.runs.text import MAX_CLIENT_ID_LENGTH, MAX_MESSAGE_LENGTH, check_text, title_from
from agents.runs.versions import publish_change


@dataclass(frozen=True)
class Send:
    user: User
    conversation_id: UUID | str
    text: str
    client_id: str = ""
    stop_if_abandoned: bool = False
    # The first message from a new chat's page also creates the conversation, with this agent.
    new_agent_id: str = ""

    def __post_init__(self) -> None:
        check_text(self.text, "The message", MAX_MESSAGE_LENGTH)
        check_text(self.client_id, "clientId", MAX_CLIENT_ID_LENGTH, required=False)

    @transaction.atomic
    def accept(self, worker: UUID) -> Run:
        conversation = self._conversation()
        if run := self.earlier_run():
            return run
        _refuse_if_busy(conversation)
        question = Message(
            conversation=conversation,
            parent_id=conversation.leaf_id,
            role=Message.Role.USER,
            text=self.text,
        )
        run = Run(
            user=self.user,
            worker=worker,
            client_id=self.client_id,
            stop_if_abandoned=self.stop_if_abandoned,
        )
        return _queue(run, question)

    def earlier_run(self) -> Run | None:
        """The run that this same send has already started."""
        if not self.client_id:
            return None
        conversation = Conversation.objects.owned_by(self.user).filter(pk=self._conversation_pk())
        return Run.objects.filter(conversation__in=conversation, client_id=self.client_id).first()

    def _conversation_pk(self) -> UUID:
        try:
            return UUID(str(self.conversation_id))
        except ValueError:
            raise not_found("conversation") from None

    def _conversation(self) -> Conversation:
        if self.new_agent_id:
            Conversation.objects.get_or_create(
                pk=self.conversation_id,
                defaults={"owner": self.user, "agent": Agent.objects.find(self.new_agent_id)},
            )
        Conversation.objects.filter(pk=self._conversation_pk()).lock()
        return Conversation.objects.owned_by(self.user).find(self.conversation_id)


@dataclass(frozen=True)
class Retry:
    """Asks a failed run's question again. Its partial answer stays stored, off the thread."""

    user: User
    run_id: UUID
    stop_if_abandoned: bool = False

    @transaction.atomic
    def accept(self, worker: UUID) -> Run:
        Run.objects.filter(pk=self.run_id).lock()
        failed = Run.objects.joined_by(self.user).find(self.run_id)
        _refuse_if_busy(failed.conversation)
        leaf = failed.conversation.leaf
        if failed.state != Run.State.FAILED or not leaf or leaf.run_id != failed.pk:
            raise Refusal(409, "not_retryable", "Only the last question can be retried.")
        run = Run(user=self.user, worker=worker, stop_if_abandoned=self.stop_if_abandoned)
        return _queue(run, failed.question)

    def earlier_run(self) -> None:
        """A retry has no id by which to know it again."""


def _refuse_if_busy(conversation: Conversation) -> None:
    if Run.objects.live().filter(conversation=conversation).exists():
        raise Refusal(
            409, "conversation_busy", "An answer is still being written. Stop it, or wait for it."
        )


def _queue(run: Run, question: Message) -> Run:
    conversation = question.conversation
    # The two rows refer to each other, which is sound because keys are checked at commit.
    run.conversation, run.agent_id, run.question = conversation, conversation.agent_id, question
    question.run = run
    run.save()
    question.save()
    publish_change(
        conversation.pk,
        run.pk,
        leaf=question,
        title=conversation.title or title_from(question.text),
        updated_at=timezone.now(),
    )
    return run
