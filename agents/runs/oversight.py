"""What staff see of everybody's live runs, and what they can do about them."""

from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Prefetch, Q
from django.utils import timezone

from agents import broadcast
from agents.errors import Refusal, not_found
from agents.models import Agent, Allowance, AuditEntry, Install, Phase, Provider, Run, Step
from agents.models.prepared import Prepared
from agents.runs.phases import phase_of

ALLOWANCE_FIELDS = ("daily_tokens", "monthly_tokens", "daily_cost", "monthly_cost")

_paused = Prepared(lambda: Install.objects.filter(is_paused=True).values("pk"))


@dataclass(frozen=True)
class LiveRun:
    run: Run
    phase: Phase
    seconds: float
    providers: list[Provider]

    @property
    def agents(self) -> list[Agent]:
        nested = (step.delegate for step in self.run.steps.all() if not step.ended_at)
        return [self.run.agent, *filter(None, nested)]


def live_runs() -> list[LiveRun]:
    steps = Step.objects.select_related("delegate").defer(
        "result", "arguments", "replay", "sources"
    )
    runs = Run.objects.live().select_related("user", "agent").order_by("created_at")
    providers, now = Provider.objects.in_bulk(), timezone.now()
    return [
        LiveRun(
            run,
            phase_of(run.steps.all()),
            (now - run.created_at).total_seconds(),
            [providers[pk] for pk in providers if pk in {s.provider_id for s in run.steps.all()}],
        )
        for run in runs.prefetch_related(Prefetch("steps", steps))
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
        """What it names, in words, and those runs."""
        runs, name = Run.objects.live(), ""
        if self.user is not None:
            runs, name = runs.filter(user=find_user(self.user)), self.user
        elif self.agent is not None:
            runs, name = runs.involving(Agent.objects.find(self.agent)), self.agent
        elif self.provider is not None:
            provider = _find_provider(self.provider)
            runs, name = runs.filter(_using(provider)), provider.name
        return name, list(runs.values_list("pk", flat=True))


def find_user(username: str) -> User:
    if user := User.objects.filter(username=username).first():
        return user
    raise Refusal(404, "user_not_found", "Nobody has that username.")


def is_paused() -> bool:
    return bool(_paused())


@transaction.atomic
def set_paused(staff: User, paused: bool) -> None:
    Install.objects.update_or_create({"is_paused": paused})
    action = AuditEntry.Action.PAUSE if paused else AuditEntry.Action.RESUME
    AuditEntry.objects.create(by=staff.username, action=action)
    broadcast.status_changed()


@transaction.atomic
def set_allowance(
    staff: User, user: User | None, limits: dict[str, int | Decimal | None]
) -> Allowance:
    allowance = Allowance.objects.update_or_create(limits, user=user)[0]
    figures = ", ".join(f"{name}={limit}" for name, limit in limits.items() if limit is not None)
    target = f"{allowance}: {figures or 'no limit'}"
    AuditEntry.objects.create(by=staff.username, action="set_allowance", target=target)
    broadcast.allowance_changed()
    return allowance


@transaction.atomic
def remove_allowance(staff: User, user: User | None) -> None:
    for allowance in Allowance.objects.filter(user=user):
        AuditEntry.objects.create(
            by=staff.username, action="remove_allowance", target=str(allowance)
        )
        allowance.delete()
        broadcast.allowance_changed()


def _find_provider(name_or_id: str) -> Provider:
    matches = [p for p in Provider.objects.all() if name_or_id in {p.name, str(p.pk)}]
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
    return Q(pk__in=calling) | Q(pk__in=Run.objects.live().involving(*agents))
