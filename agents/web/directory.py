"""The page on which a person finds, and pins, any agent that they may use."""

from django.contrib.auth.models import User
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agents import db
from agents.chats import agent_list
from agents.errors import Refusal
from agents.models import Run
from agents.runs.status import statuses_of, work_in
from agents.web.access import action, page

MAX_SHOWN = 200


@require_safe
@page()
def directory(request: HttpRequest, user: User) -> HttpResponse:
    query, show = request.GET.get("q", ""), request.GET.get("show", "")
    try:
        agents = agent_list.find_agents(user, query)
    except Refusal as refusal:
        raise BadRequest(refusal.message) from None
    if show == "pinned":
        agents = agent_list.pinned_among(agents)
    elif show == "mine":
        agents = [agent for agent in agents if agent.owner_id == user.pk]
    else:
        show = ""
    context = {
        "statuses": statuses_of(agents[:MAX_SHOWN], work_in(Run.objects.joined_by(user))),
        "left_out": max(len(agents) - MAX_SHOWN, 0),
        "query": query.strip(),
        "show": show,
        "max_query_length": agent_list.MAX_QUERY_LENGTH,
    }
    return render(request, "sidebar/directory.html", context)


@action
async def set_pinned(request: HttpRequest, user: User, agent_id: str, is_pinned: bool) -> None:
    await db.write(agent_list.pin if is_pinned else agent_list.unpin, user, agent_id)
