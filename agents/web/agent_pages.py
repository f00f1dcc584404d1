"""Where staff make and edit the team's agents, and the editor that members' agents share."""

from copy import copy
from typing import Any

from django.contrib.auth.models import User
from django.core.validators import slug_re
from django.db import transaction
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from agents.forms.agent import AgentForm
from agents.models import Agent, Provider
from agents.models.base import take_turn
from agents.own import trials
from agents.runner.lifecycle import current_runner
from agents.runs import retiring
from agents.runs.own_rules import LIMIT_FIELDS
from agents.runs.unpriced import unpriced_under_limit_of
from agents.web.access import is_staff, page
from agents.web.documents import documents_context
from agents.web.inputs import posted
from agents.web.saving import say_once
from stopproject.middleware import policy_framing

FOLDED_FIELDS = (
    "delegates",
    "effort",
    "temperature",
    "top_p",
    "max_output_tokens",
    "on_stop",
    *LIMIT_FIELDS,
)


@require_safe
@page(is_staff)
def list_agents(request: HttpRequest, user: User) -> HttpResponse:
    in_service = Agent.objects.of_team().filter(is_retired=False)
    context = {
        "agents": in_service.prefetch_related(Prefetch("delegates", in_service)),
        "retired": Agent.objects.of_team().filter(is_retired=True),
    }
    return render(request, "agents/list.html", context)


@page(is_staff)
def edit_agent(request: HttpRequest, user: User, pk: str = "") -> HttpResponse:
    agent = Agent.objects.overseen_by(user).find(pk) if pk else Agent()
    if not agent.is_of_team:
        return redirect("member_agent", pk)
    context = editor_context(user, agent)
    form = AgentForm(posted(request), instance=agent)
    if form.is_bound and (saved := _save(form)):
        if not pk:
            trials.end_trial_of_new(user, saved)
        say_once(request, _("%(name)s has been saved.") % {"name": saved.name})
        return redirect("edit_agent", saved.pk)
    return editor(request, "agents/edit.html", context | {"form": form})


def editor_context(user: User, agent: Agent) -> dict[str, Any]:
    """Describes the agent as it is stored, so it comes before a form has changed the instance."""
    context: dict[str, Any] = {"trial": trials.chat_of(user, agent)}
    if agent.pk:
        context |= documents_context(copy(agent)) | {"lacks_tools": lacks_tools(agent)}
    if agent.pk and user.is_staff:
        context["unpriced"] = unpriced_under_limit_of(agent)
    return context


def editor(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    form = context["form"]
    is_unfolded = any(name in form.errors for name in FOLDED_FIELDS)
    response = render(request, template, context | {"is_unfolded": is_unfolded})
    response["Content-Security-Policy"] = policy_framing("/trials/")
    return response


@require_POST
@page(is_staff)
def set_retired(
    request: HttpRequest, user: User, pk: str, is_retired: bool = False
) -> HttpResponse:
    agent = retiring.set_retired(user, pk, is_retired)
    if is_retired:
        say_once(request, _("%(name)s is retired. Its chats can still be read.") % {"name": agent})
    else:
        say_once(request, _("%(name)s is back.") % {"name": agent})
    return redirect("agents") if agent.is_of_team else redirect("member_agent", pk)


@transaction.atomic
def _save(form: AgentForm) -> Agent | None:
    """Returns None if the form has errors. A new agent's form, sent again, finds what it made."""
    if "id" in form.fields and slug_re.match(pk := form.data.get("id", "").strip()):
        take_turn(f"agent {pk}")
        made = Agent.objects.of_team().filter(pk=pk).first()
        if made and AgentForm(form.data, instance=made).repeats_what_is_stored():
            return made
    return form.save() if form.is_valid() else None


def lacks_tools(agent: Agent) -> bool:
    """Says whether the agent has tools or delegates that its model is known not to call."""
    provider = agent.effective_provider
    if not provider or not (agent.tools or agent.delegates.filter(is_retired=False).exists()):
        return False
    if provider.kind == Provider.Kind.LOCAL:
        return not current_runner().services.targets.local_model.status.can_call_tools
    return provider.facts_about(agent.model or provider.usual_model).can_call_tools is False
