"""The limits on what a run, a person, a group and a token may spend."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import Any, Self

from django.db.models import F, Q, Sum, Value
from django.utils import timezone

from agents.models import Agent, Allowance, Charge, GroupAllowance, Run, Step, Token
from agents.models.base import take_turn
from agents.models.spending import ALLOWANCE_FIELDS, BILLION, AllowanceFigures
from agents.wording import Wording

Amount = int | Decimal

NEAR_SHARE = Decimal("0.2")
# A group's name is cut to this, so that a limit's words fit in the record of a stop.
MAX_NAME_IN_WORDS = 80
_TOKENS = F("prompt_tokens") + F("completion_tokens")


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
    # The name of the group or token whose allowance it is. A person's own has neither.
    group: str = ""
    token: str = ""

    @property
    def key(self) -> tuple[str, ...]:
        return self.name, self.agent_id, self.group, self.token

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
        words = Wording(_WORDS[self.name], amount=figure(self.amount))
        if self.group:
            name = self.group[:MAX_NAME_IN_WORDS]
            return Wording("{limit} that the group “{name}” shares", limit=words, name=name)
        if self.token:
            return Wording("{limit} for the token “{name}”", limit=words, name=self.token)
        return words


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


def standing_of(user_id: int, token: Token | None = None, *, to_spend: bool = False) -> list[Limit]:
    """Returns each allowance that holds, with what is used of it, live calls included.

    The token's come first, then the person's, and then those of the person's groups. With
    `to_spend`, no other call that counts against one is admitted until this transaction ends.
    """
    own, of_groups = _allowances_of(user_id)
    if to_spend:  # Always in this order, so that no two transactions wait for each other.
        if own or (token and token.has_allowance):
            take_turn(f"allowance {user_id}")
        for group_id, _, _ in of_groups:
            take_turn(f"allowance of group {group_id}")
    return [
        *(standing_of_token(token) if token else ()),
        *(_standing(own, user=user_id) if own else ()),
        *(limit for group in of_groups for limit in standing_of_group(*group)),
    ]


def standing_of_token(token: Token) -> list[Limit]:
    return [replace(limit, token=str(token)) for limit in _standing(token, token=token.pk)]


def standing_of_group(group_id: int, name: str, allowance: AllowanceFigures) -> list[Limit]:
    """A group has spent what its present members have."""
    return [replace(limit, group=name) for limit in _standing(allowance, user__groups=group_id)]


def limits_in(
    allowance: AllowanceFigures, day: Spend = NOTHING, month: Spend = NOTHING
) -> list[Limit]:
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


def _allowances_of(user_id: int) -> tuple[Allowance | None, list[tuple[int, str, Allowance]]]:
    """Returns the person's allowance, and the id, name and allowance of each of their groups.

    It is one statement, since every run asks twice, and most find nothing.
    """
    own_or_default = Allowance.objects.filter(Q(user=user_id) | Q(user=None))
    shared = GroupAllowance.objects.filter(group__user=user_id)
    rows = own_or_default.values_list("user", Value(""), *ALLOWANCE_FIELDS).union(
        shared.values_list("group", "group__name", *ALLOWANCE_FIELDS), all=True
    )
    found = [
        (pk or 0, group, Allowance(**dict(zip(ALLOWANCE_FIELDS, figures, strict=True))))
        for pk, group, *figures in rows
    ]
    found.sort(key=lambda row: row[0])  # The default comes before the person's own.
    personal = [allowance for _, group, allowance in found if not group]
    return personal[-1] if personal else None, [row for row in found if row[1]]


def _standing(allowance: AllowanceFigures, **whose: object) -> list[Limit]:
    """`whose` is a filter that selects both the runs and the charges that count."""
    if not allowance.has_allowance:
        return []
    # Open calls first. One that ends between the two reads is then left out of the second.
    live = Run.objects.live().filter(**whose)
    steps = Step.objects.filter(run__in=live, ended_at=None)
    calls = list(steps.values_list("pk", _TOKENS, "cost"))
    under_way = sum((Spend(tokens, cost or Decimal()) for _, tokens, cost in calls), NOTHING)
    is_monthly = (allowance.monthly_tokens, allowance.monthly_cost) != (None, None)
    charges = Charge.objects.filter(at__gte=this_month() if is_monthly else _today(), **whose)
    ended = charges.exclude(pk__in=[pk for pk, _, _ in calls])
    day, month = day_and_month_in(ended.aggregate(**sums_for_day_and_month()))
    return limits_in(allowance, day + under_way, month + under_way)


def sums_for_day_and_month() -> dict[str, Sum]:
    """Returns the sums to take over this month's charges. `day_and_month_in` reads them."""
    is_today = Q(at__gte=_today())
    return {
        "day_tokens": Sum(_TOKENS, filter=is_today),
        "day_cost": Sum("cost_billionths", filter=is_today),
        "month_tokens": Sum(_TOKENS),
        "month_cost": Sum("cost_billionths"),
    }


def day_and_month_in(sums: Mapping[str, Any]) -> list[Spend]:
    return [
        Spend(sums.get(f"{span}_tokens") or 0, Decimal(sums.get(f"{span}_cost") or 0) / BILLION)
        for span in ("day", "month")
    ]


def this_month() -> datetime:
    return _today().replace(day=1)


def _today() -> datetime:
    return timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
