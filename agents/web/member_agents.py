"""Where staff see, stop and retire members' own agents, and set their limits."""

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from agents.chats.staff_access import note_agent_read
from agents.forms.own_agent import MemberLimitsForm
from agents.models import Agent, MemberLimits
from agents.models.choice import model_id
from agents.own import making, overseeing
from agents.web.access import is_staff, page
from agents.web.inputs import number_in, posted
from agents.web.saving import say_once


@page(is_staff)
def list_agents(request: HttpRequest, user: User) -> HttpResponse:
    form = MemberLimitsForm(posted(request), instance=MemberLimits.load())
    if form.is_valid():
        making.set_limits(user, form.instance)
        say_once(request, _("The limits have been saved."))
        return redirect("member_agents")
    query = request.GET.get("q", "")
    found = overseeing.page_of(number_in(request.GET, "page") or 1, query)
    return render(request, "agents/of_members.html", {"page": found, "query": query, "form": form})


@require_safe
@page(is_staff)
def show_agent(request: HttpRequest, user: User, pk: str) -> HttpResponse:
    agent = Agent.objects.of_members().find(pk)
    note_agent_read(user, agent)
    context = {"agent": agent, "model": model_id(agent.provider, agent.model)}
    return render(request, "agents/of_member.html", context)
