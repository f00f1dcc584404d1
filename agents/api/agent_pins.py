"""The agents that the caller keeps in their sidebar."""

from django.http import HttpRequest
from ninja import Router

from agents import db
from agents.api import schemas
from agents.api.auth import caller
from agents.chats import agent_list

router = Router(tags=["agents"], by_alias=True)


class PinnedAgents(schemas.Schema):
    agent_ids: list[str]


@router.get("/my/pinned-agents", response=PinnedAgents)
async def list_pinned_agents(request: HttpRequest) -> PinnedAgents:
    """In the order in which they were pinned."""
    return PinnedAgents(agent_ids=await db.read(agent_list.pinned_ids, caller(request)))


@router.put("/my/pinned-agents/{agentId}", response={204: None})
async def pin_agent(request: HttpRequest, agentId: str) -> None:
    await db.write(agent_list.pin, caller(request), agentId)


@router.delete("/my/pinned-agents/{agentId}", response={204: None})
async def unpin_agent(request: HttpRequest, agentId: str) -> None:
    await db.write(agent_list.unpin, caller(request), agentId)
