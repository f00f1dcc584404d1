"""Listing, searching, filing, sharing and deleting conversations."""

from datetime import datetime
from uuid import UUID

from django.http import HttpRequest, StreamingHttpResponse
from pydantic import ConfigDict, Field

from agents import db, models
from agents.api import schemas
from agents.api.auth import caller
from agents.api.conversations import router as router
from agents.api.schemas.base import ToolNames, Username
from agents.api.transcript import read_conversation
from agents.chats import listing, sharing
from agents.chats.finding import find
from agents.loop import chat_tools
from agents.projects.editing import move_chat
from agents.projects.listing import hide_closed_projects
from agents.runner import controls
from agents.runs import editing

# These routes share their paths, and so their router, with those of conversations.py.


class Listed(schemas.Schema):
    id: UUID
    agent_id: str
    project_id: UUID | None = Field(description="Null for anybody who is outside its project.")
    title: str
    owner: Username
    place: models.Filing.Place | None
    is_live: bool
    updated_at: datetime
    excerpt: str = Field("", description="In a search, from a message that matches.")
    message_id: UUID | None = Field(None, description="That message, which may be of any version.")


class Listing(schemas.Schema):
    conversations: list[Listed]
    next_page: int | None


class Changes(schemas.Schema):
    model_config = ConfigDict(extra="forbid")

    title: str | None = None
    tools: ToolNames | None = Field(None, description="All that are to be on for this chat.")
    place: models.Filing.Place | None = Field(None, description="In the caller's own list.")
    project_id: str | None = Field(None, description="Null takes it out of its project.")


class Role(schemas.Schema):
    role: models.Member.Role


@router.get("/conversations", response=Listing)
async def list_conversations(
    request: HttpRequest, page: int = 1, q: str = "", archived: bool = False, projectId: str = ""
) -> Listing:
    """The caller's own and those shared with them, the latest first, 50 to a page."""
    found = await find(caller(request), page, q, archived=archived, project_id=projectId)
    await db.read(hide_closed_projects, caller(request), found.chats)
    next_page = page + 1 if found.has_next else None
    return Listing.model_validate({"conversations": found.chats, "next_page": next_page})


@router.patch("/conversations/{id}", response=schemas.Conversation)
async def change_conversation(
    request: HttpRequest, id: str, body: Changes
) -> StreamingHttpResponse:
    """Renames or moves it, which only its owner can, or pins or archives it."""
    if "project_id" in body.model_fields_set:
        await db.write(move_chat, caller(request), id, body.project_id)
    if body.tools is not None:
        await db.write(chat_tools.set_tools, caller(request), id, body.tools)
    if body.title is not None:
        await db.write(editing.rename, caller(request), id, body.title)
    if "place" in body.model_fields_set:
        await db.write(listing.file, caller(request), id, body.place)
    return await read_conversation(caller(request), id, limit=1)


@router.delete("/conversations/{id}", response={204: None})
async def delete_conversation(request: HttpRequest, id: str) -> None:
    await controls.delete_conversation(caller(request), id)


@router.put("/conversations/{id}/members/{username}", response=schemas.Conversation)
async def share_conversation(
    request: HttpRequest, id: str, username: str, body: Role
) -> StreamingHttpResponse:
    await db.write(sharing.share, caller(request), id, username, body.role)
    return await read_conversation(caller(request), id, limit=1)


@router.delete("/conversations/{id}/members/{username}", response={204: None})
async def unshare_conversation(request: HttpRequest, id: str, username: str) -> None:
    """The owner removes anybody, and a teammate themselves."""
    await db.write(sharing.unshare, caller(request), id, username)


@router.put("/conversations/{id}/groups/{path:name}", response=schemas.Conversation)
async def share_conversation_with_group(
    request: HttpRequest, id: str, name: str, body: Role
) -> StreamingHttpResponse:
    """With whoever is in the group at any time, and may use the chat's agent."""
    await db.write(sharing.share_with_group, caller(request), id, name, body.role)
    return await read_conversation(caller(request), id, limit=1)


@router.delete("/conversations/{id}/groups/{path:name}", response={204: None})
async def unshare_conversation_from_group(request: HttpRequest, id: str, name: str) -> None:
    await db.write(sharing.unshare_group, caller(request), id, name)
