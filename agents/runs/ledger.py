"""The statements that find a person's allowances, and what has been spent of one.

They are plain SQL because each runs twice before a first token, and the ORM took 3 ms to write
the second.
"""

from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from django.db import connection

from agents.models import Allowance
from agents.models.run import LIVE_STATES
from agents.models.spending import ALLOWANCE_FIELDS, BILLION

_FIGURES = ", ".join(ALLOWANCE_FIELDS)
# The default comes before the person's own, and the groups are in the order of their ids.
_ALLOWANCES = f"""
    SELECT COALESCE(user_id, 0) AS id, '' AS group_name, {_FIGURES}
    FROM agents_allowance WHERE user_id = %s OR user_id IS NULL
    UNION ALL
    SELECT auth_group.id, name, {_FIGURES}
    FROM agents_groupallowance JOIN auth_group ON auth_group.id = group_id
    WHERE group_id IN (SELECT group_id FROM auth_user_groups WHERE user_id = %s)
    ORDER BY 1
"""  # noqa: S608
_SUMS = "SUM(prompt_tokens) + SUM(completion_tokens)"
# One statement sees a call either as open or as charged. Each part is summed by itself, since
# GROUP BY would sort a month's charges. IS TRUE has SQLite start from the few live runs, and not
# from every run that the spender ever had.
_SPENT = f"""
    SELECT is_today, SUM(tokens), SUM(billionths) FROM (
        SELECT TRUE AS is_today, {_SUMS} AS tokens, SUM(cost_billionths) AS billionths
        FROM agents_charge WHERE at >= %s AND {{whose}}
        UNION ALL
        SELECT FALSE, {_SUMS}, SUM(cost_billionths)
        FROM agents_charge WHERE at >= %s AND at < %s AND {{whose}}
        UNION ALL
        SELECT TRUE, {_SUMS}, SUM(CAST(ROUND(cost * {BILLION}) AS BIGINT))
        FROM agents_step WHERE ended_at IS NULL AND run_id IN (
            SELECT id FROM agents_run WHERE state IN {LIVE_STATES} AND ({{whose}}) IS TRUE
        )
    ) AS parts GROUP BY is_today
"""  # noqa: S608


class Whose(StrEnum):
    """The conditions that select a spender's charges, and their runs too."""

    PERSON = "user_id = %s"
    TOKEN = "token_id = %s"  # noqa: S105
    GROUP = "user_id IN (SELECT user_id FROM auth_user_groups WHERE group_id = %s)"


class OfGroup(NamedTuple):
    id: int
    name: str
    allowance: Allowance


def allowances_of(user_id: int) -> tuple[Allowance | None, list[OfGroup]]:
    """Returns the figures for the person and for their groups, in rows that are only to be read."""
    own, of_groups = None, []
    for row in Allowance.objects.raw(_ALLOWANCES, [user_id, user_id]):
        if name := vars(row)["group_name"]:
            of_groups.append(OfGroup(row.pk, name, row))
        else:
            own = row
    return own, of_groups


def spent(
    whose: Whose, pk: int | str, since: datetime, today: datetime
) -> dict[bool, tuple[int, Decimal]]:
    """Returns tokens and cost, by whether they are today's. Calls under way count as today's."""
    midnight, start = map(connection.ops.adapt_datetimefield_value, (today, since))
    with connection.cursor() as cursor:
        cursor.execute(_SPENT.format(whose=whose), [midnight, pk, start, midnight, pk, pk])
        return {
            bool(is_today): (int(tokens or 0), Decimal(billionths or 0) / BILLION)
            for is_today, tokens, billionths in cursor.fetchall()
        }
