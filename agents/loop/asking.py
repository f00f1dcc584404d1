"""Begins the requests of a call to a model, and keeps what they have shown of its ways."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db import transaction

from agents import db
from agents.llm.attempts import CallRequests
from agents.llm.dialect import DISOWNED, ChatMessage
from agents.llm.wires import WIRES
from agents.loop.lessons import lessons_for
from agents.loop.reply import Reply
from agents.loop.targets import Target
from agents.models import Provider, ProviderModel, Step
from agents.models.conversation import lock_conversation


async def requests_to(
    target: Target,
    messages: Sequence[ChatMessage],
    options: Mapping[str, Any],
    retries: int,
    *,
    can_summarise: bool = False,
) -> CallRequests:
    refused = {*target.stored.refused_parameters, *lessons_for(target).refused_parameters}
    endpoint = replace(
        target.endpoint,
        wire=_wire_for(target, options, refused),
        max_output_tokens=target.facts.max_output_tokens,
        refused_parameters=tuple(refused),
        thinks_untagged=_thinks_untagged(target),
    )
    about_model = {"model": target.model, "can_reason": target.facts.can_reason}
    requests = CallRequests(
        endpoint, messages, {**options, **about_model}, retries, can_summarise, target.token_id
    )
    return await requests.fitted()


async def remember(target: Target, requests: CallRequests) -> None:
    """Call it once the model has begun to answer, which shows that the changes were right."""
    requests.keep_dialect()
    wire, refused = requests.new_wire, requests.parameters.newly_refused
    if target.token_id:
        lessons = lessons_for(target)
        lessons.wire = wire or lessons.wire
        lessons.refused_parameters |= refused
    elif target.stored.provider_id and (wire or refused):
        await db.write(_store_refusals, target, wire, refused)


async def remember_tagging(target: Target, reply: Reply) -> None:
    """Once a model has closed a tag that it never opened, its replies are read as beginning in one.

    That ends when an answer turns out to have no such tag. A title is too short to show it.
    """
    draft, step, was_untagged = reply.draft, reply.draft.step, _thinks_untagged(target)
    had_no_tag = draft.text == draft.reasoning or (step.was_cut_short and not draft.text)
    has_changed = (had_no_tag and not step.is_for_title) if was_untagged else draft.thought_length
    if not (has_changed and target.stored.provider_id):
        return
    if target.token_id:
        lessons_for(target).thinks_untagged = not was_untagged
    else:
        await db.write(_store_tagging, target, not was_untagged)


@transaction.atomic
def disown_reasoning(chat_id: UUID, step: Step, origin: str) -> None:
    """What this step's server has refused would be refused again in each later turn."""
    lock_conversation(chat_id)
    earlier = Step.objects.filter(run__conversation=chat_id, parent=step.parent_id)
    earlier.filter(replay__origin=origin).update(replay=DISOWNED)


def _thinks_untagged(target: Target) -> bool:
    learned = lessons_for(target).thinks_untagged
    return target.stored.thinks_untagged if learned is None else learned


def _wire_for(target: Target, options: Mapping[str, Any], refused: set[str]) -> str:
    """A preset's mere preference for Responses must not cost a client its `stop` or `seed`."""
    if learned := lessons_for(target).wire:
        return learned
    wire, is_fixed = target.endpoint.wire, target.provider.wire or target.stored.wire
    would_be_lost = WIRES[wire].lacks(options) - refused
    return "chat" if wire == "responses" and would_be_lost and not is_fixed else wire


@transaction.atomic
def _store_refusals(target: Target, wire: str, refused: set[str]) -> None:
    if row := _locked_row(target):
        row.wire = wire or row.wire
        row.refused_parameters = sorted({*row.refused_parameters, *refused})
        row.save(update_fields=["wire", "refused_parameters"])


@transaction.atomic
def _store_tagging(target: Target, thinks_untagged: bool) -> None:
    if row := _locked_row(target):
        row.thinks_untagged = thinks_untagged
        row.save(update_fields=["thinks_untagged"])


def _locked_row(target: Target) -> ProviderModel | None:
    """None, if the provider was removed or pointed elsewhere while the call was made."""
    provider = Provider.objects.select_for_update().filter(pk=target.provider.pk).first()
    if not provider or provider.address != target.provider.address:
        return None
    return ProviderModel.objects.get_or_create(provider=provider, name=target.model)[0]
