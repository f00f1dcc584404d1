"""The Tools menu under the composer."""

from dataclasses import dataclass, replace
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents import db
from agents.loop import chat_tools
from agents.loop.equipment import Equipment
from agents.loop.tool_catalogue import Entry, shelves
from agents.loop.toolbox import MAX_TOOLS
from agents.models import Agent, Conversation
from agents.models.agent import usable_agent
from agents.runs.open_tools import tools_open_to
from agents.web.access import action, fragment
from agents.web.rendering import Viewer

# People turn these on most, so they come first.
_PLACES = {"web_search": -2, "fetch_url": -1}


@dataclass(frozen=True)
class Option:
    entry: Entry
    # The agent has the tool in every chat.
    is_the_agents: bool


@fragment
async def menu(request: HttpRequest, user: User, agent_id: str) -> HttpResponse:
    """Fills the menu as it opens. `chat` names a stored chat, and `on` a new one's tools."""

    def draw() -> HttpResponse:
        agent = Agent.objects.usable_by(user, with_trials=True).find(agent_id)
        held = request.GET.getlist("on")[:MAX_TOOLS]
        if chat_id := request.GET.get("chat"):
            held = Conversation.objects.joined_by(user).only("tools").find(chat_id).tools
        context = {"user": user, "agent": agent, "groups": _options(user, agent, held)}
        return render(None, "tools/chat_options.html", context)

    return await Viewer(user).render(draw)


@action
async def turn(request: HttpRequest, user: User, pk: UUID) -> None:
    name, is_on = request.POST.get("tool", ""), request.POST.get("on") == "true"
    await db.write(chat_tools.turn, user, pk, name, is_on=is_on)


async def for_new_chat(request: HttpRequest, user: User) -> list[str]:
    """Returns the tools that were turned on before a chat's first message."""
    agent_id, names = request.POST.get("new_agent"), request.POST.getlist("tools")
    if not (agent_id and names):
        return []
    return await db.read(lambda: chat_tools.checked(user, usable_agent(user, agent_id), names))


def _options(user: User, agent: Agent, held: list[str]) -> list[tuple[str, list[Option]]]:
    opened, for_maker = tools_open_to(user), chat_tools.open_to_maker(agent)
    equipment = Equipment(agent, [], opened & for_maker)

    def option(entry: Entry) -> Option:
        if not (entry.obstacle or for_maker.has_part_of(entry.name)):
            entry = replace(entry, obstacle=chat_tools.NOT_FOR_MAKER)
        asks = entry.always_asks or for_maker.always_asks(entry.name)
        is_the_agents = equipment.has(entry.name) and entry.name not in held
        return Option(replace(entry, always_asks=asks), is_the_agents and not entry.obstacle)

    groups = []
    for shelf in shelves(opened, held):
        entries = [entry for entry in shelf if entry.name not in chat_tools.FOR_AGENTS_ONLY]
        entries.sort(key=lambda entry: _PLACES.get(entry.name, 0))
        groups.append((shelf.server, [*map(option, entries)]))
    return [(server, options) for server, options in groups if options]
