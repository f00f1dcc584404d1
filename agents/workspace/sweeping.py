"""Frees the contents that no change names: those a run replaced itself, or never recorded."""

import fcntl
import os
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from functools import partial
from itertools import chain
from uuid import UUID

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agents import db
from agents.models import Blob, FileChange, Run
from agents.models.conversation import lock_conversation

BLOBS_AT_ONCE = 100
# An import may be writing a blob that is not whole, and so may a thread that outlived its run.
WRITING_TIME = timedelta(minutes=15)


async def sweep() -> None:
    """Each blob is looked at once, so with none that is new this is one query of an empty index."""
    chats = _unswept().order_by("conversation").values_list("conversation", flat=True)
    with suppress(BlockingIOError):  # A backup is being made.
        while chat_id := await db.read(chats.first):
            if unused := await db.write(_sort_some, chat_id):
                await delete_blobs(unused)


def no_sweeping() -> AbstractContextManager[None]:
    """A backup needs this, since a snapshot of SQLite does not keep the files that it names."""
    return _data_folder_locked(fcntl.LOCK_SH)


async def delete_blobs(blobs: Collection[Blob]) -> None:
    """The bytes are deleted first, and not by the writer, since a large file takes long."""
    for blob in blobs:
        await db.carry(partial(default_storage.delete, str(blob.file.name)))
    await db.write(Blob.objects.filter(pk__in=[blob.pk for blob in blobs]).delete)


def _unswept() -> QuerySet[Blob]:
    is_written = Q(is_whole=True) | Q(created_at__lt=timezone.now() - WRITING_TIME)
    is_busy = Exists(Run.objects.live().filter(conversation=OuterRef("conversation")))
    return Blob.objects.filter(is_written, ~is_busy, is_kept=False)


def _sort_some(chat_id: UUID) -> list[Blob]:
    """Returns those of the chat's next blobs that are unused, which it then no longer holds.

    A run starts under the same lock, so it either keeps the sweep away or finds them gone.
    """
    with _data_folder_locked(fcntl.LOCK_EX | fcntl.LOCK_NB), transaction.atomic():
        lock_conversation(chat_id)
        blobs = list(_unswept().filter(conversation=chat_id)[:BLOBS_AT_ONCE])
        named = _named_among(chat_id, [blob.digest for blob in blobs])
        kept = [blob.pk for blob in blobs if blob.is_whole and blob.digest in named]
        unused = [blob for blob in blobs if blob.pk not in kept]
        Blob.objects.filter(pk__in=kept).update(is_kept=True)
        Blob.objects.filter(pk__in=[blob.pk for blob in unused]).update(is_whole=False)
    return unused


def _named_among(chat_id: UUID, digests: list[str]) -> set[str]:
    changes = FileChange.objects.filter(run__conversation=chat_id).order_by()
    naming = changes.filter(Q(digest_before__in=digests) | Q(digest_after__in=digests))
    return set(chain(*naming.values_list("digest_before", "digest_after").distinct()))


@contextmanager
def _data_folder_locked(how: int) -> Iterator[None]:
    """A lock file would not do: one that root's backup had made would shut the server out."""
    folder = os.open(settings.DATA_DIR, os.O_RDONLY)
    try:
        if not settings.USES_POSTGRESQL:
            fcntl.flock(folder, how)
        yield
    finally:
        os.close(folder)
