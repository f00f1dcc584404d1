"""What has been spent with each API token."""

from collections.abc import Iterable
from dataclasses import dataclass

from agents.models import Charge, Token
from agents.runs.limits import Spend, day_and_month_in, sums_for_day_and_month, this_month
from agents.usage.report import SUMS, Period, Total


@dataclass(frozen=True)
class TokenSpending:
    token: Token
    today: Spend
    this_month: Spend


def spending_of(tokens: Iterable[Token]) -> list[TokenSpending]:
    """Reads the ledger once for all of them. A call counts once it has ended."""
    listed = list(tokens)
    charges = Charge.objects.filter(token__in=listed, at__gte=this_month())
    sums = {
        row["token"]: row for row in charges.values("token").annotate(**sums_for_day_and_month())
    }
    return [TokenSpending(token, *day_and_month_in(sums.get(token.pk, {}))) for token in listed]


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
