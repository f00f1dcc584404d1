"""All that an agent's page edits, as the API reads and changes it."""

from collections.abc import Container, Iterable
from typing import Self

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import ProtectedError
from pydantic import ConfigDict, Field

from agents import models
from agents.api import schemas
from agents.api.forms import fill_in
from agents.api.schemas import Limits, Names, Partial, Schema, Text
from agents.errors import Refusal
from agents.forms.agent import AgentForm
from agents.models.agent import MAX_INSTRUCTIONS_LENGTH
from agents.models.base import take_turn
from agents.runs.status import ComputeStatus
from agents.tools.registry import DELEGATE


class Settings(Schema):
    description: Text = Field("", max_length=300)
    instructions: Text = Field("", max_length=MAX_INSTRUCTIONS_LENGTH)
    provider: Text | None = Field(None, max_length=100, description="A provider's name or id.")
    model: Text = Field("", max_length=200)
    temperature: float | None = None
    top_p: float | None = None
    max_output_tokens: int | None = None
    on_stop: Partial | None = None
    tools: Names = Field([], description="Tools' names, and `mcp:ID` for an MCP server's.")
    approvals: Names = Field([], description="Those of `tools` whose calls wait for approval.")
    delegates: Names = Field([], description="Agents' ids. It may name itself.")
    groups: Names = Field([], description="Groups' names. With none, everybody may use it.")
    limits: Limits | None = None


class NewAgent(Settings):
    id: str = Field(pattern=r"^[-a-zA-Z0-9_]+$", max_length=50)
    name: Text = Field(pattern=r"\S", max_length=100)


class AgentChanges(Settings):
    """What is left out stays as it is, in `limits` too. Null lifts a limit."""

    # A misspelt `groups` must not leave an agent open.
    model_config = ConfigDict(extra="forbid")

    name: Text = Field("", max_length=100)


class AgentDetails(schemas.Agent):
    instructions: str
    provider: str | None = Field(description="A provider's id. Null: the default.")
    model: str
    temperature: float | None
    top_p: float | None
    max_output_tokens: int | None
    approvals: list[str]
    is_restricted: bool = Field(description="With no groups, only staff may use it.")

    @classmethod
    def in_full(cls, agent: models.Agent, status: ComputeStatus) -> Self:
        provider = str(agent.provider_id) if agent.provider_id else None
        summary = dict(schemas.Agent.of(agent, status))
        return cls.model_validate(vars(agent) | summary | {"provider": provider})


@transaction.atomic
def create(body: NewAgent) -> models.Agent:
    take_turn(f"agent {body.id}")
    if models.Agent.objects.filter(pk=body.id).exists():
        raise Refusal(409, "agent_exists", f"An agent with the id {body.id} already exists.")
    # Stored first, so that it can be among its own delegates.
    return _apply(models.Agent.objects.create(id=body.id, name=body.name), body)


@transaction.atomic
def change(agent_id: str, body: AgentChanges) -> models.Agent:
    return _apply(models.Agent.objects.select_for_update(no_key=True).find(agent_id), body)


def delete(agent_id: str) -> None:
    try:
        models.Agent.objects.find(agent_id).delete()
    except ProtectedError:
        message = "Chats hold this agent's work. Delete them first, or limit it to a group."
        raise Refusal(409, "agent_in_use", message) from None


def _apply(agent: models.Agent, body: Settings) -> models.Agent:
    form = AgentForm(instance=agent)
    changes = body.model_dump(exclude_unset=True, exclude={"id", "limits"})
    for name in body.limits.model_fields_set if body.limits else ():
        limit = getattr(body.limits, name)
        changes[name] = form.fields[name].initial if limit is None else limit
    if body.provider:
        changes["provider"] = _provider_id(body.provider)
    if "tools" in changes:
        changes["tools"] = [t for t in dict.fromkeys(body.tools) if t != DELEGATE]  # It is implied.
        _check_known("tools", changes["tools"], form.choices)
    _check_known("approvals", body.approvals, changes.get("tools", agent.tools))
    _check_known("delegates", body.delegates, models.Agent.objects.in_bulk(body.delegates))
    if "groups" in changes:
        groups = Group.objects.in_bulk(body.groups, field_name="name")
        _check_known("groups", body.groups, groups)
        changes["groups"] = [group.pk for group in groups.values()]
    else:  # Or any change would open an agent whose last group was deleted.
        del form.fields["groups"]
    fill_in(form, changes)
    return form.save()


def _provider_id(name_or_id: str) -> object:
    ids = [p.pk for p in models.Provider.objects.all() if name_or_id in {p.name, str(p.pk)}]
    if len(ids) != 1:
        fault = "is the name of several. Give an id" if ids else "is not known"
        raise Refusal(422, "invalid_request", f"provider: {name_or_id} {fault}.")
    return ids[0]


def _check_known(field: str, names: Iterable[str], known: Container[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise Refusal(422, "invalid_request", f"{field}: {unknown[0]} is not known.")
