"""Spending over a period, from the ledger."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Any, Self

from django.contrib.auth.models import User
from django.db.models import (
    Avg,
    Case,
    Count,
    Exists,
    F,
    OuterRef,
    Q,
    QuerySet,
    Sum,
    TextField,
    When,
)
from django.db.models.functions import Cast, Left
from django.utils import timezone
from pydantic import Field

from agents.errors import Refusal
from agents.models import Charge, Step
from agents.models.spending import BILLION, Money

DEFAULT_DAYS = 30
MAX_DAYS = 366

SUMS = {
    "calls": Count("pk"),
    "estimated_calls": Count("pk", filter=Q(is_estimate=True)),
    "unpriced_calls": Count("pk", filter=Q(cost_billionths=None)),
    "tokens_in": Sum("prompt_tokens", default=0),
    "tokens_out": Sum("completion_tokens", default=0),
    "cached": Sum("cached_tokens", default=0),
    "cache_written": Sum("cache_write_tokens", default=0),
    "reasoned": Sum("reasoning_tokens", default=0),
    "embedded": Sum("prompt_tokens", filter=Q(is_embedding=True), default=0),
    "billionths": Sum("cost_billionths"),
}
GROUPS = {
    # On SQLite, TruncDate would call Python for every row, and so compete with each Stop.
    "day": Left(Cast("at", TextField()), len("2000-01-31")),
    "user": Case(When(user__deletion=None, then="user__username")),
    "agent": F("agent"),
    "model": F("model"),
}


@dataclass(frozen=True)
class Period:
    """Whole days in UTC, up to and including today; of one person, or of everybody."""

    user: User | None
    days: int

    @classmethod
    def asked_for(cls, asker: User, scope: str | None, days: str | None) -> Self:
        if scope not in {None, "mine", "all"}:
            raise Refusal(422, "invalid_request", "scope must be mine or all.")
        if scope == "all" and not asker.is_staff:
            raise Refusal(403, "staff_only", "Only staff can see other people's usage.")
        days = days or str(DEFAULT_DAYS)
        if not (days.isdecimal() and len(days) < 9 and 1 <= int(days) <= MAX_DAYS):
            raise Refusal(422, "invalid_request", "days must be from 1 to {limit}.", limit=MAX_DAYS)
        return cls(None if scope == "all" else asker, int(days))

    @property
    def dates(self) -> list[date]:
        today = timezone.now().date()
        return [today - timedelta(days=ago) for ago in reversed(range(self.days))]

    @property
    def start(self) -> datetime:
        return datetime.combine(self.dates[0], time(), UTC)

    def charges(self) -> QuerySet[Charge]:
        charges = Charge.objects.filter(at__gte=self.start)
        return charges.filter(user=self.user) if self.user else charges


@dataclass(frozen=True)
class Total:
    name: str
    calls: int
    estimated_calls: int
    unpriced_calls: int
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: Annotated[int, Field(description="A part of `promptTokens`.")]
    cache_write_tokens: Annotated[int, Field(description="Likewise.")]
    reasoning_tokens: Annotated[int, Field(description="A part of `completionTokens`.")]
    embedding_tokens: Annotated[int, Field(description="A part of `promptTokens`.")]
    # The cost is None if no call had a price.
    cost: Annotated[Money | None, Field(description="Of the calls that had a price.")]

    @classmethod
    def of(cls, name: str, sums: dict[str, Any]) -> Self:
        *counts, billionths = (sums[key] for key in SUMS)
        cost = None if billionths is None else (Decimal(billionths) / BILLION).normalize()
        return cls(name, *counts, cost=cost)  # type: ignore[misc]

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


@dataclass(frozen=True)
class EstimatedSavings:
    cut_off_calls: int
    # These two kinds are counted as saving nothing.
    still_billed_calls: int
    incomparable_calls: int
    tokens: int
    cost: Money | None


Savings = EstimatedSavings  # The name that it was released under.


def total(period: Period) -> Total:
    return Total.of("", period.charges().aggregate(**SUMS))


def totals_by(group: str, period: Period) -> list[Total]:
    rows = period.charges().values(name=GROUPS[group]).annotate(**SUMS)
    totals = [Total.of(str(row["name"] or "(deleted)"), row) for row in rows]
    if group != "day":
        return sorted(totals, key=lambda each: (-each.tokens, each.name))
    by_day = {each.name: each for each in totals}
    nothing = dict.fromkeys(SUMS, 0) | {"billionths": None}
    return [by_day.get(str(day)) or Total.of(str(day), nothing) for day in period.dates]


def savings(period: Period) -> EstimatedSavings:
    """Each call that was cut off is taken to have been heading for the usual length."""
    finished = period.charges().filter(was_finished=True).values_list("agent", "model")
    usual = {row[:2]: row[2] for row in finished.annotate(Avg("completion_tokens"))}
    # A call that a restart cut off was made again, and saved nothing.
    made_again = Step.objects.filter(pk=OuterRef("pk"), run__resumed_by_id__isnull=False)
    cut_off = list(period.charges().filter(~Exists(made_again), was_cut_off=True))
    freed = [call for call in cut_off if not call.keeps_billing]
    unwritten = [
        (max(round(usual[call.agent, call.model]) - call.completion_tokens, 0), call.output_price)
        for call in freed
        if (call.agent, call.model) in usual
    ]
    costs = [n * price / 10**6 for n, price in unwritten if price is not None]
    return EstimatedSavings(
        len(cut_off),
        len(cut_off) - len(freed),
        len(freed) - len(unwritten),
        sum(tokens for tokens, _ in unwritten),
        sum(costs, Decimal()).normalize() if costs else None,
    )
