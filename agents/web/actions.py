"""What the chat's buttons post to, apart from the two Stops, which post to the API."""

from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from agents import db
from agents.models import Conversation, Run
from agents.runner import controls
from agents.runner.lifecycle import current_runner
from agents.runs import branching, editing, holding
from agents.runs.continuing import Continue
from agents.runs.sending import Retry, Send, WhenBusy
from agents.runs.stopping import StopRequest
from agents.web.access import action

_WHEN_BUSY: dict[str, WhenBusy] = {"interrupt": "interrupt", "queue": "queue"}


@require_POST
@action
async def send(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    message = Send(
        user,
        pk,
        text=request.POST.get("text", ""),
        client_id=request.POST.get("client_id", ""),
        stop_if_abandoned=_stops_if_abandoned(request),
        new_agent_id=request.POST.get("new_agent", ""),
        when_busy=_WHEN_BUSY.get(request.POST.get("when_busy", ""), "reject"),
    )
    run = await controls.send(message)
    return JsonResponse({"runId": run.pk, "state": run.state}, status=202)


@require_POST
@action
async def retry(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await current_runner().submit(Retry(user, pk, _stops_if_abandoned(request)))
    return _changed()


@require_POST
@action
async def continue_run(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await current_runner().submit(Continue(user, pk, _stops_if_abandoned(request)))
    return _changed()


@require_POST
@action
async def wrap_up(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await controls.wrap_up(user, pk, stop_if_abandoned=_stops_if_abandoned(request))
    return _changed()


@require_POST
@action
async def revise(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    revision = branching.Revise(user, pk, request.POST.get("text"), _stops_if_abandoned(request))
    await current_runner().submit(revision)
    return _changed()


@require_POST
@action
async def select(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await db.write(branching.select, user, pk)
    return _changed()


@require_POST
@action
async def reword(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await db.write(holding.reword, user, pk, request.POST.get("text", ""))
    return _changed()


@require_POST
@action
async def withdraw(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await db.write(holding.withdraw, user, pk)
    return _changed()


@require_POST
@action
async def discard(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await db.write(editing.discard_answer, user, pk)
    return _changed()


@require_POST
@action
async def keep_running(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await db.write(editing.set_keep_running, user, pk, "keep_running" in request.POST)
    return _changed()


@require_POST
@action
async def rename(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await db.write(editing.rename, user, pk, request.POST.get("title", ""))
    return _changed()


@require_POST
@action
async def delete(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    conversation = await db.read(Conversation.objects.owned_by(user).find, pk)
    live = Run.objects.live().filter(conversation=conversation).values_list("pk", flat=True)
    await current_runner().stop(await db.read(list, live), StopRequest(by=user))
    await db.write(conversation.delete)
    return HttpResponse(status=204, headers={"HX-Redirect": reverse("home")})


def _stops_if_abandoned(request: HttpRequest) -> bool:
    return "keep_running" not in request.POST


def _changed() -> HttpResponse:
    return HttpResponse(status=204, headers={"HX-Trigger": "conversation:changed"})
