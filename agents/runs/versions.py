from typing import Any
from uuid import UUID

from django.db.models import F

from agents import broadcast
from agents.models import Conversation, Run
from agents.models.prepared import Prepared
from agents.models.prepared_writes import update

_NEXT_VERSION = F("version") + 1

_members = Prepared(
    lambda pk: Conversation.objects.filter(pk=pk).values_list("version", "owner", "members__user")
)


def publish_change(conversation_id: UUID, run_id: UUID | None = None, **fields: object) -> int:
    """Raises the conversation's version, stamps the run that changed, and tells open pages."""
    update(Conversation, conversation_id, version=_NEXT_VERSION, **fields)
    version = tell_members(conversation_id)
    if run_id:
        update(Run, run_id, version=version)
    return version


def tell_members(conversation_id: UUID) -> int:
    """Returns its version."""
    rows = _members(conversation_id)
    for user_id in {user_id for _, *people in rows for user_id in people if user_id}:
        broadcast.status_changed(user_id)
    return rows[0][0] if rows else 0


def redrawn() -> dict[str, Any]:
    """For publish_change, to have open pages draw the whole thread again."""
    return {"rethreaded_at_version": _NEXT_VERSION}
