from uuid import UUID

from django.db.models import F

from agents import broadcast
from agents.models import Conversation, Run


def publish_change(conversation_id: UUID, run_id: UUID | None = None, **fields: object) -> int:
    """Raises the conversation's version, stamps the run that changed, and tells open pages."""
    conversation = Conversation.objects.filter(pk=conversation_id)
    conversation.update(version=F("version") + 1, **fields)
    version = 0
    for version, owner_id in conversation.values_list("version", "owner_id"):
        if run_id:
            Run.objects.filter(pk=run_id).update(version=version)
        broadcast.status_changed(owner_id)
    return version
