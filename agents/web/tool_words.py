"""What people read of a tool when they choose it."""

from collections import Counter

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.loop.tool_catalogue import Entry
from agents.models.tool_names import mcp_name, split_tool_name
from agents.runs.tool_names import readable

MAX_PURPOSE_LENGTH = 160


def tool_title(entry: Entry) -> str:
    """Leaves out the server, under whose name the tool is listed."""
    server, tool = split_tool_name(entry.name)
    if not tool:
        return _("All tools of %(server)s") % {"server": server}
    return entry.title or readable(tool)


def tools_in_brief(names: list[str]) -> str:
    """Counts a server's single tools, as in "Search the web, git, 2 tools of files"."""
    parts = [split_tool_name(name) for name in names]
    words = [readable(tool) for server, tool in parts if not server]
    for server, count in Counter(server for server, _tool in parts if server).items():
        some = ngettext("%(count)s tool of %(server)s", "%(count)s tools of %(server)s", count)
        is_whole = mcp_name(server) in names
        words.append(server if is_whole else some % {"count": count, "server": server})
    return ", ".join(words)


def tool_purpose(entry: Entry) -> str:
    """The built-in tools' own descriptions are written for a model, and are not translated."""
    ours = {
        "web_search": _("Looks things up with the team's search service."),
        "fetch_url": _("Reads a public web page or file, given its address."),
        "search_knowledge": _("Finds passages in the agent's documents."),
        "wait": _("Pauses for up to an hour before going on."),
        "run_code": _("Runs Python or a shell script on the chat's files, with no network."),
        "list_files": _("Sees which files the chat has."),
        "read_file": _("Reads and searches the chat's files."),
        "write_file": _("Creates or replaces a text file in the chat."),
        "edit_file": _("Changes part of a text file in the chat."),
    }
    theirs = Truncator(entry.description.strip().partition("\n")[0]).chars(MAX_PURPOSE_LENGTH)
    return ours.get(entry.name, theirs) if entry.description else ""
