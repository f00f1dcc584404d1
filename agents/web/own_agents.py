"""My agents: where any member makes, shares and deletes agents of their own."""

from secrets import token_hex
from typing import Any

from asgiref.sync import async_to_sync
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from agents import db
from agents.errors import Refusal
from agents.forms.own_agent import OwnAgentForm
from agents.models import Agent
from agents.models.base import take_turn
from agents.own import deleting, making, sharing, trials
from agents.runs.own_rules import why_model_is_closed
from agents.web.access import action, page
from agents.web.agent_pages import editor, editor_context
from agents.web.inputs import posted
from agents.web.rendering import Viewer
from agents.web.saving import say_once
from agents.web.translating import translated


@require_safe
@page()
def list_agents(request: HttpRequest, user: User) -> HttpResponse:
    made = making.made_by(user).defer("instructions").prefetch_related("people", "groups")
    shared = Agent.objects.usable_by(user).of_members().exclude(owner=user)
    context = {
        "agents": [agent for agent in made if not agent.is_retired],
        "retired": [agent for agent in made if agent.is_retired],
        "shared": shared.defer("instructions").select_related("owner"),
        "shared_by_name": set(user.shared_agents.values_list("pk", flat=True)),
        "why_no_more": making.why_no_more(user),
    }
    return render(request, "agents/mine.html", context)


@page()
def edit_agent(request: HttpRequest, user: User, pk: str = "") -> HttpResponse:
    agent = making.made_by(user).find(pk) if pk else Agent(owner=user)
    context = editor_context(user, agent) | {"key": request.POST.get("key") or token_hex(16)}
    context["warning"] = why_model_is_closed(agent, user) if pk else making.why_no_more(user)
    if pk:
        context |= _sharing_context(user, pk)
    form = OwnAgentForm(posted(request), instance=agent)
    if form.is_valid():
        try:
            saved = _save(form) if pk else _add(form, context["key"])
        except Refusal as refusal:
            context["warning"] = refusal.message
        else:
            if not pk:
                trials.end_trial_of_new(user, saved)
            say_once(request, _("%(name)s has been saved.") % {"name": saved.name})
            return redirect("edit_my_agent", saved.pk)
    return editor(request, "agents/edit_own.html", context | {"form": form})


@require_POST
@page()
def delete(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    name = {"name": making.made_by(user).find(pk).name}
    if async_to_sync(deleting.delete_or_retire)(user, pk):
        say_once(request, _("%(name)s is retired. Its chats can still be read.") % name)
    else:
        say_once(request, _("%(name)s has been deleted.") % name)
    return redirect("my_agents")


@require_POST
@page()
def restore(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    agent = making.made_by(user).find(pk)
    try:
        making.set_retired(user, pk, False)
    except Refusal as refusal:
        say_once(request, translated(refusal.message), messages.WARNING)
    else:
        say_once(request, _("%(name)s is back.") % {"name": agent})
    return redirect("my_agents")


@require_POST
@page()
def leave(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    sharing.leave(user, pk)
    return redirect("my_agents")


@action
async def share(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    await db.write(sharing.share, user, pk, request.POST.get("name", ""))
    return await _shares(user, pk)


@action
async def unshare(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    await db.write(sharing.unshare, user, pk, request.POST.get("share", ""))
    return await _shares(user, pk)


@transaction.atomic
def _add(form: OwnAgentForm, key: str) -> Agent:
    """The same form, sent again, changes the agent that it made."""
    pk = making.new_id(form.maker, key)
    take_turn(f"agent {pk}")
    if made := making.made_by(form.maker).filter(pk=pk).first():
        again = OwnAgentForm(form.data, instance=made)
        return _save(again) if again.is_valid() else made
    making.take_place(form.maker)
    form.instance.pk = pk
    return form.save()


@transaction.atomic
def _save(form: OwnAgentForm) -> Agent:
    """Staff may have retired it since the form read it, and a save must not undo that."""
    agent = form.instance
    stored = making.made_by(form.maker).select_for_update(no_key=True).find(agent.pk)
    agent.is_retired, agent.is_blocked = stored.is_retired, stored.is_blocked
    return form.save()


def _sharing_context(user: User, pk: str) -> dict[str, Any]:
    agent = making.made_by(user).find(pk)
    return {"agent": agent, "shares": sharing.shares_of(agent)}


async def _shares(user: User, pk: str) -> HttpResponse:
    return await Viewer(user).render(
        lambda: render(None, "agents/shares.html", _sharing_context(user, pk))
    )
