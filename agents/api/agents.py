from collections.abc import Container, Iterable

from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import prefetch_related_objects
from django.http import HttpRequest
from ninja import Router, Status
from ninja.responses import codes_4xx

from agents import db
from agents.api import schemas
from agents.api.auth import caller, staff_caller
from agents.api.bodies import documented, read_json, read_options
from agents.errors import Refusal
from agents.loop.toolbox import tool_choices
from agents.models import Agent, Provider
from agents.runner import controls
from agents.runs.status import ComputeStatus, agent_statuses
from agents.tools.registry import DELEGATE

router = Router(tags=["agents"], by_alias=True)


@router.get("/agents", response={200: schemas.AgentList, codes_4xx: schemas.Error})
async def list_agents(request: HttpRequest) -> schemas.AgentList:
    """Each `computeStatus` is derived from the caller's own live runs."""
    return await db.read(_list, caller(request))


@router.post(
    "/agents",
    response={201: schemas.Agent, codes_4xx: schemas.Error},
    openapi_extra=documented(schemas.NewAgent),
)
async def create_agent(request: HttpRequest) -> Status[schemas.Agent]:
    """For staff."""
    staff_caller(request)
    return Status(201, await db.write(_create, read_json(request, schemas.NewAgent)))


@router.post(
    "/agent/{agentId}/abort",
    url_name="abort",
    throttle=[],
    response={200: schemas.AbortResult, codes_4xx: schemas.Error},
    openapi_extra=documented(schemas.AbortOptions, optional=True),
)
async def abort_agent(request: HttpRequest, agentId: str) -> schemas.AbortResult:
    """Stops each of the caller's live runs in which the agent takes part, and waits for that."""
    options = read_options(request, schemas.AbortOptions)
    run_ids = await controls.abort_agent(
        caller(request), agentId, options.partial, for_everyone=options.scope == "all"
    )
    return schemas.AbortResult(agent_id=agentId, aborted=bool(run_ids), run_ids=run_ids)


def _list(user: User) -> schemas.AgentList:
    statuses = agent_statuses(user)
    prefetch_related_objects([entry.agent for entry in statuses], "delegates", "groups")
    return schemas.AgentList(agents=[schemas.Agent.of(s.agent, s.status) for s in statuses])


@transaction.atomic
def _create(body: schemas.NewAgent) -> schemas.Agent:
    if Agent.objects.filter(pk=body.id).exists():
        raise Refusal(409, "agent_exists", f"An agent with the id {body.id} already exists.")
    tools = [name for name in dict.fromkeys(body.tools) if name != DELEGATE]  # It is implied.
    providers = {provider.name: provider for provider in Provider.objects.all()}
    _check_known("provider", filter(None, [body.provider]), providers)
    _check_known("tools", tools, tool_choices())
    _check_known("approvals", body.approvals, tools)
    _check_known("delegates", body.delegates, [body.id, *Agent.objects.in_bulk(body.delegates)])
    groups = Group.objects.in_bulk(body.groups, field_name="name")
    _check_known("groups", body.groups, groups)
    agent = Agent.objects.create(
        **body.model_dump(include={"id", "name", "description", "instructions", "model"}),
        **(body.limits.model_dump(exclude_none=True) if body.limits else {}),
        provider=providers.get(body.provider or ""),
        on_stop=body.on_stop or "",
        tools=tools,
        approvals=body.approvals,
    )
    agent.groups.set(groups.values())
    agent.delegates.set(Agent.objects.filter(pk__in=body.delegates))
    return schemas.Agent.of(agent, ComputeStatus.IDLE)


def _check_known(field: str, names: Iterable[str], known: Container[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise Refusal(422, "invalid_request", f"{field}: {unknown[0]} is not known.")
