"""A period's usage as CSV, in which no name can pass for a formula."""

import csv
import re

from django.http import HttpResponse

from agents.usage.report import GROUPS, SUMS, Period, Total

COUNTS = ["calls", "estimated_calls", "unpriced_calls", "prompt_tokens", "completion_tokens"]
# These follow the cost, so that the earlier columns keep their places.
PARTS = ["cached_tokens", "cache_write_tokens", "reasoning_tokens", "embedding_tokens"]
# At the start of a cell, or of what would be one where the list separator is a semicolon or tab.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[-=+@\uff0b\uff0d\uff1d\uff20])")


def csv_response(period: Period) -> HttpResponse:
    """Returns a CSV file with a row for each day, person, agent and model."""
    name = f"usage-{period.dates[0]}-to-{period.dates[-1]}.csv"
    response = HttpResponse(
        "\N{BYTE ORDER MARK}",  # Without it, Excel would not read the file as UTF-8.
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )
    writer = csv.writer(response)
    writer.writerow([*GROUPS, *COUNTS, "cost", *PARTS])
    groups = {f"by_{name}": expression for name, expression in GROUPS.items()}
    for row in period.charges().values(**groups).annotate(**SUMS).order_by(*groups):
        sums = Total.of("", row)
        names = (as_text(str(row[group] or "")) for group in groups)
        cost = "" if sums.cost is None else f"{sums.cost:f}"
        counts, parts = ([getattr(sums, name) for name in each] for each in (COUNTS, PARTS))
        writer.writerow([*names, *counts, cost, *parts])
    return response


def as_text(cell: str) -> str:
    return _FORMULA.sub(r"\1'", cell)
