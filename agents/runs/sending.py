"""How a run begins: a question is stored, and a run is queued or held for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from agents.errors import Refusal
from agents.models import Conversation, Message, Run
from agents.models.agent import usable_agent
from agents.models.base import as_uuid
from agents.models.conversation import lock_conversation
from agents.models.project import hold_project
from agents.models.rerun import Rerun
from agents.models.run import LIVE_STATES
from agents.runs import admission, progress
from agents.runs.admission import Start
from agents.runs.archive import bring_back
from agents.runs.attaching import attach
from agents.runs.holding import hold
from agents.runs.resuming import locked_latest
from agents.runs.text import MAX_CLIENT_ID_LENGTH, MAX_MESSAGE_LENGTH, check_text
from agents.runs.unread import MAX_UNREAD, notes_of

WhenBusy = Literal["reject", "interrupt", "queue"]


@dataclass(frozen=True)
class Send(Start):
    conversation_id: UUID | str
    text: str
    client_id: str = ""
    stop_if_abandoned: bool = False
    # The first message from a new chat's page also creates the conversation, with this agent.
    new_agent_id: str = ""
    # Interrupting is the runner's work. Here it is refused like any other send.
    when_busy: WhenBusy = "reject"
    attachments: Sequence[UUID] = ()
    # The tools that a new chat has turned on.
    new_tools: Sequence[str] = ()
    # The project that the new conversation is in, if any.
    new_project_id: str = ""

    def __post_init__(self) -> None:
        check_text(self.text, "The message", MAX_MESSAGE_LENGTH, required=not self.attachments)
        admission.check_file_count(self.attachments)
        check_text(self.client_id, "clientId", MAX_CLIENT_ID_LENGTH, required=False)

    @transaction.atomic
    def accept(self, worker: UUID) -> Run:
        conversation = self._conversation()
        repeats = Q(client_id=self.client_id) if self.client_id else Q()
        rivals = list(conversation.runs.filter(Q(state__in=LIVE_STATES) | repeats))
        for rival in rivals:
            if self.client_id and rival.client_id == self.client_id:
                return progress.begin(rival.pk, worker) or rival
        if rivals and rivals[0].is_answered:
            raise admission.TitleInTheWay(rivals[0].pk)
        question = Message(conversation=conversation, role=Message.Role.USER, text=self.text)
        run = Run(
            user=self.user,
            token=self.token,
            worker=worker,
            client_id=self.client_id,
            is_resumable=self.resumable,
            stop_if_abandoned=self.stop_if_abandoned,
        )
        if not self.new_agent_id:
            bring_back(conversation.pk)
        is_busy = bool(rivals)
        if is_busy and self.when_busy == "queue":
            hold(run, question, self.pick)
        elif is_busy:
            # Stored only to be checked, so that a send which would be refused interrupts nothing.
            run.state = Run.State.HELD
            admission.store(run, question, self.pick)
        else:
            question.parent_id = conversation.leaf_id
            run.is_plain_opening = not (question.parent_id or self.attachments)
            admission.enter(run, question, self.pick)
        if self.attachments:
            attach(self.user, question, self.attachments)
        if is_busy and self.when_busy != "queue":
            raise admission.busy()
        return run

    def earlier_run(self) -> Run | None:
        if not self.client_id:
            return None
        runs = Run.objects.joined_by(self.user).filter(conversation=self._conversation_pk())
        return runs.filter(client_id=self.client_id).first()

    def runs_in_the_way(self) -> list[UUID]:
        """Returns the runs to interrupt. A send that would be refused anyway interrupts nothing."""
        admission.refuse_unless_free_to_spend(self.user, token=self.token)
        runs = Run.objects.live().joined_by(self.user).filter(conversation=self._conversation_pk())
        return list(runs.values_list("pk", flat=True))

    def _conversation_pk(self) -> UUID:
        return as_uuid(self.conversation_id, "conversation")

    def _conversation(self) -> Conversation:
        if self.new_agent_id:
            new = Conversation(
                pk=self._conversation_pk(),
                owner=self.user,
                agent=usable_agent(self.user, self.new_agent_id),
                wants_title=settings.WRITES_TITLES,
                tools=[*self.new_tools],
            )
            if self.new_project_id:
                new.project = hold_project(self.user, self.new_project_id)
            Conversation.objects.bulk_create([new], ignore_conflicts=True)
        lock_conversation(pk := self._conversation_pk())
        chats = Conversation.objects.select_related("agent").defer("preamble")
        # Most senders own the chat, which is much quicker to ask than who takes part in it.
        own = chats.owned_by(self.user).filter(pk=pk).first()
        return own or chats.joined_by(self.user).find(pk)


@dataclass(frozen=True)
class Retry(Start):
    """Asks a failed run's question again. Its partial answer stays stored, off the thread."""

    run_id: object
    stop_if_abandoned: bool = False

    @transaction.atomic
    def accept(self, worker: UUID) -> Run:
        failed = locked_latest(self.user, self.run_id)
        admission.refuse_if_busy(failed.conversation)
        if failed.state != Run.State.FAILED or not admission.is_last_on_thread(failed):
            raise Refusal(409, "not_retryable", "Only the last question can be retried.")
        run = Run(user=self.user, worker=worker, stop_if_abandoned=self.stop_if_abandoned)
        run.token = self.token
        run.is_resumable = self.resumable or failed.is_resumable
        run.reruns = Rerun.RETRIED.by(self.user.username, after=failed.reruns)
        run.unread_notes = [note for note in notes_of(failed) if note["call"] is None][-MAX_UNREAD:]
        return admission.enter(run, failed.question, self.pick)
