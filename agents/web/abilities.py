"""What the empty chat says that its agent can do, and how it suggests to begin."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.loop.equipment import Equipment
from agents.loop.toolbox import python_tools
from agents.models import Agent, McpServer
from agents.models.agent import MAX_STARTERS
from agents.models.tool_names import split_tool_name
from agents.own.first_starters import as_offered
from agents.runs.open_tools import EVERY_TOOL, tools_open_to
from agents.runs.own_rules import delegates_for
from agents.runs.tool_names import of_server, readable, readable_server

MAX_ABILITIES = 8
MAX_NAMED = 3


class Ability(NamedTuple):
    words: str
    # The starter is a message that would put the ability to use.
    starter: str = ""


def welcome_context(agent: Agent, user: User, *, lacks_tools: bool) -> dict[str, Any]:
    abilities = [] if lacks_tools else list(dict.fromkeys(_abilities(agent, user)))
    fitting = dict.fromkeys(each.starter for each in abilities if each.starter)
    general = [
        _("What can you help me with?"),
        _("Help me write a short, friendly email."),
        _("Explain something to me in plain words."),
        _("Help me think through a decision."),
    ]
    return {
        "abilities": [each.words for each in abilities[:MAX_ABILITIES]],
        "more_abilities": max(len(abilities) - MAX_ABILITIES, 0),
        "starters": [*map(as_offered, agent.starters)] or [*fitting, *general][:MAX_STARTERS],
    }


def _abilities(agent: Agent, user: User) -> Iterator[Ability]:
    opened = tools_open_to(user) & tools_open_to(agent.owner) if agent.owner else EVERY_TOOL
    equipment = Equipment(agent, [], opened)
    of_servers = defaultdict(list)
    for name in equipment.names:
        server_id, tool_name = split_tool_name(name)
        if server_id:
            of_servers[server_id].append(tool_name)
        elif (tool := python_tools().get(name)) and tool.is_available():
            yield from _of_tool(agent, name, tool.title)
    for server in McpServer.objects.filter(pk__in=of_servers):
        yield from _of_server(server, of_servers[server.pk])
    delegates = [each.name for each in delegates_for(agent, user).values()]
    if len(delegates) > MAX_NAMED:
        yield Ability(_("Asks %(count)s other agents") % {"count": len(delegates)})
    elif delegates:
        yield Ability(_("Asks %(names)s") % {"names": get_text_list(delegates, _("and"))})


def _of_tool(agent: Agent, name: str, title: str) -> Iterator[Ability]:
    if title:
        yield Ability(readable(name, title))
        return
    match name:
        case "web_search":
            yield Ability(_("Searches the web"), _("Find the latest news on this subject:"))
        case "fetch_url":
            yield Ability(_("Reads web pages"), _("Sum up the web page at this address:"))
        case "search_knowledge":
            if count := (agent.trial_of or agent).documents.filter(passage_count__gt=0).count():
                words = ngettext(
                    "Searches %(count)s document", "Searches %(count)s documents", count
                )
                yield Ability(words % {"count": count}, _("Look this up in your documents:"))
        case "run_code":
            yield Ability(
                _("Runs code"), _("Analyse the spreadsheet that I attach, and draw a chart.")
            )
        case "list_files" | "read_file":
            yield Ability(_("Reads files"), _("Sum up the file that I attach."))
        case "write_file" | "edit_file":
            yield Ability(_("Writes files"), _("Draft a one-page plan, and save it as a file."))
        case "wait":
            pass  # Nobody picks an agent for that.
        case _:
            yield Ability(readable(name, title))


def _of_server(server: McpServer, chosen: list[str]) -> Iterator[Ability]:
    """A few single tools are named, since the server's name alone would promise more."""
    values = {"name": readable_server(server.pk)}
    starter = _("What can you do in %(name)s?") % values
    if "" in chosen or len(chosen) > MAX_NAMED or not server.listed_tools:
        yield Ability(_("Works with %(name)s") % values, starter)
        return
    for tool in server.listed_tools:
        if tool["name"] in chosen:
            yield Ability(of_server(server.pk, tool["title"] or tool["name"]), starter)
