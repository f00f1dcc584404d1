"""An export as a download, made while it is sent."""

import re
from collections.abc import AsyncIterator, Iterator
from typing import Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from agents import db
from agents.chats.staff_access import note_read
from agents.models import Conversation
from agents.transfer.as_json import as_json
from agents.transfer.as_markdown import as_markdown

Format = Literal["json", "markdown"]

CHUNK_BYTES = 64 * 1024

_FORMATS = {
    "json": (as_json, "json", "application/json"),
    "markdown": (as_markdown, "md", "text/markdown; charset=utf-8"),
}


def export_one(user: User, conversation_id: object, kind: Format) -> StreamingHttpResponse:
    conversation = Conversation.objects.visible_to(user).find(conversation_id)
    note_read(user, conversation.pk)
    name = re.sub(r"\W+", "-", conversation.title)[:60].strip("-")
    return _download(user, [conversation.pk], kind, name or "chat")


def export_all(user: User, kind: Format) -> StreamingHttpResponse:
    chats = Conversation.objects.owned_by(user).filter(is_trial=False)
    ids = chats.order_by("created_at").values_list("pk", flat=True)
    return _download(user, list(ids), kind, f"chats-{timezone.now():%Y-%m-%d}")


def _download(user: User, ids: list[UUID], kind: Format, name: str) -> StreamingHttpResponse:
    write, extension, content_type = _FORMATS[kind]
    visible = Conversation.objects.visible_to(user).select_related("owner")
    # Chats are read one by one, so that no cursor stays open while a slow client reads.
    conversations = (found for pk in ids for found in visible.filter(pk=pk))
    disposition = content_disposition_header(True, f"{name}.{extension}")
    return StreamingHttpResponse(
        _chunks(user, write(conversations, user)),
        content_type=content_type,
        headers={"Content-Disposition": disposition},
    )


async def _chunks(user: User, pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    def gather() -> bytes:
        chunk = bytearray()
        for piece in pieces:
            chunk += piece
            if len(chunk) >= CHUNK_BYTES:
                break
        return bytes(chunk)

    while chunk := await db.read_for(user.username, gather):
        yield chunk
