"""What people read of a tool when they choose it."""

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from agents.loop.tool_catalogue import Entry
from agents.models.tool_names import split_tool_name
from agents.web.step_names import readable

MAX_PURPOSE_LENGTH = 160


def tool_title(entry: Entry) -> str:
    """Leaves out the server, under whose name the tool is listed."""
    server, tool = split_tool_name(entry.name)
    if not tool:
        return _("All tools of %(server)s") % {"server": server}
    return entry.title or readable(tool)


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
