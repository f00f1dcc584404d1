"""Who besides its owner may see a conversation, or take part in it."""

from collections.abc import Collection, Iterable

from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import F

from agents import broadcast
from agents.errors import Refusal
from agents.models import Agent, Conversation, Filing, GroupShare, Member, Run, Stop
from agents.models.conversation import lock_conversation
from agents.models.users import (
    find_group,
    find_person_or_group,
    find_user,
    people_in,
    person_called,
    refuse_if_deactivated,
)
from agents.runs.rights import end_runs_of_outsiders
from agents.runs.stopping import StopRequest
from agents.runs.versions import publish_change, redrawn
from agents.wording import Wording

MAX_MEMBERS = 200
MAX_GROUPS = 20


@transaction.atomic
def share(owner: User, conversation_id: object, username: str, role: str) -> None:
    _share(_locked(owner, conversation_id), find_user(username), role)


@transaction.atomic
def share_with_group(owner: User, conversation_id: object, name: str, role: str) -> None:
    _share(_locked(owner, conversation_id), find_group(name), role)


@transaction.atomic
def share_with_either(owner: User, conversation_id: object, name: str, role: str) -> None:
    _share(_locked(owner, conversation_id), find_person_or_group(name), role)


@transaction.atomic
def unshare(user: User, conversation_id: object, username: str) -> bool:
    """The owner removes anybody, and a teammate themselves. Returns whether the user has left."""
    teammate, chats = person_called(username), Conversation.objects
    allowed = chats.listed_for(user) if teammate == user else chats.owned_by(user)
    conversation = allowed.find(conversation_id)
    lock_conversation(conversation.pk)
    if not (teammate and conversation.members.filter(user=teammate).delete()[0]):
        raise Refusal(404, "member_not_found", "The chat is not shared with that person.")
    _withdraw(conversation, [teammate.pk], by=user)
    return not chats.listed_for(user).filter(pk=conversation.pk).exists()


@transaction.atomic
def unshare_group(owner: User, conversation_id: object, name: str) -> None:
    conversation, group = _locked(owner, conversation_id), find_group(name)
    if not conversation.group_shares.filter(group=group).delete()[0]:
        raise Refusal(404, "member_not_found", "The chat is not shared with that group.")
    _withdraw(conversation, people_in([group]), by=owner)


def note_change_of_groups(group_ids: Iterable[int]) -> None:
    """Has open pages of these groups' chats ask again what their readers may do.

    The lock also makes a send either wait for the change, or be there to be stopped after it.
    """
    shares = GroupShare.objects.filter(group__in=group_ids)
    chats = Conversation.objects.filter(pk__in=shares.values("conversation"))
    chats.lock()
    chats.update(version=F("version") + 1)


def _locked(owner: User, conversation_id: object) -> Conversation:
    conversation = Conversation.objects.owned_by(owner).find(conversation_id)
    lock_conversation(conversation.pk)
    conversation.owner = owner
    return conversation


def _share(conversation: Conversation, whom: User | Group, role: str) -> None:
    if role not in Member.Role.values:
        raise Refusal(422, "invalid_request", "role must be watch or take_part.")
    if isinstance(whom, Group):
        _add_group(conversation, whom, role)
    else:
        _add_person(conversation, whom, role)
    _end_lost_parts(conversation, by=conversation.owner)
    publish_change(conversation.pk, **redrawn())


def _add_person(conversation: Conversation, teammate: User, role: str) -> None:
    if teammate == conversation.owner:
        raise Refusal(422, "invalid_request", "It is your own chat.")
    refuse_if_deactivated(teammate)
    is_open = Agent.objects.open_to(teammate).filter(pk=conversation.agent_id).exists()
    if not (is_open or conversation.agent.is_bare):
        name = teammate.username
        if conversation.agent.is_of_team:
            why = Wording("{username} is in no group that may use this agent.", username=name)
        else:
            why = Wording("The maker of this agent has not shared it with {name}.", name=name)
        raise Refusal(409, "agent_not_allowed", why)
    if conversation.members.exclude(user=teammate).count() >= MAX_MEMBERS:
        raise Refusal(
            409, "too_many", "A chat can be shared with {limit} people.", limit=MAX_MEMBERS
        )
    Member.objects.update_or_create({"role": role}, conversation=conversation, user=teammate)


def _add_group(conversation: Conversation, group: Group, role: str) -> None:
    """Who is in a group changes, so each person's right to the agent is checked as they come."""
    if conversation.group_shares.exclude(group=group).count() >= MAX_GROUPS:
        raise Refusal(
            409, "too_many", "A chat can be shared with {limit} groups.", limit=MAX_GROUPS
        )
    GroupShare.objects.update_or_create({"role": role}, conversation=conversation, group=group)


def _withdraw(conversation: Conversation, user_ids: Collection[int], by: User) -> None:
    """Any of these people may still have the chat through another share."""
    by_name = conversation.members.values_list("user", flat=True)
    kept = {conversation.owner_id, *by_name, *people_in(conversation.group_shares.values("group"))}
    Filing.objects.filter(conversation=conversation, user__in=set(user_ids) - kept).delete()
    _end_lost_parts(conversation, by)
    publish_change(conversation.pk, **redrawn())
    for user_id in user_ids:
        broadcast.status_changed(user_id)
    broadcast.access_changed()


def _end_lost_parts(conversation: Conversation, by: User) -> None:
    runs = Run.objects.filter(conversation=conversation)
    end_runs_of_outsiders(runs, StopRequest(by=by, reason=Stop.Reason.USER))
