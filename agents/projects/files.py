"""A project's files. Each is an attachment, read once, that all of its chats share."""

import asyncio
import hashlib
from collections.abc import Collection

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents import db
from agents.chats import uploads
from agents.errors import Refusal, not_found
from agents.models import Attachment, Project
from agents.models.attachment import AttachmentQuerySet
from agents.models.base import take_turn
from agents.projects.access import hold_to_edit, require_editor, save_change
from agents.sizes import MEGABYTE
from agents.workspace.paths import name_from
from agents.workspace.quota import room_for

MAX_FILES = 50


def files_of(project: Project) -> AttachmentQuerySet:
    return Attachment.objects.filter(project=project)


async def add(user: User, project_id: object, upload: UploadedFile) -> Attachment:
    """Adds a file, in place of any of the same name. Rights and room are checked first."""

    def check() -> None:
        project = require_editor(user, Project.objects.listed_for(user).find(project_id))
        _make_room(project, upload.name or "", upload.size or 0)

    await db.read(check)
    file = await uploads.take_in(user, upload)
    try:
        file.digest = await asyncio.to_thread(_digest_of, upload)
        replaced = await db.write(_put_into, user, project_id, file)
    except Refusal:
        await uploads.remove(file)
        raise
    await clear_away(replaced)
    return file


async def remove(user: User, project_id: object, file_id: object) -> None:
    @transaction.atomic
    def take_out() -> list[Attachment]:
        project = hold_to_edit(user, project_id)
        file = files_of(project).find(file_id)
        save_change(project)
        return let_go(files_of(project).filter(pk=file.pk))

    await clear_away(await db.write(take_out))


def let_go(files: QuerySet[Attachment]) -> list[Attachment]:
    """Makes the files nobody's, and old enough for the sweep, should `clear_away` not follow."""
    found = list(files)
    files.update(project=None, created_at=timezone.now() - uploads.UNSENT_FOR)
    return found


async def clear_away(files: Collection[Attachment]) -> None:
    for file in files:
        await uploads.remove(file)


@transaction.atomic
def _put_into(user: User, project_id: object, file: Attachment) -> list[Attachment]:
    """Returns the files that it has replaced."""
    project = hold_to_edit(user, project_id)
    take_turn(f"files of {project.owner_id}")
    replaced = let_go(_make_room(project, file.name, file.size))
    # Until now it was an unsent upload, which another tab may have removed.
    unsent = uploads.unsent().filter(pk=file.pk, uploader=user)
    if not unsent.update(project=project, uploader=None, digest=file.digest):
        raise not_found("attachment")
    save_change(project)
    return replaced


def _make_room(project: Project, name: str, size: int) -> AttachmentQuerySet:
    """Returns the files that a new one would replace, or refuses it."""
    files = list(files_of(project))
    alike = [each for each in files if _key(each.name) == _key(name)]
    if len(files) - len(alike) >= MAX_FILES:
        raise Refusal(
            409, "too_many", "A project holds {limit} files. Remove one first.", limit=MAX_FILES
        )
    if size - sum(each.size for each in alike) > room_for(project.owner_id):
        raise Refusal(
            413,
            "too_large",
            "The project's owner has {limit:,} MB for files, and no room is left for this one.",
            limit=settings.FILE_QUOTA_BYTES // MEGABYTE,
        )
    return files_of(project).filter(pk__in=[each.pk for each in alike])


def _key(name: str) -> str:
    return name_from(name).casefold()


def _digest_of(upload: UploadedFile) -> str:
    digest = hashlib.sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    return digest.hexdigest()
