"""Reads as much of a file as its preview or its diff shows, within bounds of size and time."""

import asyncio
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from agents import db
from agents.chats.file_versions import FileVersion, sides_of
from agents.documents import glimpses
from agents.documents.bounds import DIFFS, PREVIEWS, run_reader
from agents.documents.checks import extension_of, media_type_of
from agents.documents.differences import differences
from agents.documents.reading import Reading
from agents.errors import Problem, Refusal
from agents.models import FileChange
from agents.web.file_kinds import MAX_PICTURE_BYTES, kind_of
from agents.wording import Wording

MAX_TEXT_BYTES = 100_000
MAX_FRAMED_BYTES = 2_000_000
MAX_COMPARED_BYTES = 10 * 2**20

_FRAMED = {"svg", "html", "mermaid"}
_NO_PREVIEW = Wording("This kind of file has no preview. Download it to open it.")


async def preview_of(user: User, version: FileVersion) -> dict[str, Any]:
    """Returns the context of chat/files/preview.html, or raises a Problem that says why not."""
    file, kind = version.file, kind_of(version.file.path)
    if not file.size:
        raise Problem("empty_file", "The file is empty.")
    if kind == "binary":
        raise Problem("no_preview", _NO_PREVIEW)
    if kind == "image":
        _check_size(file.size, MAX_PICTURE_BYTES)
        return {"kind": kind}
    if kind == "document":
        glimpse = await _glimpse_of_document(user, version)
        return {"kind": "parts", **vars(glimpse)}
    is_framed = kind in _FRAMED and file.size <= MAX_FRAMED_BYTES
    head = await db.read_for(
        user.username, version.read, file.size if is_framed else MAX_TEXT_BYTES
    )
    return await asyncio.to_thread(_text_preview, head, file.path, len(head) == file.size)


async def diff_of(user: User, change: FileChange) -> dict[str, Any]:
    """Returns the context of chat/files/diff.html, or raises a Problem that says why not."""
    _check_size(max(change.size_before, change.size_after), MAX_COMPARED_BYTES)
    texts = {
        version.side: await db.read_for(user.username, version.read, version.file.size)
        for version in sides_of(change)
    }
    compare = partial(differences, texts.get("before", b""))
    try:
        found = await run_reader(compare, texts.get("after", b""), DIFFS)
    except Refusal as refusal:
        if refusal.code != "unreadable":
            raise
        why = Wording("Too much has changed to compare here. Download both versions instead.")
        raise Problem("too_different", why) from None
    if not found.lines:
        raise Problem("empty_file", "The file is empty.")
    return vars(found)


def _text_preview(head: bytes, path: str, is_whole: bool) -> dict[str, Any]:
    if not media_type_of(head).startswith("text/"):
        raise Problem("no_preview", _NO_PREVIEW)
    reading, kind = glimpses.read_head(head, is_whole=is_whole), kind_of(path)
    if kind == "table":
        return {"kind": "parts", **vars(glimpses.of_table(reading, is_whole=is_whole))}
    if kind in _FRAMED and not is_whole:
        kind = "text"
    return {"kind": kind, "language": extension_of(path), "is_cut": not is_whole, **vars(reading)}


async def _glimpse_of_document(user: User, version: FileVersion) -> glimpses.Glimpse:
    file = version.file
    if (attached := file.attachment) and attached.text_length:  # It was read when it came.
        text = await db.read(attached.read_text, 0, glimpses.MAX_LENGTH + 1)
        return await asyncio.to_thread(glimpses.of_reading, Reading(text, attached.notes))
    _check_size(file.size, settings.MAX_UPLOAD_BYTES)
    reader = partial(glimpses.of_document, name=file.path)
    with await db.read_for(user.username, version.open) as opened:
        return await run_reader(reader, opened, PREVIEWS, db.read_slowly)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        why = Wording(
            "It is over {limit} MiB, which is too large to show here. Download it to open it.",
            limit=limit // 2**20,
        )
        raise Problem("too_large", why)
