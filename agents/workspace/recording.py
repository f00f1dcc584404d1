"""Stores what a call made, and then records all of its changes in one transaction, or none."""

from collections.abc import Collection, Mapping
from typing import IO
from uuid import UUID

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection, transaction

from agents.models import Blob, FileChange, Run
from agents.models.base import for_sql
from agents.models.conversation import lock_conversation
from agents.models.workspace import Content

BATCH = 500

_NO_FILE = Content("", 0)
# Through models, a call that made 5,000 files would hold up Stop's record for half a second.
_ADD_CHANGE = (
    "INSERT INTO agents_filechange "
    "(run_id, path, digest_before, size_before, digest_after, size_after) "
    "VALUES (%s, %s, %s, %s, %s, %s)"
)


def reserve(conversation_id: UUID, contents: Collection[Content]) -> list[Blob]:
    """Makes the rows for contents that the chat lacks. They count once they are recorded."""
    blobs = [Blob(conversation_id=conversation_id, **content._asdict()) for content in contents]
    for blob in blobs:
        blob.file.name = blob.file.field.generate_filename(blob, "")
    return Blob.objects.bulk_create(blobs, BATCH)


def fill(blob: Blob, source: IO[bytes]) -> None:
    """Stores a blob's bytes. That takes longer for a larger file, so it is not for the writer."""
    default_storage.save(blob.file.name, File(source))


def before_changes_of(run: Run, now: Mapping[str, Content]) -> dict[str, Content]:
    """Returns the contents that a run began with, which has recorded changes since."""
    rows = FileChange.objects.filter(run=run).values_list("path", "digest_before", "size_before")
    changed = {path: Content(digest, size) for path, digest, size in rows}
    kept = {path: content for path, content in now.items() if path not in changed}
    return kept | {path: content for path, content in changed.items() if content.digest}


@transaction.atomic
def record(
    run: Run,
    at_start: Mapping[str, Content],
    changed: Mapping[str, Content | None],
    filled: Collection[Blob],
) -> bool:
    """Records these paths' new contents against those that the run began with.

    Returns False, and records nothing, if the run is no longer at work under this worker.
    """
    lock_conversation(run.conversation_id)
    if not Run.objects.at_work().filter(pk=run.pk, worker=run.worker).exists():
        return False
    Blob.objects.filter(pk__in=[blob.pk for blob in filled]).update(is_whole=True)
    FileChange.objects.filter(run=run, path__in=changed).delete()
    run_id = for_sql(run.pk)
    rows = [
        (run_id, path, *(at_start.get(path) or _NO_FILE), *(content or _NO_FILE))
        for path, content in changed.items()
        if content != at_start.get(path)
    ]
    with connection.cursor() as cursor:
        cursor.executemany(_ADD_CHANGE, rows)
    return True
