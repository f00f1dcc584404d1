"""What the chat's buttons post to, apart from the two Stops, which post to the API."""

import json
from dataclasses import replace
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from agents import db
from agents.chats import listing, sharing
from agents.errors import not_found
from agents.runner import controls
from agents.runner.lifecycle import current_runner
from agents.runs import branching, editing, holding
from agents.runs.admission import Start
from agents.runs.choosing import Pick
from agents.runs.continuing import Continue
from agents.runs.sending import Retry, Send, WhenBusy
from agents.web.access import action
from agents.web.chat_tools import for_new_chat
from agents.web.redirects import redirect_by_htmx
from agents.web.send_stream import SendStream
from stopproject.short_route import asks_for_stream

_WHEN_BUSY: dict[str, WhenBusy] = {"interrupt": "interrupt", "queue": "queue"}


@csrf_exempt  # `action` checks it, and so refuses alike whether or not a stream is asked for.
@action
async def send(request: HttpRequest, user: User, pk: UUID) -> HttpResponseBase:
    message = Send(
        user,
        pk,
        text=request.POST.get("text", ""),
        client_id=request.POST.get("client_id", ""),
        stop_if_abandoned=_stops_if_abandoned(request),
        new_agent_id=request.POST.get("new_agent", ""),
        new_project_id=request.POST.get("new_project", ""),
        when_busy=_WHEN_BUSY.get(request.POST.get("when_busy", ""), "reject"),
        attachments=_ids(request.POST.getlist("attachments")),
        pick=_pick(request),
        resumable=True,
        new_tools=await for_new_chat(request, user),
    )
    run = await controls.send(message)
    if asks_for_stream(request.headers.get("Accept", "")):
        return SendStream(request, message, run).response()
    return JsonResponse({"runId": run.pk, "state": run.state}, status=202)


@action
async def retry(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    return await _begin(Retry(user, pk, _stops_if_abandoned(request), pick=_pick(request)))


@action
async def continue_run(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    return await _begin(Continue(user, pk, _stops_if_abandoned(request), pick=_pick(request)))


@action
async def wrap_up(request: HttpRequest, user: User, pk: UUID) -> None:
    await controls.wrap_up(
        user,
        pk,
        stop_if_abandoned=_stops_if_abandoned(request),
        pick=_pick(request),
        resumable=True,
    )


@action
async def revise(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    form = request.POST
    files = _ids(form.getlist("attachments")) if "lists_attachments" in form else None
    stops = _stops_if_abandoned(request)
    return await _begin(
        branching.Revise(user, pk, form.get("text"), stops, files, pick=_pick(request))
    )


@action
async def select(request: HttpRequest, user: User, pk: UUID) -> None:
    await controls.select_version(user, pk)


@action
async def reword(request: HttpRequest, user: User, pk: UUID) -> None:
    await db.write(holding.reword, user, pk, request.POST.get("text", ""))


@action
async def withdraw(request: HttpRequest, user: User, pk: UUID) -> None:
    await db.write(holding.withdraw, user, pk)


@action
async def discard(request: HttpRequest, user: User, pk: UUID) -> None:
    await db.write(editing.discard_answer, user, pk)


@action
async def set_undone(request: HttpRequest, user: User, pk: UUID, is_undone: bool) -> None:
    await controls.set_undone(user, pk, is_undone=is_undone)


@action
async def keep_running(request: HttpRequest, user: User, pk: UUID) -> None:
    await db.write(editing.set_keep_running, user, pk, "keep_running" in request.POST)


@action
async def rename(request: HttpRequest, user: User, pk: UUID) -> None:
    await db.write(editing.rename, user, pk, request.POST.get("title", ""))


@action
async def delete(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await controls.delete_conversation(user, pk)
    return redirect_by_htmx("home")


@action
async def file(request: HttpRequest, user: User, pk: UUID) -> None:
    await db.write(listing.file, user, pk, request.POST.get("place"))


@action
async def share(request: HttpRequest, user: User, pk: UUID) -> None:
    name = request.POST.get("name") or request.POST.get("username", "")
    await db.write(sharing.share_with_either, user, pk, name, request.POST.get("role", ""))


@action
async def unshare(request: HttpRequest, user: User, pk: UUID) -> HttpResponse | None:
    if group := request.POST.get("group"):
        await db.write(sharing.unshare_group, user, pk, group)
        return None
    has_left = await db.write(sharing.unshare, user, pk, request.POST.get("member", ""))
    return redirect_by_htmx("home") if has_left else None


def _ids(texts: list[str]) -> list[UUID]:
    try:
        return [UUID(text) for text in texts]
    except ValueError:
        raise not_found("attachment") from None


def _stops_if_abandoned(request: HttpRequest) -> bool:
    return "keep_running" not in request.POST


def _pick(request: HttpRequest) -> Pick:
    return Pick(request.POST.get("model"), request.POST.get("effort"))


async def _begin(start: Start) -> HttpResponse:
    """The reply names the run, so that Stop is offered before the page has fetched the turn."""
    run = await current_runner().submit(replace(start, resumable=True))
    events = {"run:begun": {"runId": str(run.pk)}, "conversation:changed": {}}
    return HttpResponse(status=204, headers={"HX-Trigger": json.dumps(events)})
