"""The editor's "Try it": the real chat, in a frame, with the agent as the form now has it."""

from uuid import UUID

from asgiref.sync import async_to_sync
from django.contrib.auth.models import User
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from agents import db
from agents.callers import require_staff
from agents.errors import Refusal
from agents.forms.agent import AgentForm
from agents.forms.own_agent import form_for
from agents.models import Agent, Conversation
from agents.own.trials import put_on_trial
from agents.web.access import action, page
from agents.web.chat import chat_page
from agents.web.language import in_language
from agents.web.rendering import Viewer
from agents.web.transcript import last_turns, transcript
from stopproject.middleware import policy_when_framed


@action
async def update(request: HttpRequest, user: User) -> HttpResponse:
    """Takes the editor's form. The query names the `agent`, or has `team` for a new one."""
    form = await db.read_for(user.username, in_language(_valid_form), user, request)
    delegates, afresh = form.cleaned_data["delegates"], "afresh" in request.POST
    chat = await db.write(put_on_trial, user, form.instance, delegates, afresh=afresh)
    return JsonResponse({"url": reverse("trial", args=[chat.pk])})


@require_safe
@page()
def show(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    def draw() -> HttpResponse:
        chat = Conversation.objects.owned_by(user).filter(is_trial=True).find(pk)
        context = transcript(chat, user, last_turns(chat))
        return chat_page(request, user, chat, context, "agents/trial_chat.html")

    response = async_to_sync(Viewer(user).render)(draw)
    response["Content-Security-Policy"] = policy_when_framed()
    response["X-Frame-Options"] = "SAMEORIGIN"
    return response


def _valid_form(user: User, request: HttpRequest) -> AgentForm:
    data = request.POST.copy()
    data["name"] = data.get("name", "").strip() or _("New agent")
    form = form_for(_edited(user, request.GET), data)
    for name in ("id", "groups"):  # A trial has an id of its own, and answers nobody else.
        form.fields.pop(name, None)
    if form.errors:
        name, errors = next(iter(form.errors.items()))
        label = "" if name == NON_FIELD_ERRORS else f"{form[name].label}: "
        fault = label + " ".join(map(str, errors))
        raise Refusal(422, "invalid_request", "Mend this in the editor first. {fault}", fault=fault)
    return form


def _edited(user: User, query: QueryDict) -> Agent:
    if pk := query.get("agent"):
        return Agent.objects.editable_by(user).find(pk)
    if "team" in query:
        require_staff(user)
        return Agent()
    return Agent(owner=user)
