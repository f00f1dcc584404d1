"""Stores a client's request as a run: in the chat that it goes on with, or else in a new one."""

from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from agents.gateway.matching import Known
from agents.gateway.news import News, Sequel
from agents.llm.dialect import ChatMessage
from agents.models import Agent, Conversation, Exchange, Filing, Message, Run, Step
from agents.models.client_prompt import ClientPrompt
from agents.models.conversation import lock_conversations
from agents.models.run import LIVE_STATES
from agents.runs import admission, blocks
from agents.runs.admission import Start
from agents.runs.branching import leave_thread
from agents.runs.loops import first_of_named, show_loop_of
from agents.runs.versions import publish_change, redrawn


@dataclass(frozen=True)
class _Place:
    chat: Conversation
    # The message that the question follows.
    parent_id: UUID | None
    # The request before this one or beside it, whose instructions the chat already has.
    neighbour: Known | None


@dataclass(frozen=True)
class ClientAsk(Start):
    """A request to /v1, as gateway/asking.py has prepared it. A busy chat never refuses it."""

    agent: Agent
    prompt: ClientPrompt
    sampling: dict[str, Any]
    request_digest: str
    news: News
    sequel: Sequel | None
    # The loop that it goes on with, unless its loop's name is known.
    loop_by_history: UUID | None
    # Empty unless the client has named its loop.
    loop_digest: str
    # An earlier request that opened a chat with the same messages.
    twin: Known | None
    # All before the question. It is stored if the request cannot join the chat that it continues.
    history: list[ChatMessage]

    @transaction.atomic
    def accept(self, worker: UUID) -> Run:
        earlier = self.sequel.earlier if self.sequel else None
        first = first_of_named(self.loop_digest) if self.loop_digest else None
        related = filter(None, [earlier or self.twin, first])
        lock_conversations({each.conversation_id for each in related})
        run = self._new_run(worker, first.loop_id if first else self.loop_by_history)
        blocks.refuse_if_blocked(run, is_named=bool(self.loop_digest))
        is_as_stored = self._record_results()
        if earlier and (place := self._after(earlier)):
            retold = None if is_as_stored else self.news.retold
            sequel = {"earlier_id": earlier.run_id, "retold": retold, "between": self.news.before}
            self._enter(run, place, self.news, **sequel)
        else:
            news = self.news.after(self.history) if earlier else self.news
            self._enter(run, self._beside_twin() or self._in_new_chat(news), news)
        if self.sequel and self.sequel.results:
            self._show_results(self.sequel.earlier, run)
        if first and not earlier:  # Its other chats' pages may say that it is between calls.
            transaction.on_commit(partial(show_loop_of, run))
        return run

    def _new_run(self, worker: UUID, loop_id: UUID | None) -> Run:
        has_tools, is_named = bool(self.prompt.tools), bool(self.loop_digest)
        run = Run(
            user=self.user,
            token=self.token,
            worker=worker,
            sampling=self.sampling,
            request_digest=self.request_digest,
            needs_whole_answer=has_tools or is_named or self.prompt.is_structured,
            # Only an answer that could have called a tool, and did not, shows that a loop is over.
            awaits_client=is_named and not has_tools,
        )
        run.loop_id = loop_id or run.pk
        run.client_prompt = self.prompt
        return run

    def _record_results(self) -> bool:
        """A call keeps its first result. Returns whether the stored turn is what the client has."""
        if not self.sequel:
            return True
        is_as_stored = self.sequel.is_faithful
        for position, result in self.sequel.results.items():
            step = Step.objects.filter(run=self.sequel.earlier.run_id, position=position)
            ended = {"state": Step.State.DONE, "result": result, "ended_at": timezone.now()}
            if not step.filter(state=Step.State.HANDED).update(**ended):
                is_as_stored = is_as_stored and step.filter(result=result).exists()
        return is_as_stored

    def _show_results(self, earlier: Known, run: Run) -> None:
        if run.conversation_id == earlier.conversation_id:
            Run.objects.filter(pk=earlier.run_id).update(version=run.version)
        else:
            publish_change(earlier.conversation_id, earlier.run_id)

    def _after(self, earlier: Known) -> _Place | None:
        if not (chat := self._chat_at_rest(earlier)):
            return None
        if vars(chat)["last_run_id"] == earlier.run_id:
            return _Place(chat, chat.leaf_id, earlier)
        # A person may have had the turn answered again, which gives its question another run.
        latest = Run.objects.filter(pk=earlier.run_id).values("question__run")
        turn = Message.objects.filter(run__in=latest).values_list("pk", flat=True)
        return _Place(chat, turn.last(), earlier)

    def _beside_twin(self) -> _Place | None:
        chat = self.twin and self._chat_at_rest(self.twin)
        return _Place(chat, None, self.twin) if chat else None

    def _chat_at_rest(self, known: Known) -> Conversation | None:
        """A chat has one agent, and at most one live run, which is then the last on its thread."""
        chats = Conversation.objects.filter(pk=known.conversation_id).defer("preamble").order_by()
        for chat in chats.annotate(last_run_id=F("leaf__run"), last_state=F("leaf__run__state")):
            is_busy = vars(chat)["last_state"] in LIVE_STATES
            if not (is_busy or chat.deleted_at or chat.agent_id != self.agent.pk):
                chat.agent = self.agent
                return chat
        return None

    def _in_new_chat(self, news: News) -> _Place:
        if self.agent.is_bare:
            Agent.objects.bulk_create([self.agent], ignore_conflicts=True)
        instructions = self.prompt.instructions
        system: list[ChatMessage] = [{"role": "system", "content": instructions}]
        preamble = [*system, *news.before] if instructions else news.before
        chat = Conversation.objects.create(
            owner=self.user, agent=self.agent, preamble=preamble, title=news.title
        )
        Filing.objects.create(conversation=chat, user=self.user, place=Filing.Place.ARCHIVED)
        return _Place(chat, None, None)

    def _enter(self, run: Run, place: _Place, news: News, **sequel: object) -> None:
        question = Message(
            conversation=place.chat,
            parent_id=place.parent_id,
            role=Message.Role.USER,
            text=news.question or "",
            is_automatic=news.question is None,
        )
        if is_fork := place.parent_id != place.chat.leaf_id:
            leave_thread(place.chat)
        admission.enter(run, question, self.pick, **(redrawn() if is_fork else {}))
        news.texts.save(place.chat.pk, place.neighbour.system_pieces if place.neighbour else ())
        Exchange.objects.create(
            run=run,
            history_digest=self.prompt.history_digest,
            details_digest=news.details_digest,
            loop_digest=self.loop_digest,
            system_pieces=news.system_pieces,
            images=news.images,
            **sequel,
        )
