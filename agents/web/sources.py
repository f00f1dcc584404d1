"""The page that shows what an answer read of one of its sources."""

from uuid import UUID

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agents.chats.staff_access import note_read
from agents.runs.details import visible_run
from agents.web.access import page


@require_safe
@page()
def source(request: HttpRequest, user: User, pk: UUID, number: int) -> HttpResponse:
    run = visible_run(user, pk)
    if not (shown := dict(enumerate(run.drawn_on, 1)).get(number)):
        raise Http404
    note_read(user, run.conversation_id)
    return render(request, "chat/source.html", {"run": run, "source": shown})
