"""Who besides its maker may use a member's agent. Each uses it with their own rights."""

from collections.abc import Collection
from dataclasses import dataclass

from django.contrib.auth.models import Group, User
from django.db import transaction

from agents.errors import Refusal
from agents.models import Agent
from agents.models.users import GROUP_PREFIX, find_person_or_group, refuse_if_deactivated
from agents.own.making import made_by
from agents.runs.open_tools import tools_open_to
from agents.runs.own_rules import is_model_open

MAX_SHARES = 50


@dataclass(frozen=True)
class Share:
    name: str
    is_group: bool = False
    # For a person: whether they may not use its model, and the tools and delegates that they lack.
    lacks_model: bool = False
    lacks: Collection[str] = ()

    @property
    def key(self) -> str:
        return GROUP_PREFIX + self.name if self.is_group else self.name


def shares_of(agent: Agent) -> list[Share]:
    groups = [Share(group.name, is_group=True) for group in agent.groups.order_by("name")]
    return [*groups, *(_share_with(each, agent) for each in agent.people.order_by("username"))]


@transaction.atomic
def share(maker: User, agent_id: str, name: str) -> None:
    agent = made_by(maker).select_for_update(no_key=True).find(agent_id)
    found = find_person_or_group(name)
    if isinstance(found, Group):
        share_with(agent, groups={*agent.groups.all(), found})
    else:
        share_with(agent, people={*agent.people.all(), found})


def share_with(
    agent: Agent, people: Collection[User] | None = None, groups: Collection[Group] | None = None
) -> None:
    """Replaces whichever list is given. The caller holds the agent's lock."""
    present = set(agent.people.all())
    people = present if people is None else set(people)
    groups = set(agent.groups.all() if groups is None else groups)
    for person in people - present:
        if person == agent.owner:
            raise Refusal(422, "invalid_request", "It is your own agent.")
        refuse_if_deactivated(person)
    if len(people) + len(groups) > MAX_SHARES:
        raise Refusal(
            409,
            "too_many",
            "An agent can be shared with {limit} people and groups.",
            limit=MAX_SHARES,
        )
    agent.people.set(people)
    agent.groups.set(groups)


@transaction.atomic
def unshare(maker: User, agent_id: str, key: str) -> None:
    """Takes the `key` of a share. One that has gone already is no fault."""
    agent = made_by(maker).select_for_update(no_key=True).find(agent_id)
    agent.groups.remove(*(g for g in agent.groups.all() if key == GROUP_PREFIX + g.name))
    agent.people.remove(*(each for each in agent.people.all() if key == each.username))


@transaction.atomic
def leave(person: User, agent_id: str) -> None:
    """Gives up an agent that was shared with them by name."""
    Agent.objects.filter(people=person).find(agent_id).people.remove(person)


def _share_with(person: User, agent: Agent) -> Share:
    opened = tools_open_to(person)
    closed = agent.delegates.filter(is_retired=False).exclude(
        pk__in=Agent.objects.usable_by(person)
    )
    tools = [name for name in agent.tools if not opened.has_part_of(name)]
    return Share(
        person.username,
        lacks_model=not is_model_open(agent.provider, agent.model, person),
        lacks=[*tools, *closed.values_list("name", flat=True)],
    )
