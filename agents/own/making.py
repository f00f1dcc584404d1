"""A member's agents: their ids, how many there may be, and the limits that staff set for them."""

from secrets import token_hex

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.crypto import salted_hmac

from agents.errors import Refusal
from agents.models import Agent, AuditEntry, MemberLimits
from agents.models.agent import AgentQuerySet
from agents.models.base import take_turn
from agents.runs.own_rules import LIMIT_FIELDS
from agents.wording import Wording

OWN_PREFIX = "my-"


def made_by(user: User) -> AgentQuerySet:
    return Agent.objects.filter(owner=user, is_trial=False)


def digest_for(user: User, key: str) -> str:
    """Returns a part of an agent's id, which nobody else can work out or bring about."""
    return salted_hmac("agent id", f"{user.pk} {key}", algorithm="sha256").hexdigest()[:20]


def new_id(maker: User, key: str = "") -> str:
    """A page's form has a key, so that sending it twice makes one agent."""
    return OWN_PREFIX + digest_for(maker, key or token_hex())


def why_no_more(maker: User) -> str:
    """Says why they may have no further agent, or nothing. Retired agents do not count."""
    most = MemberLimits.load().max_agents
    if not most:
        return Wording("Staff have turned off making agents of your own.")
    if made_by(maker).filter(is_retired=False).count() >= most:
        return Wording("You have as many agents as you may: {limit}. Delete one first.", limit=most)
    return ""


def take_place(maker: User) -> None:
    """Refuses one agent too many. No other of theirs is added until the transaction ends."""
    take_turn(f"agents of {maker.pk}")
    if why := why_no_more(maker):
        raise Refusal(409, "too_many", why)


def refuse_if_blocked(agent: Agent) -> None:
    if agent.is_blocked:
        message = Wording("Staff have retired this agent, and only they can bring it back.")
        raise Refusal(403, "staff_only", message)


@transaction.atomic
def set_retired(maker: User, agent_id: str, is_retired: bool) -> Agent:
    agent = made_by(maker).select_for_update(no_key=True).find(agent_id)
    if agent.is_retired != is_retired:
        if not is_retired:
            refuse_if_blocked(agent)
            take_place(maker)
        agent.is_retired = is_retired
        agent.save(update_fields=["is_retired"])
    return agent


@transaction.atomic
def set_limits(staff: User, limits: MemberLimits) -> None:
    take_turn("member limits")
    if (words := _in_words(limits)) != _in_words(MemberLimits.load()):
        limits.save()
        AuditEntry.record(staff, AuditEntry.Action.SET_MEMBER_LIMITS, words)


def _in_words(limits: MemberLimits) -> str:
    values = {name: getattr(limits, name) for name in ("max_agents", *LIMIT_FIELDS)}
    return ", ".join(f"{name} {float(n):.15g}" for name, n in values.items() if n is not None)
