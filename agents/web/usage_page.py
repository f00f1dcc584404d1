from dataclasses import replace
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe
from django_stubs_ext import StrOrPromise

from agents.errors import Refusal
from agents.models import Agent, Phase, Stop
from agents.models.agent import BARE_AGENT_ID
from agents.own.making import OWN_PREFIX
from agents.own.trials import TRIAL_PREFIX
from agents.runs.limits import standing_of
from agents.usage import report
from agents.usage.stops import stops_in
from agents.usage.tokens import totals_by_token
from agents.web.access import page
from agents.workspace.quota import stored_for

PERIODS = (7, 30, 90, 365)
REASONS = {
    Stop.Reason.USER: _("By the sender"),
    Stop.Reason.ADMIN: _("By staff"),
    Stop.Reason.DISCONNECTED: _("Nobody was connected"),
    Stop.Reason.BUDGET: _("A spending limit"),
    Stop.Reason.TIMEOUT: _("A time limit"),
    Stop.Reason.SHUTDOWN: _("A shutdown"),
}


@require_safe
@page()
def usage(request: HttpRequest, user: User) -> HttpResponse:
    try:
        period = report.Period.asked_for(user, request.GET.get("scope"), request.GET.get("days"))
    except Refusal as refusal:
        raise PermissionDenied if refusal.status == 403 else BadRequest from None
    groups = ["agent", "model", *([] if period.user else ["user"])]
    days, stops = report.totals_by("day", period), stops_in(period)
    total = report.total(period)
    breakdowns = {group: report.totals_by(group, period) for group in groups}
    if by_token := totals_by_token(period):
        breakdowns["token"] = by_token
    context = {
        "period": period,
        "periods": PERIODS,
        "scope": "mine" if period.user else "all",
        "total": total,
        "kinds": _kinds_in(total),
        "days": days,
        "busiest": max(day.tokens for day in days),
        "breakdowns": breakdowns | {"agent": _by_name(breakdowns["agent"])},
        "stops": stops,
        "stop_charts": {
            _("Reason"): _labelled(stops.by_reason, REASONS),
            _("Phase"): _labelled(stops.by_phase, dict(Phase.choices)),
        },
        "savings": report.savings(period),
        "standing": standing_of(user.pk) if period.user else [],
        "stored": stored_for(user.pk) if period.user else 0,
        "quota": settings.FILE_QUOTA_BYTES,
    }
    return render(request, "usage/page.html", context)


def _by_name(totals: list[report.Total]) -> list[report.Total]:
    """The id of a member's agent, of a trial or of the bare agent says nothing to a reader."""
    ids = [each.name for each in totals if each.name.startswith((OWN_PREFIX, TRIAL_PREFIX))]
    agents = Agent.objects.select_related("owner").defer("instructions").in_bulk(ids)

    def name_of(pk: str) -> str:
        if pk == BARE_AGENT_ID:
            return str(_("Programs that use no agent"))
        if (agent := agents.get(pk)) and not agent.is_trial:
            return pk if agent.is_of_team else agent.name_with_maker
        return str(_("A trial in the editor")) if pk.startswith(TRIAL_PREFIX) else pk

    return [replace(each, name=name_of(each.name)) for each in totals]


def _kinds_in(total: report.Total) -> list[tuple[StrOrPromise, int]]:
    """Splits the tokens into the kinds that are priced apart, unless all are plain."""
    apart = total.cached_tokens + total.cache_write_tokens + total.embedding_tokens
    kinds = [
        (_("Plain input"), total.prompt_tokens - apart),
        (_("Read from the cache"), total.cached_tokens),
        (_("Written to the cache"), total.cache_write_tokens),
        (_("Embedded"), total.embedding_tokens),
        (_("Reasoning"), total.reasoning_tokens),
        (_("Answers"), total.completion_tokens - total.reasoning_tokens),
    ]
    return [kind for kind in kinds if kind[1]] if apart or total.reasoning_tokens else []


def _labelled(counts: dict[str, int], labels: dict[Any, Any]) -> list[tuple[str, int]]:
    return [(labels.get(name, _("Not recorded")), count) for name, count in counts.items()]
