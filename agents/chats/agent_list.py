"""One person's list of agents: those that they pin, those kept at hand, and a search of all."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, OuterRef, QuerySet, Subquery

from agents import broadcast
from agents.errors import Refusal
from agents.models import Agent, AgentPin, Conversation
from agents.models.agent import usable_agent
from agents.models.base import as_key, take_turn
from agents.runs.text import check_text

MAX_PINNED = 20
MAX_QUERY_LENGTH = 200
# Somebody who has no more agents than this sees them all.
FEW = 6
RECENT = 4
RECENT_BESIDE_PINS = 2
CHATS_LOOKED_AT = 200


def listed_agents(user: User, *more_fields: str) -> QuerySet[Agent]:
    """Each has `pin`, which is null or rises in the order of pinning, and its maker's username."""
    pin = AgentPin.objects.filter(user=user, agent=OuterRef("pk")).values("pk")
    # Instructions can be long, so it reads only what a row and its avatar show.
    shown = ("name", "on_stop", "owner", "trial_of", *more_fields)
    agents = Agent.objects.usable_by(user).only(*shown)
    return agents.annotate(pin=Subquery(pin), maker=F("owner__username"))


def pinned_among(agents: Sequence[Agent]) -> list[Agent]:
    return sorted((agent for agent in agents if _pin(agent)), key=_pin)


def recently_used(user: User) -> list[str]:
    """Returns the ids of the agents of the user's latest chats, the latest first."""
    chats = Conversation.objects.owned_by(user).filter(is_trial=False)
    return list(dict.fromkeys(chats.values_list("agent", flat=True)[:CHATS_LOOKED_AT]))


def kept_at_hand(agents: Sequence[Agent], recent: Sequence[str]) -> list[Agent]:
    """Returns the pinned, then the recent. Those keep their order, so using one moves no row."""
    pinned, others = pinned_among(agents), [agent for agent in agents if not _pin(agent)]
    if len(agents) <= FEW:
        return pinned + others
    # The oldest agents fill in for somebody who has used few.
    ranks = {pk: rank for rank, pk in enumerate(dict.fromkeys(recent))}
    ranked = sorted(others, key=lambda agent: ranks.get(agent.pk, len(ranks)))
    chosen = ranked[: max(RECENT - len(pinned), RECENT_BESIDE_PINS)]
    return pinned + [agent for agent in others if agent in chosen]


def find_agents(user: User, query: str = "") -> list[Agent]:
    """Lists by name those that have every word, first those that have them in their name.

    It compares in Python, since SQLite knows the case of ASCII letters alone.
    """
    agents = sorted(listed_agents(user, "description"), key=lambda agent: agent.name.casefold())
    if not query.strip():
        return agents
    words = check_text(query, "The search", MAX_QUERY_LENGTH).casefold().split()

    def has_all(*texts: str | None) -> bool:
        whole = " ".join(filter(None, texts)).casefold()
        return all(word in whole for word in words)

    found = [a for a in agents if has_all(a.name, a.description, vars(a)["maker"])]
    return sorted(found, key=lambda agent: not has_all(agent.name))


def pinned_ids(user: User) -> list[str]:
    pins = AgentPin.objects.filter(user=user, agent__in=Agent.objects.usable_by(user))
    return list(pins.values_list("agent", flat=True))


@transaction.atomic
def pin(user: User, agent_id: str) -> None:
    """A pin on an agent that the user can no longer use is kept for its return, and not counted."""
    take_turn(f"agent pins {user.pk}")
    agent = usable_agent(user, agent_id)
    if len(set(pinned_ids(user)) - {agent.pk}) >= MAX_PINNED:
        raise Refusal(409, "too_many", "You can pin {limit} agents.", limit=MAX_PINNED)
    AgentPin.objects.get_or_create(user=user, agent=agent)
    broadcast.status_changed(user.pk)


def unpin(user: User, agent_id: str) -> None:
    AgentPin.objects.filter(user=user, agent=as_key(agent_id, "agent")).delete()
    broadcast.status_changed(user.pk)


def _pin(agent: Agent) -> int:
    return vars(agent)["pin"] or 0
