"""The tools that the caller may choose from, and what staff have opened to members."""

from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest
from ninja import Router
from pydantic import ConfigDict, Field

from agents import db, models
from agents.api.auth import STAFF, caller
from agents.api.forms import known_groups
from agents.api.schemas.agents import Names
from agents.api.schemas.base import NullIfBlank, Schema, ToolName
from agents.llm.events import storable
from agents.loop.tool_catalogue import check_known, shelves
from agents.runs.open_tools import open_tools, tools_open_to, withdraw_tool

router = Router(tags=["tools"], by_alias=True)


class OfferedTool(Schema):
    name: str = Field(description="As `tools` takes it. `mcp:ID` stands for a whole server.")
    server: NullIfBlank
    description: str
    is_read_only: bool
    always_asks: bool
    obstacle: NullIfBlank = Field(description="Why a run would go without it at present.")


class OfferedTools(Schema):
    tools: list[OfferedTool]


class Opening(Schema):
    # A misspelt `groups` must not open a tool to everybody.
    model_config = ConfigDict(extra="forbid")

    name: ToolName
    groups: Names = Field([], description="Groups' names. With none, it is open to everybody.")
    always_asks: bool = False


class MemberTool(Opening):
    is_restricted: bool = Field(description="With no groups, it is open to no member.")


class MemberTools(Schema):
    tools: list[MemberTool]


@router.get("/tools", response=OfferedTools)
async def list_tools(request: HttpRequest) -> OfferedTools:
    """Those that the caller may give to an agent or a chat."""
    return await db.read_for(caller(request).username, _offered, caller(request))


@router.get("/member-tools", response=MemberTools, auth=STAFF)
async def list_member_tools(request: HttpRequest) -> MemberTools:
    """For staff."""
    return await db.read(_opened)


@router.put("/member-tools", response=MemberTools, auth=STAFF)
async def open_member_tool(request: HttpRequest, body: Opening) -> MemberTools:
    """For staff. Opens a tool or a server, or replaces what was set for it."""
    await db.read(check_known, "name", [body.name])
    await db.write(_open, caller(request), body)
    return await db.read(_opened)


@router.delete("/member-tools/{path:name}", response=MemberTools, auth=STAFF)
async def withdraw_member_tool(request: HttpRequest, name: str) -> MemberTools:
    """For staff. Live runs lose it at their next step."""
    await db.write(withdraw_tool, caller(request), storable(name))
    return await db.read(_opened)


def _offered(user: User) -> OfferedTools:
    found = shelves(tools_open_to(user))
    tools = [vars(entry) | {"server": shelf.server} for shelf in found for entry in shelf]
    return OfferedTools.model_validate({"tools": tools})


def _opened() -> MemberTools:
    rows = models.OpenTool.objects.prefetch_related("groups")
    tools = [vars(row) | {"groups": sorted(g.name for g in row.groups.all())} for row in rows]
    return MemberTools.model_validate({"tools": tools}, extra="ignore")


@transaction.atomic
def _open(staff: User, body: Opening) -> None:
    open_tools(staff, [body.name], known_groups(body.groups), always_asks=body.always_asks)
