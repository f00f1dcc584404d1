from django.contrib.auth.models import User
from django.db.models import Prefetch, prefetch_related_objects
from django.http import HttpRequest
from ninja import Router

from agents import db
from agents.api import agent_settings, schemas
from agents.api.auth import STAFF, caller
from agents.api.schemas import AgentChanges, AgentDetails, NewAgent
from agents.callers import require_staff
from agents.chats.staff_access import note_agent_read
from agents.models import Agent
from agents.runner import controls
from agents.runs.status import ComputeStatus, agent_statuses
from agents.runs.unpriced import unpriced_in_answers_of, unpriced_under_limit_of

router = Router(tags=["agents"], by_alias=True)

NO_OPTIONS = schemas.AbortOptions()


@router.get("/agents", response=schemas.AgentList)
async def list_agents(request: HttpRequest, retired: bool = False) -> schemas.AgentList:
    """Each `computeStatus` is derived from the live runs in which the caller takes part.

    With `retired`, which is for staff, it lists the team's retired agents instead.
    """
    if retired:
        require_staff(caller(request))
        return await db.read(_retired)
    return await db.read(_list, caller(request))


@router.post("/agents", response={201: schemas.Agent}, auth=STAFF)
async def create_agent(request: HttpRequest, body: NewAgent) -> schemas.Agent:
    """For staff."""
    agent = await db.write(agent_settings.create, body)
    created = await db.read(schemas.Agent.of, agent, ComputeStatus.IDLE)
    return created.warning_of(await db.read(unpriced_under_limit_of, agent))


@router.get("/agents/{agentId}", response=AgentDetails, auth=STAFF)
async def get_agent(request: HttpRequest, agentId: str) -> AgentDetails:
    """For staff, since it holds the agent's instructions."""
    return await db.read_slowly(_details, caller(request), agentId)


@router.patch("/agents/{agentId}", response=AgentDetails, auth=STAFF)
async def change_agent(request: HttpRequest, agentId: str, body: AgentChanges) -> AgentDetails:
    """For staff. Of a member's agent they change only `isRetired`."""
    staff = caller(request)
    await db.write(agent_settings.change, staff, agentId, body)
    return await db.read_slowly(_details, staff, agentId)


@router.delete("/agents/{agentId}", response={204: None}, auth=STAFF)
async def delete_agent(request: HttpRequest, agentId: str) -> None:
    """For staff. Its documents go with it. Refused while any chat holds its work."""
    await agent_settings.delete(agentId)


@router.post("/agent/{agentId}/abort", url_name="abort", throttle=[], response=schemas.AbortResult)
async def abort_agent(
    request: HttpRequest, agentId: str, body: schemas.AbortOptions = NO_OPTIONS
) -> schemas.AbortResult:
    """Stops each live run in which both the caller and the agent take part, and waits for that."""
    run_ids = await controls.abort_agent(
        caller(request), agentId, body.partial, for_everyone=body.scope == "all"
    )
    return schemas.AbortResult(agent_id=agentId, aborted=bool(run_ids), run_ids=run_ids)


def _list(user: User) -> schemas.AgentList:
    statuses = agent_statuses(user)
    usable = Prefetch("delegates", Agent.objects.usable_by(user))
    prefetch_related_objects([entry.agent for entry in statuses], usable, "groups", "owner")
    return schemas.AgentList(agents=[schemas.Agent.of(s.agent, s.status) for s in statuses])


def _retired() -> schemas.AgentList:
    agents = Agent.objects.of_team().filter(is_retired=True).prefetch_related("delegates", "groups")
    return schemas.AgentList(agents=[schemas.Agent.of(a, ComputeStatus.IDLE) for a in agents])


def _details(staff: User, agent_id: str) -> AgentDetails:
    agent = Agent.objects.overseen_by(staff).find(agent_id)
    note_agent_read(staff, agent)
    statuses = (entry.status for entry in agent_statuses(staff) if entry.agent == agent)
    details = AgentDetails.of(agent, next(statuses, ComputeStatus.IDLE))
    # With a cost limit or without, so that setting one changes no other field of the reply.
    return details.warning_of(unpriced_in_answers_of(agent))
