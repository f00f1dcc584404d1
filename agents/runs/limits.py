"""The limits on what a run, a person, a group and a token may spend."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import Self

from django.utils import timezone

from agents.models import Agent, Step, Token
from agents.models.base import for_sql, take_turn
from agents.models.spending import AllowanceFigures
from agents.runs import ledger
from agents.runs.ledger import Whose
from agents.wording import Wording

Amount = int | Decimal

NEAR_SHARE = Decimal("0.2")
# A group's name is cut to this, so that a limit's words fit in the record of a stop.
MAX_NAME_IN_WORDS = 80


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
    own, of_groups = ledger.allowances_of(user_id)
    if to_spend:  # Always in this order, so that no two transactions wait for each other.
        if own or (token and token.has_allowance):
            take_turn(f"allowance {user_id}")
        for group in of_groups:
            take_turn(f"allowance of group {group.id}")
    return [
        *(standing_of_token(token) if token else ()),
        *(_standing(own, Whose.PERSON, user_id) if own else ()),
        *(limit for group in of_groups for limit in standing_of_group(*group)),
    ]


def standing_of_token(token: Token) -> list[Limit]:
    limits = _standing(token, Whose.TOKEN, for_sql(token.pk))
    return [replace(limit, token=str(token)) for limit in limits]


def standing_of_group(group_id: int, name: str, allowance: AllowanceFigures) -> list[Limit]:
    """A group has spent what its present members have."""
    return [replace(limit, group=name) for limit in _standing(allowance, Whose.GROUP, group_id)]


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


def _standing(allowance: AllowanceFigures, whose: Whose, pk: int | str) -> list[Limit]:
    if not allowance.has_allowance:
        return []
    today = start_of_today()
    is_monthly = (allowance.monthly_tokens, allowance.monthly_cost) != (None, None)
    sums = ledger.spent(whose, pk, today.replace(day=1) if is_monthly else today, today)
    day, earlier = (Spend(*sums.get(is_today, ())) for is_today in (True, False))
    return limits_in(allowance, day, day + earlier)


def start_of_today() -> datetime:
    return timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
