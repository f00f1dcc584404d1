"""Everybody's live runs, as staff see and select them."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef, Prefetch, Q
from django.utils import timezone

from agents.errors import Refusal, not_found
from agents.models import Agent, AuditEntry, Phase, Provider, Run, Step
from agents.models.run import NOBODY, RunQuerySet
from agents.models.users import find_user
from agents.runs.phases import phase_of
from agents.runs.tool_names import at_work
from agents.runs.whole_answers import BULKY_STEP_FIELDS, WholeAnswer, whole_answers


@dataclass(frozen=True)
class LiveRun:
    run: Run
    phase: Phase
    seconds: float
    providers: list[Provider]
    whole: WholeAnswer

    @property
    def has_worker(self) -> bool:
        return self.run.worker != NOBODY

    @property
    def awaits_worker(self) -> bool:
        """Says whether it has work to do and no worker. One that is parked has none to do."""
        is_due = self.run.due_at is not None and self.run.due_at <= timezone.now()
        return not self.has_worker and (is_due or not self.run.is_parked)

    @property
    def agents(self) -> list[Agent]:
        nested = (step.delegate for step in self.run.steps.all() if not step.ended_at)
        return [self.run.agent, *filter(None, nested)]

    @property
    def tools_at_work(self) -> list[str]:
        calls = (step for step in self.run.steps.all() if step.is_tool and not step.delegate_id)
        running = (step for step in calls if step.state == Step.State.RUNNING)
        return list(dict.fromkeys(at_work(step.name, step.title) for step in running))


def live_runs() -> list[LiveRun]:
    steps = Step.objects.select_related("delegate").defer(*BULKY_STEP_FIELDS)
    runs = Run.objects.live().undeleted().select_related("user", "agent", "token")
    runs = runs.order_by("created_at")
    providers, now = Provider.objects.in_bulk(), timezone.now()
    live = list(runs.prefetch_related(Prefetch("steps", steps)))
    wholes = whole_answers(live)
    return [
        LiveRun(
            run,
            phase_of(run.steps.all()),
            (now - wholes[run.pk].begun_at).total_seconds(),
            [providers[pk] for pk in providers if pk in {s.provider_id for s in run.steps.all()}],
            wholes[run.pk],
        )
        for run in live
    ]


@dataclass(frozen=True)
class Selection:
    """One person's, one agent's or one provider's live runs, or with none named, all."""

    user: str | None = None
    agent: str | None = None
    provider: str | None = None

    def __post_init__(self) -> None:
        if sum(name is not None for name in (self.user, self.agent, self.provider)) > 1:
            raise Refusal(422, "invalid_request", "Name one of user, agent and provider, or none.")

    @property
    def action(self) -> AuditEntry.Action:
        named = (kind for kind, name in vars(self).items() if name is not None)
        return AuditEntry.Action(f"stop_{next(named, 'all')}")

    def find(self) -> tuple[str, list[UUID]]:
        """Returns what the selection names, in words, and the ids of its live runs."""
        runs, name = Run.objects.live(), ""
        if self.user is not None:
            sender = find_user(self.user)
            runs, name = runs.filter(user=sender), sender.username
        elif self.agent is not None:
            runs, name = runs.involving(Agent.objects.find(self.agent)), self.agent
        elif self.provider is not None:
            provider = _find_provider(self.provider)
            runs, name = runs.filter(_using(provider)), provider.name
        return name, list(runs.values_list("pk", flat=True))

    def past_runs(self) -> RunQuerySet:
        """Selects the runs that were the person's or the agent's, or that called the provider."""
        if self.user is not None:
            return Run.objects.filter(user=find_user(self.user))
        if self.agent is not None:
            return Run.objects.filter(agent=self.agent)
        if self.provider is not None:
            calls = Step.objects.filter(run=OuterRef("pk"), provider=_find_provider(self.provider))
            return Run.objects.filter(Exists(calls))
        return Run.objects.all()


def _find_provider(name_or_id: str) -> Provider:
    matches = Provider.objects.known_as(name_or_id)
    if len(matches) > 1:
        raise Refusal(409, "ambiguous_name", "Several providers have that name. Give its id.")
    if not matches:
        raise not_found("provider")
    return matches[0]


def _using(provider: Provider) -> Q:
    """Runs that are calling it, or in which an agent is at work that would call it next."""
    is_default = provider == Provider.objects.default()
    agents = Agent.objects.filter(Q(provider=provider) | (Q(provider=None) if is_default else Q()))
    calling = Step.objects.filter(provider=provider, ended_at=None).values("run")
    live = Run.objects.live()
    # A pick moves the run's own agent, and each delegate that has no provider or model.
    unmoved = Step.objects.under_way().filter(
        delegate__in=agents.exclude(provider=None, model=""), run__in=live
    )
    return (
        Q(pk__in=calling)
        | Q(chosen_provider=provider)
        | Q(pk__in=live.filter(chosen_model="").involving(*agents))
        | Q(pk__in=unmoved.values("run"))
    )
