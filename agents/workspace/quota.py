"""How much a workspace may hold, and how much a person's chats and projects may store."""

from django.conf import settings
from django.db.models import Sum

from agents.errors import ToolError
from agents.models import Attachment, Blob
from agents.sizes import MEGABYTE

MAX_FILES = 5000
MAX_WORKSPACE_BYTES = 1024 * MEGABYTE


def stored_for(owner_id: int) -> int:
    """Counts what runs made in the person's chats, in every version, and their projects' files."""
    blobs = Blob.objects.filter(conversation__owner=owner_id, conversation__deleted_at=None)
    kinds = (blobs, Attachment.objects.filter(project__owner=owner_id))
    return sum(rows.aggregate(size=Sum("size", default=0))["size"] for rows in kinds)


def room_for(owner_id: int) -> int:
    return max(int(settings.FILE_QUOTA_BYTES) - stored_for(owner_id), 0)


def check_quota(owner_id: int, added: int) -> None:
    if added and added > room_for(owner_id):
        raise ToolError(
            f"The chat's owner has used up their {settings.FILE_QUOTA_BYTES // MEGABYTE:,} MB for "
            "files that agents make. Deleting a chat frees its share."
        )
