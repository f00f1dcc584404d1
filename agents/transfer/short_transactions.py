"""Stores rows in short transactions, since a Stop's record may be waiting for the database."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import Error, transaction
from django.db.models import Model

from agents.errors import Refusal
from agents.models import Attachment, Blob, Conversation, Message, Run
from agents.models.conversation import lock_conversation
from agents.models.storage import require_room
from agents.transfer.matching import UNFINISHED
from agents.transfer.rows import File, Made, Row, Succession, Whole
from agents.workspace import recording
from agents.workspace.contents import stored_names

BATCH_ROWS = 75
BATCH_LENGTH = 250_000
# Rows gain indexes, and are written to SQLite's log before its database.
GROWTH_WHEN_STORED = 4
MAX_REST_SECONDS = 0.1

_rested_at = 0.0


def write(chat_id: UUID, rows: Iterable[Row]) -> None:
    batch: list[Row] = []
    length = 0
    for row in rows:
        size = _size_of(row)
        is_full = len(batch) >= BATCH_ROWS or length + size > BATCH_LENGTH
        if batch and is_full and _may_part(batch[-1], row):
            _write_batch(chat_id, batch, length)
            batch, length = [], 0
        batch.append(row)
        length += size
    if batch:
        _write_batch(chat_id, batch, length)


@contextmanager
def briefly(chat_id: UUID) -> Iterator[None]:
    """Leaves the database free for as long as it last held it: SQLite's writers poll for it."""
    global _rested_at
    time.sleep(max(_rested_at - time.monotonic(), 0))
    with transaction.atomic():
        began = time.monotonic()
        lock_conversation(chat_id)
        if not Conversation.objects.undeleted().filter(pk=chat_id).exists():
            raise Refusal(409, "import_conflict", "It was deleted while it was being imported.")
        yield
    _rested_at = (now := time.monotonic()) + min(now - began, MAX_REST_SECONDS)


def check_room(length: int) -> None:
    if not settings.USES_POSTGRESQL:
        require_room(length * GROWTH_WHEN_STORED)


def _size_of(row: Row) -> int:
    if isinstance(row, File):
        return BATCH_LENGTH
    if isinstance(row, Made):
        return min(row.content.size, BATCH_LENGTH // 2)
    values = vars(row).values() if isinstance(row, Model) else ()
    return sum(len(str(value)) for value in values if isinstance(value, str | list | dict))


def _may_part(before: Row, after: Row) -> bool:
    """A question and its run refer to each other, and a run is whole only once it is in place.

    A content without its change would be swept away.
    """
    is_question = isinstance(before, Message) and before.role == Message.Role.USER
    return not (is_question or isinstance(before, Made) or isinstance(after, Whole | Succession))


def _write_batch(chat_id: UUID, batch: list[Row], length: int) -> None:
    check_room(length)
    files = [row for row in batch if isinstance(row, File)]
    files = [file for file in files if not Attachment.objects.filter(pk=file.row.pk).exists()]
    by_model: dict[Any, list[Model]] = defaultdict(list)
    for row in [*(file.row for file in files), *batch]:
        if isinstance(row, Model):
            by_model[type(row)].append(row)
    whole = [pk for row in batch if isinstance(row, Whole) for pk in row.run_ids]
    made = [row for row in batch if isinstance(row, Made)]
    blobs = _reserve(chat_id, made)
    try:
        for blob, each in zip(blobs, made, strict=True):
            recording.fill(blob, each.data)
        for file in files:
            file.row.file.save(file.row.name, file.data, save=False)
        with briefly(chat_id):
            for model, rows in by_model.items():
                model.objects.bulk_create(rows, ignore_conflicts=True)
            _keep(chat_id, blobs)
            Run.objects.filter(pk__in=whole, version=UNFINISHED).update(version=1)
            for row in batch:
                if isinstance(row, Succession):
                    _succeed(chat_id, row)
    finally:
        for file in files:
            _delete_if_unused(file.row)
        _delete_unless_kept(blobs)


def _reserve(chat_id: UUID, made: list[Made]) -> list[Blob]:
    if not made:
        return []
    with briefly(chat_id):
        return recording.reserve(chat_id, [each.content for each in made])


def _keep(chat_id: UUID, blobs: list[Blob]) -> None:
    """A run or another import may have stored some of the same contents meanwhile."""
    if blobs:
        held = stored_names(chat_id, [blob.digest for blob in blobs])
        new = [blob.pk for blob in blobs if blob.digest not in held]
        if Blob.objects.filter(pk__in=new).update(is_whole=True, is_kept=True) < len(new):
            raise _changed_meanwhile()


def _changed_meanwhile() -> Refusal:
    return Refusal(409, "import_conflict", "It changed meanwhile. Import the file again.")


def _delete_unless_kept(blobs: list[Blob]) -> None:
    if blobs:
        with suppress(Error):
            Blob.objects.filter(pk__in=[blob.pk for blob in blobs], is_whole=False).delete()


def _delete_if_unused(row: Attachment) -> None:
    """The row's batch may have failed, or another import may have stored the same row first."""
    with suppress(Error):
        if not Attachment.objects.filter(pk=row.pk, file=row.file.name).exists():
            row.file.delete(save=False)


def _succeed(chat_id: UUID, turn: Succession) -> None:
    question = Message.objects.filter(pk=turn.question_id)
    if not question.filter(run__in=[turn.old_run_id, turn.new_run_id]).update(run=turn.new_run_id):
        raise _changed_meanwhile()
    next_questions = Message.objects.filter(parent=turn.old_end_id, role=Message.Role.USER)
    next_questions.update(parent=turn.new_end_id)
    Conversation.objects.filter(pk=chat_id, leaf=turn.old_end_id).update(leaf=turn.new_end_id)
