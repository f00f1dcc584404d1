"""The metrics that Prometheus reads at /metrics."""

import asyncio
from contextlib import suppress

import anyio
from django.conf import settings
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from agents import db
from agents.callers import bearer_token_of
from agents.errors import Refusal
from agents.metrics import RunsWithoutWorker, registry
from agents.models import Run, Token
from agents.responses import RefusalResponse

DATABASE_WAIT_SECONDS = 1


@require_safe
@never_cache
async def metrics(request: HttpRequest) -> HttpResponse:
    try:
        may_read = await _may_read(request)
    except db.EXPLAINED as error:
        return RefusalResponse(db.refusal_for(error))
    if not may_read:
        message = "Send STOPPROJECT_METRICS_TOKEN, or a staff member's token, as a bearer token."
        refusal = Refusal(401, "invalid_token", message)
        return RefusalResponse(refusal, {"WWW-Authenticate": "Bearer"})
    text = await asyncio.to_thread(generate_latest, registry())
    # The other figures matter most during an outage, and must not wait for this one.
    with suppress(*db.OUTAGE), anyio.move_on_after(DATABASE_WAIT_SECONDS):
        text += generate_latest(await db.read(_runs_without_worker))
    return HttpResponse(text, content_type=CONTENT_TYPE_LATEST)


def _runs_without_worker() -> RunsWithoutWorker:
    has_work = ~Q(state=Run.State.RUNNING) | Q(due_at__lte=timezone.now())
    counts = Run.objects.unowned().aggregate(all=Count("pk"), due=Count("pk", filter=has_work))
    return RunsWithoutWorker(parked=counts["all"] - counts["due"], waiting=counts["due"])


async def _may_read(request: HttpRequest) -> bool:
    if not (token := bearer_token_of(request)):
        return False
    # This token needs no database, so it works during an outage.
    if constant_time_compare(token, settings.METRICS_TOKEN):
        return True
    user = await db.read(Token.objects.user_for, token)
    return user is not None and user.is_staff
