"""Deleting agents, and clearing away old trials and what deleted people had made."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, ProtectedError, Q
from django.utils import timezone

from agents import db
from agents.chats.deleting import clear_away_briefly, hide_chats
from agents.knowledge.deleting import delete_documents
from agents.models import Agent, Conversation, Document, Run, Step
from agents.models.base import take_turn
from agents.own import making

TRIALS_KEPT_FOR = timedelta(days=1)


async def delete_if_unused(agent: Agent) -> bool:
    """Looks for uses of the agent first, since Django would load every row that protects it."""
    if await db.read(_is_used, agent):
        return False
    await delete_documents(agent.documents.all())
    try:
        await db.write(agent.delete)
    except ProtectedError:
        return False
    return True


async def delete_or_retire(maker: User, agent_id: str) -> Agent | None:
    """Returns the agent if it was only retired, because chats hold its work."""
    agent = await db.write(making.set_retired, maker, agent_id, True)
    tried = Conversation.objects.owned_by(maker).filter(agent__trial_of=agent)
    await db.write(hide_chats, tried, maker)
    await clear_away_briefly()
    return None if await delete_if_unused(agent) else agent


async def clear_away_leftovers() -> None:
    is_live = Exists(Run.objects.live().filter(conversation=OuterRef("pk")))
    on_trial = Agent.objects.filter(is_trial=True)
    old = Conversation.objects.undeleted().filter(
        ~is_live, agent__in=on_trial, updated_at__lt=timezone.now() - TRIALS_KEPT_FOR
    )
    for chat in await db.read(list, old.select_related("owner")):
        await db.write(hide_chats, old.filter(pk=chat.pk), chat.owner)
    for trial in await db.read(list, on_trial.filter(conversation=None)):
        await db.write(_delete_trial, trial)
    await delete_documents(Document.objects.filter(agent__is_orphaned=True))
    for orphan in await db.read(list, Agent.objects.filter(is_orphaned=True, conversation=None)):
        await delete_if_unused(orphan)


@transaction.atomic
def _delete_trial(trial: Agent) -> None:
    take_turn(f"trials of {trial.tried_by_id}")  # It may just have been given a new chat.
    if not _is_used(trial):
        trial.delete()


def _is_used(agent: Agent) -> bool:
    steps = Step.objects.filter(Q(agent=agent) | Q(delegate=agent))
    return agent.conversation_set.exists() or steps.exists()
