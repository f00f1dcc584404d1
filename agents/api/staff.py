"""The console's routes. Each change here is written to the audit log."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from django.http import HttpRequest
from ninja import Router
from pydantic import ConfigDict, Field

from agents import db, models
from agents.api.auth import STAFF, caller
from agents.api.loops import Loop
from agents.api.schemas import CostLimit, Schema, Text, TokenLimit, Usage
from agents.api.schemas.base import Username
from agents.models.users import find_group, find_user
from agents.runner import controls
from agents.runs import allowances, oversight
from agents.runs.loop_watch import current_loops
from agents.runs.pause import is_paused, set_paused
from agents.runs.unpriced import unpriced_under_allowances

router = Router(tags=["staff"], by_alias=True, auth=STAFF)

AUDIT_PAGE = 100
Name = Annotated[Text, Field(max_length=200)]


class Selection(Schema):
    # A misspelt field must not come to mean everything.
    model_config = ConfigDict(extra="forbid")

    user: Name | None = Field(None, description="A username.")
    agent: Name | None = None
    provider: Name | None = Field(None, description="Its name or id.")


EVERYTHING = Selection.model_validate({})


class Stopped(Schema):
    ok: bool = True
    run_ids: list[UUID]


class Pause(Schema):
    paused: bool


class LiveRun(Schema):
    id: UUID
    conversation_id: UUID
    user: Username
    agent_id: str
    phase: models.Phase
    seconds: float = Field(description="This and `usage` include any runs that it took over from.")
    usage: Usage
    has_worker: bool = Field(description="False while it is parked, or waits to be resumed.")
    token_name: str | None = Field(description="That of the token which started it, if any did.")


class Console(Pause):
    runs: list[LiveRun]
    loops: list[Loop] = Field(description="Those of /v1's clients, also between their calls.")


class AuditEntry(Schema):
    id: int
    at: datetime
    by: str
    action: models.AuditEntry.Action
    target: str
    run_ids: list[UUID]
    conversation_id: UUID | None


class AuditLog(Schema):
    entries: list[AuditEntry]


class Figures(Schema):
    model_config = ConfigDict(extra="forbid")

    daily_tokens: TokenLimit = None
    monthly_tokens: TokenLimit = None
    daily_cost: CostLimit = None
    monthly_cost: CostLimit = None


class Allowance(Figures):
    user: Name | None = Field(None, description="Null: everybody who has none of their own.")


class GroupAllowance(Figures):
    group: str


class Allowances(Schema):
    allowances: list[Allowance]
    groups: list[GroupAllowance] = Field(description="What each group's members share.")
    warnings: list[str] = Field(description="Of each model that a cost allowance cannot count.")


@router.post("/stop-all", url_name="stop_all", throttle=[], response=Stopped)
async def stop_all(request: HttpRequest, body: Selection = EVERYTHING) -> Stopped:
    """Stops every live run, or those of one user, agent or provider, and waits for that."""
    selection = oversight.Selection(body.user, body.agent, body.provider)
    return Stopped(run_ids=await controls.stop_many(caller(request), selection))


@router.put("/pause", url_name="pause", throttle=[], response=Pause)
async def set_pause(request: HttpRequest, body: Pause) -> Pause:
    """While paused, no run begins. Live runs go on."""
    await db.write(set_paused, caller(request), body.paused)
    return body


@router.get("/console", response=Console)
async def get_console(request: HttpRequest) -> Console:
    runs = [
        vars(live.run)
        | vars(live)
        | {
            "user": live.run.user,
            "usage": Usage.of(live.whole.spent),
            "has_worker": live.has_worker,
            "token_name": str(live.run.token) if live.run.token else None,
        }
        for live in await db.read_slowly(oversight.live_runs)
    ]
    loops = map(Loop.of, await db.read_slowly(current_loops, models.Run.objects.all()))
    paused = await db.read(is_paused)
    return Console.model_validate({"paused": paused, "runs": runs, "loops": list(loops)})


@router.get("/audit", response=AuditLog)
async def get_audit_log(request: HttpRequest, before: int | None = None) -> AuditLog:
    """The newest 100, or those before an entry's id."""
    entries = models.AuditEntry.objects.all()
    page = (entries if before is None else entries.filter(pk__lt=before))[:AUDIT_PAGE]
    return AuditLog.model_validate({"entries": await db.read(lambda: list(page))})


@router.get("/allowances", response=Allowances)
async def list_allowances(request: HttpRequest) -> Allowances:
    return await db.read_slowly(_allowances)


@router.put("/allowances", response=Allowances)
async def set_allowance(request: HttpRequest, body: Allowance) -> Allowances:
    """Replaces one person's, or the default. A limit that is left out is lifted."""
    user = None if body.user is None else await db.read(find_user, body.user)
    limits = body.model_dump(exclude={"user"})
    await db.write(allowances.set_allowance, caller(request), user, limits)
    return await db.read_slowly(_allowances)


@router.delete("/allowances/{username}", response=Allowances)
async def remove_allowance(request: HttpRequest, username: str) -> Allowances:
    """The default then applies to them."""
    await db.write(allowances.remove_allowance, caller(request), await db.read(find_user, username))
    return await db.read_slowly(_allowances)


@router.put("/group-allowances/{path:name}", response=Allowances)
async def set_group_allowance(request: HttpRequest, name: str, body: Figures) -> Allowances:
    """Replaces what the group's members may spend between them."""
    group = await db.read(find_group, name)
    await db.write(allowances.set_group_allowance, caller(request), group, body.model_dump())
    return await db.read_slowly(_allowances)


@router.delete("/group-allowances/{path:name}", response=Allowances)
async def remove_group_allowance(request: HttpRequest, name: str) -> Allowances:
    group = await db.read(find_group, name)
    await db.write(allowances.remove_group_allowance, caller(request), group)
    return await db.read_slowly(_allowances)


def _allowances() -> Allowances:
    rows = models.Allowance.objects.select_related("user").order_by("pk")
    listed = [vars(row) | {"user": row.user and row.user.username} for row in rows]
    warnings = [each.warning for each in unpriced_under_allowances()]
    shared = models.GroupAllowance.objects.select_related("group").order_by("pk")
    groups = [row.figures | {"group": row.group.name} for row in shared]
    reply = {"allowances": listed, "groups": groups, "warnings": warnings}
    return Allowances.model_validate(reply, extra="ignore")
