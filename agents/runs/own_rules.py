"""What a member's agent may use. These are asked at each call, since any right may be withdrawn.

Its tools are in open_tools.py.
"""

from copy import copy

from django.contrib.auth.models import User

from agents.errors import Refusal
from agents.models import Agent, MemberLimits, Provider, ProviderModel
from agents.wording import Wording

LIMIT_FIELDS = ("max_rounds", "max_depth", "max_tokens", "max_cost", "max_seconds")


def is_model_open(provider: Provider | None, model: str, person: User) -> bool:
    """The default model is open to everybody, and any other to those who may pick it."""
    if not (provider or model):
        return True
    default = Provider.objects.default()
    if not (provider := provider or default):
        return False
    name = model or provider.usual_model
    if provider == default and name == provider.usual_model:
        return True
    return ProviderModel.objects.offered_to(person).filter(provider=provider, name=name).exists()


def why_model_is_closed(agent: Agent, sender: User) -> str:
    """Empty if both its maker and the sender may use the agent's model, or it is the team's."""
    if not agent.owner:
        return ""
    if not is_model_open(agent.provider, agent.model, agent.owner):
        words = Wording(
            "{name} uses {model}, which is no longer offered. Its maker can change that."
        )
    elif sender != agent.owner and not is_model_open(agent.provider, agent.model, sender):
        words = Wording("{name} uses {model}, which is not available to you.")
    else:
        return ""
    return Wording(words, name=agent.name, model=agent.model)


def refuse_if_model_is_closed(agent: Agent, sender: User) -> None:
    if why := why_model_is_closed(agent, sender):
        raise Refusal(403, "model_not_allowed", why)


def may_delegate(agent: Agent, delegate: Agent) -> bool:
    """The team's agents keep to each other, and a member's to those that its maker may use."""
    if agent.owner:
        return not delegate.is_trial and delegate.is_usable_by(agent.owner)
    return delegate.is_of_team


def delegates_for(agent: Agent, sender: User) -> dict[str, Agent]:
    usable = (each for each in agent.delegates.all() if each.is_usable_by(sender))
    return {each.pk: within_limits(each) for each in usable if may_delegate(agent, each)}


def within_limits(agent: Agent) -> Agent:
    """Returns a member's agent as it may work now, with no limit laxer than members may have."""
    if not agent.owner_id:
        return agent
    bounded, most = copy(agent), MemberLimits.load()
    for name in LIMIT_FIELDS:
        limits = (getattr(agent, name), getattr(most, name))
        setattr(bounded, name, min((each for each in limits if each is not None), default=None))
    return bounded
