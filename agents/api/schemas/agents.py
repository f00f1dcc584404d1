"""An agent, and its settings."""

from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field

from agents import models
from agents.api.schemas.base import (
    CostLimit,
    EffortName,
    NullIfBlank,
    Partial,
    Schema,
    Text,
    TokenLimit,
    ToolNames,
)
from agents.models.agent import (
    MAX_DEPTH,
    MAX_INSTRUCTIONS_LENGTH,
    MAX_ROUNDS,
    MAX_SECONDS,
    MAX_STARTER_LENGTH,
    MAX_STARTERS,
)
from agents.runs.status import ComputeStatus
from agents.runs.unpriced import Unpriced

_ABSENT: Any = Field(default=None, exclude_if=lambda value: value is None)


class Limits(Schema):
    model_config = ConfigDict(extra="forbid")

    max_tokens: TokenLimit = _ABSENT
    max_cost: CostLimit = _ABSENT
    max_seconds: Annotated[float | None, Field(ge=0.001, le=MAX_SECONDS)] = _ABSENT
    max_rounds: int | None = Field(default=None, ge=1, le=MAX_ROUNDS)
    max_depth: int | None = Field(default=None, ge=0, le=MAX_DEPTH)


Names = Annotated[list[Annotated[Text, Field(max_length=100)]], Field(max_length=200)]


class Agent(Schema):
    id: str
    name: str
    description: str
    starters: list[str]
    owner: str | None = Field(description="Its maker's username. Null: it is the team's.")
    compute_status: ComputeStatus
    on_stop: NullIfBlank
    tools: list[str]
    delegates: list[str]
    groups: list[str]
    limits: Limits
    warnings: list[str] = Field(
        default=[],
        exclude_if=lambda warnings: not warnings,
        description="For staff: of each model that it may call, and that no cost limit can count.",
    )

    @classmethod
    def of(cls, agent: models.Agent, status: ComputeStatus) -> Self:
        related = {
            "delegates": [delegate.pk for delegate in agent.delegates.all()],
            "groups": [group.name for group in agent.groups.all()],
            "provider": str(agent.provider_id) if agent.provider_id else None,
            "limits": agent,
            "owner": agent.owner and agent.owner.username,
        }
        return cls.model_validate(vars(agent) | related | {"compute_status": status})

    def warning_of(self, unpriced: list[Unpriced]) -> Self:
        return self.model_copy(update={"warnings": [each.warning for each in unpriced]})


class AgentList(Schema):
    agents: list[Agent]


class AgentDetails(Agent):
    instructions: str
    provider: str | None = Field(description="A provider's id. Null: the default.")
    model: str
    effort: NullIfBlank
    temperature: float | None
    top_p: float | None
    max_output_tokens: int | None
    approvals: list[str]
    asks_before_acting: bool
    has_firm_limits: bool
    is_restricted: bool = Field(description="With no groups, only staff may use it.")
    is_retired: bool


class OwnAgent(AgentDetails):
    people: list[str] = Field([], description="The usernames of those that it is shared with.")
    is_blocked: bool = Field(description="Staff have retired it, and only they can bring it back.")

    @classmethod
    def of(cls, agent: models.Agent, status: ComputeStatus) -> Self:
        people = sorted(person.username for person in agent.people.all())
        return super().of(agent, status).model_copy(update={"people": people})


class OwnAgentList(Schema):
    agents: list[OwnAgent]


class Settings(Schema):
    description: Text = Field("", max_length=300)
    instructions: Text = Field("", max_length=MAX_INSTRUCTIONS_LENGTH)
    starters: list[Annotated[Text, Field(max_length=MAX_STARTER_LENGTH)]] = Field(
        [], max_length=MAX_STARTERS, description="First messages that an empty chat offers."
    )
    provider: Text | None = Field(None, max_length=100, description="A provider's name or id.")
    model: Text = Field("", max_length=200, description="If named, people can pick no other.")
    effort: EffortName | None = Field(None, description="For a model that reasons.")
    temperature: float | None = None
    top_p: float | None = None
    max_output_tokens: int | None = None
    on_stop: Partial | None = None
    tools: ToolNames = Field(
        [], description="Tools' names, `mcp:ID` for all of an MCP server's, `mcp:ID:TOOL` for one."
    )
    approvals: ToolNames = Field([], description="Those of `tools` whose calls wait for approval.")
    asks_before_acting: bool = Field(False, description="So do all that are not read-only.")
    delegates: Names = Field([], description="Agents' ids. It may name itself.")
    groups: Names = Field([], description="Groups' names. With none, everybody may use it.")
    limits: Limits | None = None
    has_firm_limits: bool = Field(False, description="If so, nobody may go on past its limits.")


class NewAgent(Settings):
    id: str = Field(pattern=r"^[-a-zA-Z0-9_]+$", max_length=50)
    name: Text = Field(pattern=r"\S", max_length=100)


class AgentChanges(Settings):
    """What is left out stays as it is, in `limits` too. Null lifts a limit."""

    # A misspelt `groups` must not leave an agent open.
    model_config = ConfigDict(extra="forbid")

    name: Text = Field("", max_length=100)
    is_retired: bool = Field(False, description="It takes no new work, and its chats are kept.")


class Sharing(Schema):
    people: Names = Field([], description="Usernames of those that it is shared with.")
    groups: Names = Field([], description="Names of the groups that it is shared with.")


class NewOwnAgent(Sharing, Settings):
    name: Text = Field(pattern=r"\S", max_length=100)


class OwnAgentChanges(Sharing, AgentChanges):
    """What is left out stays as it is. `people` and `groups` each replace their list."""

    model_config = ConfigDict(extra="forbid")
