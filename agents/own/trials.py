"""Trying an agent as it stands in an editor: a hidden copy of it answers in a hidden chat."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from agents.chats.deleting import hide_chats
from agents.errors import Refusal
from agents.models import Agent, Conversation, MemberLimits
from agents.models.base import take_turn
from agents.models.conversation import ConversationQuerySet
from agents.own.making import digest_for, refuse_if_blocked, why_no_more

TRIAL_PREFIX = "trial--"


def chat_of(user: User, edited: Agent) -> Conversation | None:
    return _chats(user, edited).first()


@transaction.atomic
def put_on_trial(
    user: User, edited: Agent, delegates: Iterable[Agent], *, afresh: bool = False
) -> Conversation:
    """Takes the agent as a valid form has changed it. The copy has its owner, and so its rules."""
    refuse_if_blocked(edited)
    if edited.owner_id and not MemberLimits.load().max_agents and not edited.pk:
        raise Refusal(409, "too_many", why_no_more(user))
    take_turn(f"trials of {user.pk}")
    fields = [field for field in Agent._meta.concrete_fields if field.editable]
    settings = {f.attname: getattr(edited, f.attname) for f in fields if not f.primary_key}
    marks = {"owner": edited.owner, "tried_by": user, "trial_of_id": edited.pk or None}
    trial, _ = Agent.objects.update_or_create(
        settings | marks, pk=_trial_id(user, edited), is_trial=True
    )
    trial.delegates.set(delegates)
    chats = _chats(user, edited)
    if afresh:
        hide_chats(chats, user)
    chats.update(updated_at=timezone.now())
    return chats.first() or Conversation.objects.create(owner=user, agent=trial, is_trial=True)


@transaction.atomic
def end_trial_of_new(user: User, saved: Agent) -> None:
    """Ends the trial of an agent that is now saved, or it would show beside the next new one."""
    hide_chats(_chats(user, Agent(owner_id=saved.owner_id)), user)


def _trial_id(user: User, edited: Agent) -> str:
    """A person has one trial for each agent, and one for a new agent of each kind."""
    return TRIAL_PREFIX + digest_for(user, f"trial {edited.owner_id} {edited.pk}")


def _chats(user: User, edited: Agent) -> ConversationQuerySet:
    return Conversation.objects.owned_by(user).filter(agent=_trial_id(user, edited))
