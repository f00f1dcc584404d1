"""What a person's programs are doing through /v1. Its Stop and Lift buttons post to the API."""

from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agents import db
from agents.models import Run
from agents.runs.loop_watch import current_loops
from agents.web.access import fragment, page
from agents.web.language import in_language


@require_safe
@page()
def programs(request: HttpRequest, user: User) -> HttpResponse:
    return render(request, "programs/page.html", _live_context(user))


@fragment
async def live(request: HttpRequest, user: User) -> HttpResponse:
    draw = in_language(lambda: render(None, "programs/live.html", _live_context(user)))
    return await db.read_for(user.username, draw)


def _live_context(user: User) -> dict[str, Any]:
    return {"user": user, "loops": current_loops(Run.objects.filter(user=user))}
