"""A conversation's version, which rises with each change that its open pages must show."""

from collections.abc import Collection
from datetime import UTC
from typing import Any
from uuid import UUID

from django.db.models import F, OuterRef, Subquery

from agents import broadcast
from agents.models import Conversation, Run, statements
from agents.models.users import people_in

# The pages of this many chats are told one by one. For more, every page looks again.
TOLD_APART = 10

_NEXT_VERSION = F("version") + 1


def publish_change(conversation_id: UUID, run_id: UUID | None = None, **fields: object) -> int:
    """Raises the conversation's version, stamps the run that changed, and tells open pages."""
    Conversation.objects.filter(pk=conversation_id).update(version=_NEXT_VERSION, **fields)
    version = tell_members(conversation_id)
    if run_id:
        Run.objects.filter(pk=run_id).update(version=version)
    return version


def publish_changes(runs: Collection[tuple[UUID, UUID]]) -> None:
    """Does the same for many runs, each given with its conversation's id before its own."""
    if len(runs) <= TOLD_APART:
        for conversation_id, run_id in runs:
            publish_change(conversation_id, run_id)
        return
    conversation_ids, run_ids = zip(*runs, strict=True)
    Conversation.objects.filter(pk__in=conversation_ids).update(version=_NEXT_VERSION)
    version = Conversation.objects.filter(pk=OuterRef("conversation")).values("version")
    Run.objects.filter(pk__in=run_ids).update(version=Subquery(version))
    broadcast.status_changed()


def tell_members(conversation_id: UUID, *, is_going: bool = False) -> int:
    """Tells their pages how the conversation now stands, and returns its version.

    If it is going from its list, to another or for good, they read their lists again.
    """
    rows = statements.rows(statements.CHAT_WITH_SHARES, conversation_id)
    if not rows:
        return 0
    version, title, updated_at, owner_id, deleted_at, *_ = rows[0]
    when = updated_at.replace(tzinfo=UTC).isoformat()  # SQLite stores no time zone.
    chat = broadcast.Chat(str(conversation_id), version, title, when, owner_id)
    user_ids = {owner_id, *(member for *_, member, _ in rows if member)}
    if groups := {group for *_, group in rows if group}:
        user_ids |= people_in(groups)
    for user_id in user_ids:
        broadcast.status_changed(user_id, None if is_going or deleted_at else chat)
    return chat.version


def redrawn() -> dict[str, Any]:
    """Returns the fields with which publish_change has open pages draw the whole thread again."""
    return {"rethreaded_at_version": _NEXT_VERSION}
