"""The limits on what a run, and a person, may spend."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import Self

from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone

from agents.models import Agent, Allowance, Charge, Step
from agents.models.base import take_turn
from agents.models.run import LIVE_STATES
from agents.models.spending import BILLION
from agents.wording import Wording

Amount = int | Decimal

NEAR_SHARE = Decimal("0.2")


@dataclass(frozen=True)
class Spend:
    tokens: int = 0
    cost: Decimal = Decimal()

    @classmethod
    def of(cls, steps: Iterable[Step]) -> Self:
        """A model with no price costs nothing here."""
        tokens, cost = 0, Decimal()
        for step in steps:
            tokens += step.tokens
            cost += step.cost or 0
        return cls(tokens, cost)

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(self.tokens + other.tokens, self.cost + other.cost)

    def __sub__(self, other: "Spend") -> "Spend":
        return Spend(self.tokens - other.tokens, self.cost - other.cost)


NOTHING = Spend()


@dataclass(frozen=True)
class Limit:
    # The name is as the API spells it.
    name: str
    amount: Amount
    # How much had been used, earlier or by other runs, when the limit was read.
    used: Amount = 0
    # The agent whose limit it is. An allowance is nobody's, and nor is the limit on steps.
    agent_id: str = ""
    # The part of the amount that the run's sender has added by going on.
    granted: Amount = 0

    @property
    def key(self) -> tuple[str, str]:
        return self.name, self.agent_id

    @property
    def is_of_cost(self) -> bool:
        return self.name.endswith("Cost")

    @property
    def is_of_time(self) -> bool:
        return self.name == "maxSeconds"

    @property
    def as_set(self) -> Amount:
        return self.amount - self.granted

    @property
    def margin(self) -> Decimal:
        """The limit is near when no more than this is left."""
        return self.as_set * NEAR_SHARE

    def part_of(self, spend: Spend) -> Amount:
        return spend.cost if self.is_of_cost else spend.tokens

    def left_after(self, spend: Spend) -> Amount:
        return self.amount - self.used - self.part_of(spend)

    def __str__(self) -> str:
        return Wording(_WORDS[self.name], amount=figure(self.amount))


def figure(amount: Amount) -> str:
    return f"{Decimal(amount).normalize():,f}"


class LimitMet(Exception):
    def __init__(self, limit: Limit) -> None:
        self.limit = limit


_WORDS = {
    "maxTokens": Wording("the limit of {amount} tokens for one answer"),
    "maxCost": Wording("the cost limit of {amount} for one answer"),
    "maxSeconds": Wording("the limit of {amount} s for one answer"),
    "maxRounds": Wording("the limit of {amount} model calls"),
    "maxSteps": Wording("the limit of {amount} steps for one answer"),
    "dailyTokens": Wording("the allowance of {amount} tokens a day"),
    "dailyCost": Wording("the cost allowance of {amount} a day"),
    "monthlyTokens": Wording("the allowance of {amount} tokens a month"),
    "monthlyCost": Wording("the cost allowance of {amount} a month"),
}


def limits_of(agent: Agent) -> list[Limit]:
    limits = _those_set(maxTokens=(agent.max_tokens, 0), maxCost=(agent.max_cost, 0))
    return [replace(limit, agent_id=agent.pk) for limit in limits]


def time_limits_of(agent: Agent) -> list[Limit]:
    seconds = agent.max_seconds
    return [Limit("maxSeconds", Decimal(str(seconds)), agent_id=agent.pk)] if seconds else []


def standing_of(user_id: int, *, to_spend: bool = False) -> list[Limit]:
    """Each of a person's limits, with what is used of it, live calls included.

    With `to_spend`, no other call of theirs is admitted until this transaction ends.
    """
    own_or_default = Allowance.objects.filter(Q(user=user_id) | Q(user=None))
    if not (allowance := own_or_default.order_by(F("user").asc(nulls_last=True)).first()):
        return []
    if to_spend:
        take_turn(f"allowance {user_id}")
    today = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    day, month = _spent_since(user_id, today, today.replace(day=1))
    return limits_in(allowance, day, month)


def limits_in(allowance: Allowance, day: Spend = NOTHING, month: Spend = NOTHING) -> list[Limit]:
    return _those_set(
        dailyTokens=(allowance.daily_tokens, day.tokens),
        dailyCost=(allowance.daily_cost, day.cost),
        monthlyTokens=(allowance.monthly_tokens, month.tokens),
        monthlyCost=(allowance.monthly_cost, month.cost),
    )


def first_met(limits: Iterable[Limit], spend: Spend = NOTHING) -> Limit | None:
    return next((limit for limit in limits if limit.left_after(spend) <= 0), None)


def _those_set(**limits: tuple[Amount | None, Amount]) -> list[Limit]:
    return [
        Limit(name, amount, used) for name, (amount, used) in limits.items() if amount is not None
    ]


def _spent_since(user_id: int, *starts: datetime) -> list[Spend]:
    # Open calls first. One that ends between the two reads is then left out of the second.
    live = list(Step.objects.filter(run__user=user_id, run__state__in=LIVE_STATES, ended_at=None))
    charges = Charge.objects.filter(user=user_id).exclude(pk__in=[step.pk for step in live])
    return [Spend.of(live) + _sum(charges.filter(at__gte=start)) for start in starts]


def _sum(charges: QuerySet[Charge]) -> Spend:
    sums = charges.aggregate(
        tokens=Sum("prompt_tokens", default=0) + Sum("completion_tokens", default=0),
        cost=Sum("cost_billionths", default=0),
    )
    return Spend(sums["tokens"], Decimal(sums["cost"]) / BILLION)
