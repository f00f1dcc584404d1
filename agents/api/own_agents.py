"""The agents that members make, and staff's view of them."""

from datetime import datetime
from typing import Annotated

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja import Query, Router
from pydantic import ConfigDict, Field

from agents import db
from agents.api import agent_settings
from agents.api.auth import STAFF, caller
from agents.api.forms import fill_in
from agents.api.schemas import CostLimit, Schema, TokenLimit
from agents.api.schemas.agents import NewOwnAgent, OwnAgent, OwnAgentChanges, OwnAgentList
from agents.api.schemas.base import Text, Username
from agents.chats.paging import MAX_PAGE
from agents.forms.own_agent import MemberLimitsForm
from agents.models import MemberLimits
from agents.own import deleting, making, overseeing, sharing
from agents.runs.status import ComputeStatus, agent_statuses

router = Router(tags=["agents"], by_alias=True)


class MembersAgent(Schema):
    id: str
    name: str
    owner: Username | None = Field(description="Null: its maker has been deleted.")
    is_retired: bool
    is_blocked: bool
    created_at: datetime


class MembersAgents(Schema):
    agents: list[MembersAgent]
    has_next: bool


class LimitsOfMembers(Schema):
    model_config = ConfigDict(extra="forbid")

    max_agents: int = Field(0, description="For each person. Retired ones do not count.")
    max_rounds: int = 0
    max_depth: int = 0
    max_tokens: TokenLimit = None
    max_cost: CostLimit = None
    max_seconds: float | None = None


@router.get("/my/agents", response=OwnAgentList)
async def list_own_agents(request: HttpRequest) -> OwnAgentList:
    """Those that the caller has made, retired ones too."""
    user = caller(request)
    return OwnAgentList(agents=await db.read_for(user.username, _described, user))


@router.post("/my/agents", response={201: OwnAgent})
async def create_own_agent(request: HttpRequest, body: NewOwnAgent) -> OwnAgent:
    """It is private to its maker until it is shared. Its id is generated."""
    agent = await db.write(agent_settings.create_own, caller(request), body)
    return await db.read(OwnAgent.of, agent, ComputeStatus.IDLE)


@router.get("/my/agents/{agentId}", response=OwnAgent)
async def get_own_agent(request: HttpRequest, agentId: str) -> OwnAgent:
    return await db.read(_details, caller(request), agentId)


@router.patch("/my/agents/{agentId}", response=OwnAgent)
async def change_own_agent(request: HttpRequest, agentId: str, body: OwnAgentChanges) -> OwnAgent:
    await db.write(agent_settings.change_own, caller(request), agentId, body)
    return await db.read(_details, caller(request), agentId)


@router.delete("/my/agents/{agentId}", response={204: None})
async def delete_own_agent(request: HttpRequest, agentId: str) -> None:
    """While any chat holds its work, it is retired instead."""
    await deleting.delete_or_retire(caller(request), agentId)


@router.post("/agents/{agentId}/leave", response={204: None})
async def leave_agent(request: HttpRequest, agentId: str) -> None:
    """Gives up an agent that was shared with the caller by name."""
    await db.write(sharing.leave, caller(request), agentId)


@router.get("/member-agents", response=MembersAgents, auth=STAFF)
async def list_members_agents(
    request: HttpRequest,
    q: Annotated[Text, Query(max_length=overseeing.MAX_QUERY_LENGTH)] = "",
    page: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 1,
) -> MembersAgents:
    """For staff: 50 to a page, newest first. `q` is part of a name or of a maker's username."""
    found = await db.read_slowly(overseeing.page_of, page, q)
    return MembersAgents.model_validate(found)


@router.get("/member-agents/limits", response=LimitsOfMembers)
async def get_limits_of_members(request: HttpRequest) -> MemberLimits:
    """The most that a member's agent may have."""
    return await db.read(MemberLimits.load)


@router.patch("/member-agents/limits", response=LimitsOfMembers, auth=STAFF)
async def change_limits_of_members(request: HttpRequest, body: LimitsOfMembers) -> MemberLimits:
    """For staff. What is left out stays as it is, and null lifts a limit."""
    return await db.write(_change_limits, caller(request), body)


def _described(user: User, agent_id: str | None = None) -> list[OwnAgent]:
    statuses = {entry.agent.pk: entry.status for entry in agent_statuses(user)}
    made = making.made_by(user).prefetch_related("owner", "delegates", "groups", "people")
    agents = made if agent_id is None else [made.find(agent_id)]
    return [OwnAgent.of(each, statuses.get(each.pk, ComputeStatus.IDLE)) for each in agents]


def _details(user: User, agent_id: str) -> OwnAgent:
    return _described(user, agent_id)[0]


def _change_limits(staff: User, body: LimitsOfMembers) -> MemberLimits:
    form = MemberLimitsForm(instance=MemberLimits.load())
    fill_in(form, body.model_dump(exclude_unset=True))
    making.set_limits(staff, form.instance)
    return form.instance
