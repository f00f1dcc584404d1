"""Each agent's status for one viewer, derived from their live runs and never stored."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Case, FilteredRelation, Q, TextChoices, Value, When

from agents.models import Agent, Run, Step
from agents.models.run import RunQuerySet
from agents.wording import Wording


class ComputeStatus(TextChoices):
    IDLE = "idle", Wording("Idle")
    WAITING_LLM = "waiting_llm", Wording("Answering")
    PROCESSING = "processing", Wording("Working")


class Wait(TextChoices):
    """What a call wants of its run's sender."""

    APPROVAL = "needs_approval", Wording("Needs approval")
    ANSWER = "needs_answer", Wording("Needs an answer")


@dataclass(frozen=True)
class AgentStatus:
    agent: Agent
    status: ComputeStatus
    # How many chats it is at work in, itself or as a delegate. Its Stop ends the answer in each.
    chat_count: int = 0
    # Set while a call of its own, or of an agent beneath it, waits for a person.
    wait: Wait | None = None

    @property
    def is_waiting(self) -> bool:
        return bool(self.wait) and self.status != ComputeStatus.WAITING_LLM

    @property
    def label(self) -> str:
        return str((self.wait if self.wait and self.is_waiting else self.status).label)


class Work(NamedTuple):
    """A run that is answering, with one of its open steps if it has any."""

    conversation: UUID
    run: UUID
    run_agent: str
    step: UUID | None
    parent: UUID | None
    agent: str | None
    kind: str | None
    delegate: str | None
    wait: str | None = None


def agent_statuses(user: User) -> list[AgentStatus]:
    return statuses_of(Agent.objects.usable_by(user), work_in(Run.objects.joined_by(user)))


def work_in(runs: RunQuerySet) -> list[Work]:
    answering = runs.live().filter(is_answered=False)
    rows = answering.alias(open=FilteredRelation("steps", condition=Q(steps__ended_at=None)))
    step = ("open__pk", "open__parent", "open__agent", "open__kind", "open__delegate")
    undecided = Q(open__state=Step.State.AWAITING_APPROVAL, open__decision="")
    wait = Case(
        When(undecided, then=Value(Wait.APPROVAL.value)),
        When(open__question__isnull=False, then=Value(Wait.ANSWER.value)),
    )
    return [Work(*row) for row in rows.values_list("conversation", "pk", "agent", *step, wait)]


def statuses_of(agents: Iterable[Agent], work: list[Work]) -> list[AgentStatus]:
    steps = [each for each in work if each.step]
    runs = {(each.run, each.run_agent) for each in work}
    busy = {(step.agent, step.kind) for step in steps}
    # An agent that is between steps is about to call its model.
    at_work = {step.parent or step.run for step in steps}
    places = [*runs, *((step.step, step.delegate) for step in steps if step.delegate)]
    busy |= {(agent, Step.Kind.MODEL) for place, agent in places if place not in at_work}
    involved = {*runs, *((step.run, step.delegate) for step in steps if step.delegate)}
    chats = Counter(agent for _, agent in involved)
    waits = _waits_by_agent(steps)
    return [AgentStatus(a, _status(a, busy), chats[a.pk], waits.get(a.pk)) for a in agents]


def _waits_by_agent(steps: list[Work]) -> dict[str | None, Wait]:
    by_id, waits = {each.step: each for each in steps}, {}
    for waiting in steps:
        step: Work | None = waiting
        while step and waiting.wait:
            waits[step.agent] = Wait(waiting.wait)
            step = by_id.get(step.parent)
    return waits


def _status(agent: Agent, busy: set[tuple[str | None, str | None]]) -> ComputeStatus:
    if (agent.pk, Step.Kind.MODEL) in busy:
        return ComputeStatus.WAITING_LLM
    if (agent.pk, Step.Kind.TOOL) in busy:
        return ComputeStatus.PROCESSING
    return ComputeStatus.IDLE
