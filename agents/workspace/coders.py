"""Whether there is anybody in a chat to open a file that only code can read."""

from django.contrib.auth.models import User

from agents.models import Agent
from agents.workspace import sandboxing

RUN_CODE = "run_code"


def can_run_code(agent: Agent, user: User) -> bool:
    """Tells whether the agent can, by itself or through delegates that this person may use."""
    if not sandboxing.runtime():
        return False
    level, seen = [agent], {agent.pk}
    for _ in range(agent.max_depth + 1):
        if not level or any(RUN_CODE in each.tools for each in level):
            return bool(level)
        above = [each.pk for each in level if each.max_depth]
        below = Agent.objects.filter(pk__in=above).values("delegates")
        level = list(Agent.objects.usable_by(user).filter(pk__in=below).exclude(pk__in=seen))
        seen.update(each.pk for each in level)
    return False
