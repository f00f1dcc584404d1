"""What people see a tool called. The model and the API keep its real name."""

import re
from typing import NamedTuple

from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

MAX_TITLE_LENGTH = 80


class Tenses(NamedTuple):
    asked: str
    running: str
    done: str
    # It follows "Stopped".
    stopped: str


def readable(tool_name: str, title: str = "") -> str:
    """`web_search` is "Search the web", and `git__git_commit` is "Git: commit"."""
    server, separator, name = tool_name.partition("__")
    if separator and server and name:
        return of_server(server, title or name)
    if title:
        return _shortened(title)
    if tenses := built_in(tool_name):
        return tenses.asked
    on_files = {
        "read_file": _("Read file"),
        "write_file": _("Write file"),
        "edit_file": _("Edit file"),
    }
    return on_files.get(tool_name) or capfirst(_in_words(tool_name)) or tool_name


def at_work(tool_name: str, title: str = "") -> str:
    tenses = None if title else built_in(tool_name)
    return tenses.running if tenses else readable(tool_name, title)


def of_server(server: str, title: str) -> str:
    """Names an MCP tool by its title or else its name, without saying its server twice."""
    label, words = readable_server(server), _in_words(title) or title
    if words.lower().startswith(f"{label.lower()} "):
        words = words[len(label) + 1 :]
    return _("%(server)s: %(tool)s") % {"server": label, "tool": _shortened(words)}


def readable_server(server: str) -> str:
    return capfirst(re.sub(r"[_-]+", " ", server).strip()) or server


def built_in(tool_name: str) -> Tenses | None:
    # A reader of files takes a longer name when a team's tool has its own.
    match tool_name.replace("_attached", ""):
        case "web_search":
            stopped = pgettext("after “Stopped”", "searching the web")
            forms = _("Search the web"), _("Searching the web"), _("Searched the web")
        case "fetch_url":
            stopped = pgettext("after “Stopped”", "reading a web page")
            done = pgettext("past tense", "Read a web page")
            forms = _("Read a web page"), _("Reading a web page"), done
        case "search_knowledge":
            stopped = pgettext("after “Stopped”", "searching documents")
            forms = _("Search documents"), _("Searching documents"), _("Searched documents")
        case "search_files":
            stopped = pgettext("after “Stopped”", "searching the files")
            forms = _("Search the files"), _("Searching the files"), _("Searched the files")
        case "list_files":
            stopped = pgettext("after “Stopped”", "listing the files")
            forms = _("List the files"), _("Listing the files"), _("Listed the files")
        case "run_code":
            stopped = pgettext("after “Stopped”", "running code")
            forms = _("Run code"), _("Running code"), _("Ran code")
        case "wait":
            stopped = pgettext("after “Stopped”", "waiting")
            forms = pgettext("a tool", "Wait"), pgettext("a tool", "Waiting"), _("Waited")
        case _:
            return None
    return Tenses(*forms, stopped)


def on_file(tool_name: str, path: str) -> Tenses:
    """The tool is `read_file`, `write_file` or `edit_file`."""
    if tool_name == "read_file":
        stopped = pgettext("after “Stopped”", "reading %(path)s")
        forms = _("Read %(path)s"), _("Reading %(path)s"), pgettext("past tense", "Read %(path)s")
    elif tool_name == "write_file":
        stopped = pgettext("after “Stopped”", "writing %(path)s")
        forms = _("Write %(path)s"), _("Writing %(path)s"), _("Wrote %(path)s")
    else:
        stopped = pgettext("after “Stopped”", "editing %(path)s")
        forms = _("Edit %(path)s"), _("Editing %(path)s"), _("Edited %(path)s")
    return Tenses(*(form % {"path": path} for form in (*forms, stopped)))


def _in_words(name: str) -> str:
    """Turns an identifier or a title into a phrase, which keeps acronyms and names as they are."""
    words = name.split()
    if len(words) == 1:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]+", " ", name).split()
    elif any(word.islower() for word in words):
        return " ".join([_lowered(words[0]), *words[1:]])
    return " ".join(map(_lowered, words))


def _lowered(word: str) -> str:
    return word.lower() if word.istitle() else word


def _shortened(title: str) -> str:
    return Truncator(" ".join(title.split())).chars(MAX_TITLE_LENGTH)
