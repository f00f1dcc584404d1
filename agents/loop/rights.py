"""Before each later step an agent is read again, so that no change to it or its user is missed."""

from itertools import pairwise

from django.contrib.auth.models import User

from agents import db
from agents.errors import RunFailure
from agents.loop.context import AgentContext
from agents.models import Agent, Run, Stop
from agents.runs.own_rules import may_delegate


async def as_it_is_now(context: AgentContext) -> AgentContext:
    """Stops the run if its sender has lost the chat, this agent, or one of those above it."""
    fresh = await db.read(_read_again, context)
    return fresh or await context.execution.stop_because(Stop.Reason.ADMIN)


def _read_again(context: AgentContext) -> AgentContext | None:
    chain = [*context.delegators, context.agent.pk]
    sender = User.objects.filter(pk=context.execution.run.user_id, is_active=True).first()
    usable = Agent.objects.usable_by(sender, with_trials=True) if sender else Agent.objects.none()
    agents = usable.select_related("provider").in_bulk(chain)
    if not sender or agents.keys() != set(chain):
        return None
    run = context.execution.run
    is_own = run.conversation.owner_id == sender.pk
    if not (is_own or Run.objects.joined_by(sender).filter(pk=run.pk).exists()):
        return None
    links = Agent.objects.filter(pk__in=chain[:-1]).values_list("pk", "delegates")
    allowed = {(a, b) for a, b in links if b in agents and may_delegate(agents[a], agents[b])}
    for above, below in set(pairwise(chain)) - allowed:
        raise RunFailure(
            "not_a_delegate",
            "{agent} may no longer delegate to {delegate}.",
            agent=agents[above].name,
            delegate=agents[below].name,
        )
    return context.read_with(agents[context.agent.pk], sender)
