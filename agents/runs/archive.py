"""A new message brings a chat back from the archive of everybody who had put it there."""

from uuid import UUID

from agents import broadcast
from agents.models import Filing
from agents.runs.versions import publish_change


def bring_back(conversation_id: UUID) -> None:
    archived = Filing.objects.filter(conversation=conversation_id, place=Filing.Place.ARCHIVED)
    if user_ids := list(archived.values_list("user", flat=True)):
        archived.delete()
        publish_change(conversation_id)
        for user_id in user_ids:
            broadcast.status_changed(user_id)
