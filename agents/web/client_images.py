"""Places the images that a client of /v1 sent at the questions and calls that a page shows."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from agents.gateway.images import addresses_among
from agents.gateway.replies import step_named_by
from agents.gateway.wrappers import is_from_person
from agents.llm.dialect import IMAGES
from agents.models import Exchange, Run, Step
from agents.runs.turns import Turn

# The id of a question, a step or a run, and the digests of the images that are shown there.
Placed = tuple[UUID, list[str]]


class ClientImage(NamedTuple):
    conversation_id: UUID
    digest: str
    # Set if the client gave an address instead of the image. It is shown only as text.
    address: str


def client_images_of(conversation_id: UUID, turns: list[Turn]) -> dict[UUID, list[ClientImage]]:
    """Gives the images by the id of their place. It takes at most three queries."""
    placed = [*_placed(conversation_id, turns)]
    addresses = addresses_among(conversation_id, (d for _, digests in placed for d in digests))
    found: dict[UUID, list[ClientImage]] = defaultdict(list)
    for place, digests in placed:
        found[place] += [ClientImage(conversation_id, d, addresses.get(d, "")) for d in digests]
    return dict(found)


def _placed(conversation_id: UUID, turns: list[Turn]) -> Iterator[Placed]:
    # A turn that a person has retried or continued has another run, but the same question.
    questions = {turn.question.pk for turn in turns}
    handing = {turn.run.pk: turn.run for turn in turns if turn.run.awaits_client}
    wanted = Q(run__question__in=questions) | Q(earlier_id__in=handing)
    rows = Exchange.objects.filter(wanted, run__conversation=conversation_id).order_by("created_at")
    # A call keeps the first result that it was sent, and so the images that came with that.
    first_sequels: dict[UUID | None, UUID] = {}
    for pk, earlier_id, question_id, images in rows.values_list(
        "pk", "earlier_id", "run__question", "images"
    ):
        if question_id in questions:
            yield question_id, images
        if earlier_id in handing:
            first_sequels.setdefault(earlier_id, pk)
    sequels = Exchange.objects.only("retold", "between").in_bulk(first_sequels.values())
    for run_id, run in handing.items():
        if sequel := sequels.get(first_sequels.get(run_id)):
            calls = [step for step in run.all_steps if step.is_clients]
            yield from _in_results(sequel, calls)
            yield from _after_results(sequel, calls, run)


def _in_results(sequel: Exchange, calls: list[Step]) -> Iterator[Placed]:
    """Calls whose ids the client has rewritten go by their order, as their results do."""
    reply, *results = sequel.retold or [{}]
    named = {call["id"]: step_named_by(call["id"]) for call in reply.get("tool_calls", ())}
    places = {(call.run_id, call.position): call.pk for call in calls}
    if not any(named.values()) and len(named) == len(places):
        named = dict(zip(named, places, strict=True))
    for result in results:
        if (step := named.get(result["tool_call_id"])) and step in places:
            yield places[step], result.get(IMAGES, [])


def _after_results(sequel: Exchange, calls: list[Step], run: Run) -> Iterator[Placed]:
    """An image in a user message after the results names no call, so it may be any call's."""
    messages = [{"role": "tool", "content": calls[-1].result if calls else ""}, *sequel.between]
    for index, message in enumerate(sequel.between, 1):
        if message["role"] != "user" or is_from_person(messages, index):
            return
        yield calls[0].pk if len(calls) == 1 else run.pk, message.get(IMAGES, [])
