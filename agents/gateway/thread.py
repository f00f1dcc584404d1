"""Gives a stored thread back as its client knows it, for a client that names a run instead."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet

from agents.errors import Refusal
from agents.gateway.replies import handed_calls, whole_text
from agents.gateway.texts import read_texts, with_their_images
from agents.llm.dialect import IMAGES, ChatMessage
from agents.models import Conversation, Exchange, Message, Run, Step, Token


def thread_of(token: Token, run_id: UUID) -> list[ChatMessage]:
    """Returns all up to the end of the run's reply. The calls in that have no results yet."""
    chat_id = _conversation_of(token, run_id)
    chain = _chain_to(chat_id, run_id)
    replies = _replies_of([exchange.pk for exchange in chain])
    preamble = Conversation.objects.values_list("preamble", flat=True).get(pk=chat_id)
    messages = [each for each in preamble if each["role"] != "system"]
    for exchange in chain:
        if exchange.earlier_id:
            stored = replies[exchange.earlier_id]
            messages += stored if exchange.retold is None else exchange.retold
        messages += exchange.between
        if not (question := exchange.run.question).is_automatic:
            images = {IMAGES: exchange.images} if exchange.images else {}
            messages.append({"role": "user", "content": question.text, **images})
    pieces = read_texts(chat_id, chain[-1].system_pieces)
    system = "".join(pieces[digest] for digest in chain[-1].system_pieces)
    return [
        *([{"role": "system", "content": system}] if system else []),
        *with_their_images(chat_id, messages),
        *replies[run_id][:1],
    ]


def replies_of(token: Token, run_ids: Collection[UUID]) -> dict[UUID, ChatMessage]:
    """Returns the assistant's message for each of these runs that is the token's."""
    own = _runs_of(token).filter(pk__in=run_ids).values_list("pk", flat=True)
    nothing = {"role": "assistant", "content": None}
    return {pk: (said or [nothing])[0] for pk, said in _replies_of([*own]).items()}


def _runs_of(token: Token) -> QuerySet[Run]:
    return Run.objects.undeleted().filter(token=token, exchange__isnull=False)


def _conversation_of(token: Token, run_id: UUID) -> UUID:
    if chat_id := _runs_of(token).filter(pk=run_id).values_list("conversation", flat=True).first():
        return chat_id
    message = "This token has no response with that id. Its chat may have been deleted."
    raise Refusal(404, "response_not_found", message)


def _chain_to(chat_id: UUID, run_id: UUID) -> list[Exchange]:
    earlier = dict(
        Exchange.objects.filter(run__conversation=chat_id).values_list("pk", "earlier_id")
    )
    ids = [run_id]
    while before := earlier[ids[-1]]:
        ids.append(before)
    exchanges = Exchange.objects.select_related("run__question").in_bulk(ids)
    return [exchanges[pk] for pk in reversed(ids)]


def _replies_of(run_ids: Collection[UUID]) -> dict[UUID, list[ChatMessage]]:
    """Returns each run's reply, if it made one, and the results of the calls in that."""
    texts, steps = defaultdict(list), defaultdict(list)
    answers = Message.objects.filter(run__in=run_ids, role=Message.Role.ASSISTANT)
    for run_id, text in answers.values_list("run", "text"):
        texts[run_id].append(text)
    for step in Step.objects.filter(run__in=run_ids, run__awaits_client=True, is_clients=True):
        steps[step.run_id].append(step)
    return {pk: _reply_and_results(whole_text(texts[pk]), steps[pk]) for pk in run_ids}


def _reply_and_results(text: str, steps: list[Step]) -> list[ChatMessage]:
    if not (calls := handed_calls(steps)):
        return [{"role": "assistant", "content": text}] if text.strip() else []
    results = (
        {"role": "tool", "tool_call_id": call["id"], "content": step.result}
        for call, step in zip(calls, steps, strict=True)
    )
    return [{"role": "assistant", "content": text or None, "tool_calls": calls}, *results]
