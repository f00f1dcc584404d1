from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic import Field

from agents import db
from agents.api.auth import caller, token_of
from agents.api.schemas import Money, Schema
from agents.runs.limits import standing_of
from agents.usage import report
from agents.usage.report import EstimatedSavings, Total
from agents.usage.spreadsheet import csv_response
from agents.usage.stops import Stops, stops_in
from agents.usage.tokens import totals_by_token

router = Router(tags=["usage"], by_alias=True)


class Standing(Schema):
    name: str
    amount: Money
    used: Money


class GroupStanding(Standing):
    group: str


class Report(Schema):
    total: Total
    by_day: list[Total]
    by_user: list[Total]
    by_agent: list[Total]
    by_model: list[Total]
    by_token: list[Total] = Field(description="Without what was sent from a page.")
    stops: Stops
    estimated_savings: EstimatedSavings
    allowance: list[Standing] = Field(description="The caller's own limits.")
    group_allowances: list[GroupStanding] = Field(description="Those of the caller's groups.")
    token_allowance: list[Standing] = Field(description="Those of the token that is asking.")


@router.get("/usage", response=Report)
async def get_usage(
    request: HttpRequest, scope: str | None = None, days: str | None = None
) -> Report:
    """One's own over the last `days` (30), or for staff with `scope=all` everybody's."""
    period = report.Period.asked_for(caller(request), scope, days)

    def gather() -> Report:
        standing = standing_of(caller(request).pk, token_of(request))
        figures = {
            "total": report.total(period),
            **{f"by_{group}": report.totals_by(group, period) for group in report.GROUPS},
            "by_token": totals_by_token(period),
            "stops": stops_in(period),
            "estimated_savings": report.savings(period),
            "allowance": [limit for limit in standing if not (limit.group or limit.token)],
            "group_allowances": [limit for limit in standing if limit.group],
            "token_allowance": [limit for limit in standing if limit.token],
        }
        return Report.model_validate(figures)

    return await db.read_for(caller(request).username, gather)


@router.get(
    "/usage.csv",
    url_name="usage_csv",
    response={200: None},
    openapi_extra={"responses": {200: {"description": "OK", "content": {"text/csv": {}}}}},
)
async def get_usage_csv(
    request: HttpRequest, scope: str | None = None, days: str | None = None
) -> HttpResponse:
    period = report.Period.asked_for(caller(request), scope, days)
    return await db.read_for(caller(request).username, csv_response, period)
