"""What people see a step called."""

import re
from collections import Counter
from collections.abc import Iterable

from django.utils.text import capfirst, get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from agents.models import Step
from agents.runs.history import parse_arguments

MAX_NAMED_LENGTH = 200


def step_name(step: Step) -> str:
    if step.delegate_id and step.delegate:
        return step.delegate.name
    if step.is_tool:
        return _work_on_files(step) or readable(step.name)
    if step.is_for_summary:
        return _("Summary")
    return _("Title") if step.is_for_title else _("Model call")


def asking(step: Step) -> str:
    """Says what the agent wants approved, for the tools that have words of their own."""
    values = {"name": step.agent.name, "path": path_of(step)}
    if step.name == "run_code":
        return _("%(name)s asks to run code") % values
    requests = {
        "read_file": _("%(name)s asks to read %(path)s"),
        "write_file": _("%(name)s asks to write %(path)s"),
        "edit_file": _("%(name)s asks to edit %(path)s"),
    }
    return requests[step.name] % values if values["path"] else ""


def path_of(step: Step) -> str:
    """Returns the file that a file tool was asked to work on, if its name can stand in a phrase."""
    if step.name not in {"read_file", "write_file", "edit_file"}:
        return ""
    try:
        path = parse_arguments(step.arguments).get("path")
    except ValueError:
        return ""
    return path if isinstance(path, str) and len(path) <= MAX_NAMED_LENGTH else ""


def _work_on_files(step: Step) -> str:
    """Only a call that is done is put in the past, so that none claims what it did not do."""
    path = path_of(step)
    match step.name:
        case "list_files":
            forms = _("List the files"), _("Listing the files"), _("Listed the files")
        case "read_file" if path:
            done = pgettext("past tense", "Read %(path)s")
            forms = _("Read %(path)s"), _("Reading %(path)s"), done
        case "write_file" if path:
            forms = _("Write %(path)s"), _("Writing %(path)s"), _("Wrote %(path)s")
        case "edit_file" if path:
            forms = _("Edit %(path)s"), _("Editing %(path)s"), _("Edited %(path)s")
        case _:
            return ""
    asked, running, done = forms
    by_state: dict[str, str] = {Step.State.RUNNING: running, Step.State.DONE: done}
    return by_state.get(step.state, asked) % {"path": path}


def readable(tool_name: str) -> str:
    """`git__git_commit` is "Git commit", and `files__writeFile` is "Write file (files)"."""
    server, _separator, name = tool_name.rpartition("__")
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]+", " ", name).lower().split()
    is_named = not server or server.lower() in words
    return f"{capfirst(' '.join(words) or name)}{'' if is_named else f' ({server})'}"


def names(steps: Iterable[Step]) -> str:
    """As a phrase, such as "Writer and Send email (2 calls)"."""
    counted: list[str] = [
        _("%(name)s (%(count)s calls)") % {"name": name, "count": count} if count > 1 else name
        for name, count in Counter(map(step_name, steps)).items()
    ]
    return str(get_text_list(counted, _("and")))
