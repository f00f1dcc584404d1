"""The page for importing and exporting. Its downloads are the API's."""

import asyncio
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from agents import db
from agents.errors import Refusal
from agents.models import Agent, Import
from agents.runner.lifecycle import current_runner
from agents.transfer import importing_in_parts
from agents.transfer.importing import import_upload
from agents.transfer.outcome import Outcome
from agents.web.access import action, fragment, page
from agents.web.language import in_language

# After a cancel, the chat that was being stored is still finished and counted.
WATCHED_AFTER_CANCEL = timedelta(seconds=5)


class FileForm(forms.Form):
    name = forms.CharField(max_length=255)
    size = forms.IntegerField(min_value=0)
    stamp = forms.CharField(max_length=100, required=False)
    agentId = forms.CharField(max_length=50, required=False)


@require_safe
@page()
def transfer(request: HttpRequest, user: User) -> HttpResponse:
    # The team's agents come first, so that the form's default is never a member's.
    agents = sorted(Agent.objects.usable_by(user), key=lambda agent: not agent.is_of_team)
    context = {"agents": agents} | _status(importing_in_parts.latest(user))
    return render(request, "transfer/page.html", context)


@action
async def begin(request: HttpRequest, user: User) -> HttpResponse:
    if not (form := FileForm(request.POST)).is_valid():
        raise Refusal(422, "invalid_request", "No file was sent.")
    name, size, stamp, agent_id = form.cleaned_data.values()
    job = await db.write(importing_in_parts.begin, user, name, size, stamp, agent_id)
    return await _what_is_next(job)


@csrf_exempt  # `action` checks, so that no visitor's file is parsed.
@action
async def add_part(request: HttpRequest, user: User, import_id: str, offset: int) -> HttpResponse:
    data = await asyncio.to_thread(request.read, importing_in_parts.PART_BYTES + 1)
    job = await db.write_apart(importing_in_parts.add_part, user, import_id, offset, data)
    return await _what_is_next(job)


@fragment
async def status(request: HttpRequest, user: User) -> HttpResponse:
    return await _show_status(user)


@action
async def cancel(request: HttpRequest, user: User) -> HttpResponse:
    await db.write(importing_in_parts.cancel, user)
    return await _show_status(user)


@csrf_exempt  # `action` checks, as for `add_part`.
@action
async def upload(request: HttpRequest, user: User) -> HttpResponse:
    """Takes a form with the whole file."""
    outcome = await import_upload(request, user)
    draw = in_language(lambda: render(None, "transfer/outcome.html", {"outcome": outcome}))
    return await asyncio.to_thread(draw)


async def _what_is_next(job: Import) -> HttpResponse:
    await importing_in_parts.keep_going(job, current_runner().worker)
    is_wanted = job.state == Import.State.SENDING
    next_url = reverse("import_part", args=[job.pk, job.received]) if is_wanted else None
    return JsonResponse(
        {"next": next_url, "received": job.received, "partBytes": importing_in_parts.PART_BYTES}
    )


async def _show_status(user: User) -> HttpResponse:
    job = await db.read(importing_in_parts.latest, user)
    draw = in_language(lambda: render(None, "transfer/status.html", _status(job)))
    return await asyncio.to_thread(draw)


def _status(job: Import | None) -> dict[str, Any]:
    if not job:
        return {}
    is_ending = job.worker and timezone.now() - job.updated_at < WATCHED_AFTER_CANCEL
    is_watched = job.state == job.State.IMPORTING or (
        job.state == job.State.CANCELLED and is_ending
    )
    return {"job": job, "outcome": Outcome.from_json(job.outcome), "is_watched": is_watched}
