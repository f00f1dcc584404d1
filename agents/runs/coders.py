"""The agents that would have `run_code` in somebody's run."""

from collections.abc import Iterator

from django.contrib.auth.models import User

from agents.models import Agent
from agents.runs.open_tools import tools_open_to
from agents.runs.own_rules import may_delegate, within_limits
from agents.workspace.coders import RUN_CODE


def coders_under(agent: Agent, sender: User, *, is_on_for_chat: bool = False) -> Iterator[Agent]:
    """Yields the agent and its delegates that have it, by the rules of loop/equipment.py."""
    if is_on_for_chat and _is_open(agent, sender):
        yield agent
    level, seen = [agent], {agent.pk}
    usable = Agent.objects.usable_by(sender).defer("instructions")
    for _ in range(within_limits(agent).max_depth + 1):
        for each in level:
            if RUN_CODE in each.tools and (not each.owner_id or _is_open(each, sender)):
                yield each
        above, level = [each for each in level if each.max_depth], []
        for each in above:
            below = usable.filter(pk__in=each.delegates.values("pk")).exclude(pk__in=seen)
            level += [delegate for delegate in below if may_delegate(each, delegate)]
            seen.update(delegate.pk for delegate in level)


def _is_open(agent: Agent, sender: User) -> bool:
    return all(RUN_CODE in tools_open_to(person) for person in (sender, agent.owner) if person)
