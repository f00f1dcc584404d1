"""How a run begins: a question is stored, and a run is queued or held for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from agents.errors import Refusal, not_found
from agents.llm.dialect import ChatMessage
from agents.models import Agent, Conversation, Filing, Message, Run
from agents.models.base import as_uuid
from agents.models.conversation import lock_conversation
from agents.models.prepared import Prepared
from agents.models.run import RunQuerySet
from agents.runs import admission
from agents.runs.admission import Start
from agents.runs.attaching import MAX_PER_MESSAGE, attach
from agents.runs.holding import hold
from agents.runs.text import MAX_CLIENT_ID_LENGTH, MAX_MESSAGE_LENGTH, check_text

WhenBusy = Literal["reject", "interrupt", "queue"]

_joined = Prepared(lambda user, pk: Conversation.objects.joined_by(user).filter(pk=pk))


@dataclass(frozen=True)
class Send(Start):
    user: User
    conversation_id: UUID | str
    text: str
    client_id: str = ""
    stop_if_abandoned: bool = False
    # The first message from a new chat's page also creates the conversation, with this agent.
    new_agent_id: str = ""
    # Interrupting is the runner's work. Here it is refused like any other send.
    when_busy: WhenBusy = "reject"
    attachments: Sequence[UUID] = ()

    def __post_init__(self) -> None:
        check_text(self.text, "The message", MAX_MESSAGE_LENGTH, required=not self.attachments)
        if len(self.attachments) > MAX_PER_MESSAGE:
            raise Refusal(413, "too_large", f"A message can have {MAX_PER_MESSAGE} files.")
        check_text(self.client_id, "clientId", MAX_CLIENT_ID_LENGTH, required=False)

    @transaction.atomic
    def accept(self, worker: UUID) -> Run:
        conversation = self._conversation()
        if run := self.earlier_run():
            return run
        question = Message(conversation=conversation, role=Message.Role.USER, text=self.text)
        run = Run(
            user=self.user,
            worker=worker,
            client_id=self.client_id,
            stop_if_abandoned=self.stop_if_abandoned,
        )
        if self.when_busy == "queue" and admission.is_busy(conversation):
            hold(run, question)
        else:
            admission.refuse_if_busy(conversation)
            question.parent_id = conversation.leaf_id
            admission.enter(run, question)
        if self.attachments:
            attach(self.user, question, self.attachments)
        return run

    def earlier_run(self) -> Run | None:
        return self._runs().filter(client_id=self.client_id).first() if self.client_id else None

    def runs_in_the_way(self) -> list[UUID]:
        """Those to interrupt. A send that would be refused anyway interrupts nothing."""
        admission.refuse_unless_free_to_spend(self.user)
        return list(self._runs().live().values_list("pk", flat=True))

    def _runs(self) -> RunQuerySet:
        return Run.objects.joined_by(self.user).filter(conversation=self._conversation_pk())

    def _conversation_pk(self) -> UUID:
        return as_uuid(self.conversation_id, "conversation")

    def _conversation(self) -> Conversation:
        if self.new_agent_id:
            Conversation.objects.get_or_create(
                pk=self.conversation_id,
                defaults={
                    "owner": self.user,
                    "agent": Agent.objects.usable_by(self.user).find(self.new_agent_id),
                    "wants_title": settings.WRITES_TITLES,
                },
            )
        lock_conversation(self._conversation_pk())
        if conversation := _joined.first(self.user, self._conversation_pk()):
            return conversation
        raise not_found("conversation")


@dataclass(frozen=True)
class Retry(Start):
    """Asks a failed run's question again. Its partial answer stays stored, off the thread."""

    user: User
    run_id: object
    stop_if_abandoned: bool = False

    @transaction.atomic
    def accept(self, worker: UUID) -> Run:
        failed = admission.locked_run(self.user, self.run_id)
        admission.refuse_if_busy(failed.conversation)
        if failed.state != Run.State.FAILED or not admission.is_last_on_thread(failed):
            raise Refusal(409, "not_retryable", "Only the last question can be retried.")
        run = Run(user=self.user, worker=worker, stop_if_abandoned=self.stop_if_abandoned)
        return admission.enter(run, failed.question)


@dataclass(frozen=True)
class Ask(Start):
    """From a client that keeps its own history. Each request is an archived conversation."""

    user: User
    agent: Agent
    preamble: list[ChatMessage]
    text: str
    sampling: dict[str, Any]

    @transaction.atomic
    def accept(self, worker: UUID) -> Run:
        chat = Conversation.objects.create(
            owner=self.user, agent=self.agent, preamble=self.preamble
        )
        Filing.objects.create(conversation=chat, user=self.user, place=Filing.Place.ARCHIVED)
        question = Message(conversation=chat, role=Message.Role.USER, text=self.text)
        return admission.enter(Run(user=self.user, worker=worker, sampling=self.sampling), question)
