"""Takes in a file for a message that is yet to be sent, or for a project."""

import asyncio
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from agents import db
from agents.documents.bounds import ATTACHMENTS, OutOfBounds, run_reader
from agents.documents.checks import (
    HEAD_BYTES,
    check_size,
    extension_of,
    image_type_of,
    is_meant_to_be_seen,
    media_type_of,
)
from agents.documents.readers import NOT_READ, kind_of, read_attachment
from agents.errors import Refusal
from agents.models import Agent, Attachment
from agents.models.attachment import PART_LENGTH, AttachmentQuerySet
from agents.models.storage import save_with_row
from agents.runs.coders import coders_under
from agents.wording import Wording
from agents.workspace.coders import can_run_code

MAX_IMAGE_BYTES = 10 * 1024 * 1024
MAX_UNSENT = 50
UNSENT_FOR = timedelta(days=1)

IMAGE_EXTENSIONS = ("png", "jpg", "jpeg", "gif", "webp")

# A larger one takes seconds to read, and has more text than a model's window holds.
LARGE_WORKBOOK_BYTES = 3 * 1024 * 1024
LEFT_FOR_CODE = Wording("It is a large workbook, so it was not read. Code can open all of it.")


async def take_in(user: User, upload: UploadedFile, agent_id: str = "") -> Attachment:
    """Whatever can be refused without reading the file is refused first."""
    check_size(upload.size, settings.MAX_UPLOAD_BYTES)
    if await db.read(unsent().filter(uploader=user).count) >= MAX_UNSENT:
        raise Refusal(
            409, "too_many", "You have {limit} files that were never sent.", limit=MAX_UNSENT
        )
    head, name = await asyncio.to_thread(upload.read, HEAD_BYTES), upload.name or ""
    attachment = Attachment(name=name, size=upload.size or 0, image_type=image_type_of(head))
    texts: list[str] = []
    if attachment.image_type:
        check_size(upload.size, MAX_IMAGE_BYTES)
    elif _is_large_workbook(attachment, head) and await db.read(_has_code, user, agent_id):
        attachment.notes = [LEFT_FOR_CODE]
    else:
        texts, attachment.notes = await _read(upload, head, name)
    parts = attachment.set_parts(texts, sum(map(len, texts)))
    # It is nobody's until it is whole, so that a half cannot be sent. `forgotten` finds such a one.
    await db.write_apart(save_with_row, attachment.file, name, upload)
    for part in parts:
        await db.write(part.save)
    attachment.uploader = user
    await db.write(attachment.save, update_fields=["uploader"])
    return attachment


async def remove(file: Attachment) -> None:
    """Deletes an unsent file. A long text goes a part at a time, so that no Stop waits for it."""
    # Once it has no uploader, nobody can send it.
    if await db.write(unsent().filter(pk=file.pk).update, uploader=None):
        for part in await db.read(list, file.parts.values_list("pk", flat=True)):
            await db.write(file.parts.filter(pk=part).delete)
        await db.write(unsent().filter(pk=file.pk).delete)


def unsent() -> AttachmentQuerySet:
    return Attachment.objects.filter(conversation=None, project=None)


def forgotten() -> AttachmentQuerySet:
    return unsent().filter(created_at__lt=timezone.now() - UNSENT_FOR)


def _is_large_workbook(file: Attachment, head: bytes) -> bool:
    """A workbook with a password is no ZIP, so it goes on to the reader, which explains that."""
    is_workbook = extension_of(file.name) in {"xlsx", "xlsm"} and head.startswith(b"PK")
    return is_workbook and file.size > LARGE_WORKBOOK_BYTES


def _has_code(user: User, agent_id: str) -> bool:
    agent = Agent.objects.usable_by(user, with_trials=True).find(agent_id) if agent_id else None
    return bool(agent and can_run_code(coders_under(agent, user)))


async def _read(upload: UploadedFile, head: bytes, name: str) -> tuple[list[str], list[str]]:
    """A file that no reader takes is kept for code, with no text. A faulty document is refused."""
    try:
        kind = kind_of(head, name)
    except Refusal as unsupported:
        needs_advice = is_meant_to_be_seen(media_type_of(head), name)
        return [], [NOT_READ, unsupported.message] if needs_advice else [NOT_READ]
    if kind == "txt" and extension_of(name) in IMAGE_EXTENSIONS:
        raise Refusal(
            422,
            "unreadable",
            "It is damaged, or is not a PNG, JPEG, GIF or WebP image. Open it, and save it again.",
        )
    reader = partial(read_attachment, name=name, part_length=PART_LENGTH)
    try:
        return await run_reader(reader, upload, ATTACHMENTS)
    except OutOfBounds as why:
        return [], [NOT_READ, why.message]
