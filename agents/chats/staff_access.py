"""Records in the audit log that staff read or deleted a chat that is not theirs."""

from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents import db
from agents.models import Agent, AuditEntry, Conversation
from agents.models.base import take_turn

# A page fetches a chat many times while it is open. That is one reading.
READING_LASTS = timedelta(minutes=30)


def note_read(reader: User, conversation_id: UUID | None) -> None:
    """Logs a reading. It may write, so async code calls `note_read_apart` instead."""
    if not _unlogged_chat(reader, conversation_id):
        return
    with transaction.atomic():
        take_turn(f"reading by {reader.pk}")
        # Asked again under the lock, since a page's requests arrive together.
        if chat := _unlogged_chat(reader, conversation_id):
            AuditEntry.record(reader, AuditEntry.Action.READ_CHAT, _name_of(chat), chat.pk)


async def note_read_apart(reader: User, conversation_id: UUID) -> None:
    """Logs a reading away from the event loop, and from the queue of writes that Stop joins."""
    if reader.is_staff and await db.read(_unlogged_chat, reader, conversation_id) is not None:
        await db.read_slowly(note_read, reader, conversation_id)


def note_search(reader: User, words: str) -> None:
    """Logs a search of everybody's messages, whose results tell who has written those words."""
    action = AuditEntry.Action.SEARCH_CHATS
    if not _recent(reader, action).filter(target=words).exists():
        AuditEntry.record(reader, action, words)


def note_agent_read(reader: User, agent: Agent) -> None:
    """Logs that staff have read the settings of a member's agent, which are private."""
    action, name = AuditEntry.Action.READ_AGENT, agent.name_with_maker
    is_anothers = not agent.is_of_team and agent.owner_id != reader.pk
    if is_anothers and not _recent(reader, action).filter(target=name).exists():
        AuditEntry.record(reader, action, name)


def note_deletion(staff: User, chats: QuerySet[Conversation]) -> None:
    for chat in chats.exclude(owner=staff).select_related("owner"):
        AuditEntry.record(staff, AuditEntry.Action.DELETE_CHAT, _name_of(chat), chat.pk)


def _unlogged_chat(reader: User, conversation_id: UUID | None) -> Conversation | None:
    """Returns the chat if only being staff lets the reader see it, and that is not yet logged."""
    if not reader.is_staff or not conversation_id:
        return None
    if Conversation.objects.listed_for(reader).filter(pk=conversation_id).exists():
        return None
    readings = _recent(reader, AuditEntry.Action.READ_CHAT)
    if readings.filter(conversation_id=conversation_id).exists():
        return None
    others = Conversation.objects.exclude(owner=reader)  # Their own trial is in no list.
    return others.select_related("owner").filter(pk=conversation_id).first()


def _recent(reader: User, action: AuditEntry.Action) -> QuerySet[AuditEntry]:
    since = timezone.now() - READING_LASTS
    return AuditEntry.objects.filter(by=reader.username, action=action, at__gt=since)


def _name_of(chat: Conversation) -> str:
    return f"“{chat}” ({chat.owner.username})"
