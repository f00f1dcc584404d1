"""Opens the bytes behind a workspace's file."""

from collections.abc import Collection
from itertools import chain
from typing import IO
from uuid import UUID

from django.core.files.storage import default_storage

from agents.models import Attachment, Blob
from agents.workspace.listing import WorkspaceFile


def open_file(conversation_id: UUID, file: WorkspaceFile) -> IO[bytes]:
    if file.attachment:
        return default_storage.open(str(file.attachment.file.name))
    return open_content(conversation_id, file.content.digest)


def open_content(conversation_id: UUID, digest: str) -> IO[bytes]:
    """Raises FileNotFoundError if the chat does not hold it."""
    if name := stored_names(conversation_id, [digest]).get(digest):
        return default_storage.open(name)
    raise FileNotFoundError(f"The chat holds no content with the digest {digest}.")


def stored_names(conversation_id: UUID, digests: Collection[str] | None = None) -> dict[str, str]:
    """Returns the name in the storage of each content that the chat holds, by its digest."""
    blobs = Blob.objects.filter(conversation=conversation_id, is_whole=True)
    attached = Attachment.objects.filter(conversation=conversation_id).exclude(digest="")
    wanted = {} if digests is None else {"digest__in": digests}
    found = (rows.filter(**wanted).values_list("digest", "file") for rows in (blobs, attached))
    return dict(chain(*found))
