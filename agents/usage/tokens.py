"""What has been spent with each API token."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from agents.models import Charge, Token
from agents.runs.limits import NOTHING, Spend, start_of_today
from agents.usage.report import SUMS, Period, Total


@dataclass(frozen=True)
class TokenSpending:
    token: Token
    today: Spend
    this_month: Spend


def spending_of(tokens: Iterable[Token]) -> list[TokenSpending]:
    """A call counts here once it has ended."""
    listed, today = list(tokens), start_of_today()
    day, month = _spent_since(today, listed), _spent_since(today.replace(day=1), listed)
    return [
        TokenSpending(token, day.get(token.pk, NOTHING), month.get(token.pk, NOTHING))
        for token in listed
    ]


def totals_by_token(period: Period) -> list[Total]:
    """Revoked tokens keep their names here. What was sent from a page is left out."""
    rows = list(period.charges().filter(token__isnull=False).values("token").annotate(**SUMS))
    known = Token.with_revoked.filter(user__deletion=None).select_related("user")
    names = {
        pk: str(token) if period.user else token.name_with_owner
        for pk, token in known.in_bulk([row["token"] for row in rows]).items()
    }
    totals = [Total.of(names.get(row["token"], "(deleted)"), row) for row in rows]
    return sorted(totals, key=lambda each: (-each.tokens, each.name))


def _spent_since(start: datetime, tokens: list[Token]) -> dict[UUID, Spend]:
    rows = Charge.objects.filter(token__in=tokens, at__gte=start).values("token").annotate(**SUMS)
    totals = {row["token"]: Total.of("", row) for row in rows}
    return {pk: Spend(total.tokens, total.cost or Decimal()) for pk, total in totals.items()}
