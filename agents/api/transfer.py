from typing import Any
from uuid import UUID

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Router
from pydantic import Field

from agents import db
from agents.api.auth import caller
from agents.api.schemas import Schema
from agents.transfer.exporting import Format, export_all, export_one
from agents.transfer.importing import import_upload
from agents.transfer.limits import BadFile
from agents.wording import joined

router = Router(tags=["transfer"], by_alias=True)

_FILE = {"type": "string", "format": "binary"}
_FORM = {
    "type": "object",
    "properties": {"file": _FILE, "agentId": {"type": "string"}},
    "required": ["file"],
}
_UPLOAD = {"multipart/form-data": {"schema": _FORM}, "application/octet-stream": {"schema": _FILE}}
_DOWNLOAD: dict[str, Any] = {
    "responses": {
        200: {"description": "OK", "content": {"application/json": {}, "text/markdown": {}}}
    }
}


class LeftOut(Schema):
    kind: str
    count: int


class Skipped(Schema):
    number: int = Field(description="The chat's place in the file, from 1.")
    title: str
    reason: str


class Imported(Schema):
    source: str = Field(description="stopproject, chatgpt, open-webui or librechat.")
    imported: int
    already_here: int
    updated: int = Field(description="How many of the chats that were here got new messages.")
    added_messages: int
    skipped_count: int
    skipped: list[Skipped]
    conversation_ids: list[UUID]
    left_out: list[LeftOut]


@router.get("/export", url_name="export_all", response={200: None}, openapi_extra=_DOWNLOAD)
async def export_conversations(
    request: HttpRequest, format: Format = "json"
) -> StreamingHttpResponse:
    """All that the caller owns."""
    return await db.read_for(caller(request).username, export_all, caller(request), format)


@router.get(
    "/conversations/{conversation_id}/export",
    url_name="export",
    response={200: None},
    openapi_extra=_DOWNLOAD,
)
async def export_conversation(
    request: HttpRequest, conversation_id: str, format: Format = "json"
) -> StreamingHttpResponse:
    return await db.read(export_one, caller(request), conversation_id, format)


@router.post(
    "/import/upload",
    url_name="import",
    response=Imported,
    openapi_extra={"requestBody": {"required": True, "content": _UPLOAD}},
)
async def import_conversations(request: HttpRequest) -> Imported:
    """A bad chat is skipped. `agentId` takes the chats that name no agent of the caller's."""
    outcome = await import_upload(request, caller(request))
    if outcome.problems:  # A program must not take part of a file for the whole.
        raise BadFile(joined(" ", outcome.problems))
    return Imported(
        source=outcome.source,
        imported=outcome.imported,
        already_here=outcome.already_here,
        updated=outcome.updated,
        added_messages=outcome.added_messages,
        skipped_count=outcome.skipped_count,
        skipped=[Skipped(**each._asdict()) for each in outcome.skipped],
        conversation_ids=outcome.conversation_ids,
        left_out=[LeftOut(kind=kind, count=count) for kind, count in outcome.left_out.items()],
    )
