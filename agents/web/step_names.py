"""What people see a step called."""

from collections import Counter
from collections.abc import Iterable

from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from agents.models import Step
from agents.runs.history import parse_arguments
from agents.runs.tool_names import Tenses, built_in, on_file
from agents.runs.tool_names import readable as readable

MAX_NAMED_LENGTH = 200


def step_name(step: Step) -> str:
    if step.delegate_id and step.delegate:
        return step.delegate.name
    if tenses := _tenses(step):
        # Only a call that is done is put in the past, so that none claims what it did not do.
        forms: dict[str, str] = {Step.State.RUNNING: tenses.running, Step.State.DONE: tenses.done}
        return forms.get(step.state, tenses.asked)
    if step.is_tool:
        return readable(step.name, step.title)
    if step.is_for_summary:
        return _("Summary")
    return _("Title") if step.is_for_title else _("Model call")


def asking(step: Step) -> str:
    """Says what the agent wants approved, for the tools that have words of their own."""
    requests = {
        "run_code": _("%(name)s asks to run code"),
        "web_search": _("%(name)s asks to search the web"),
        "fetch_url": _("%(name)s asks to read a web page"),
        "read_file": _("%(name)s asks to read %(path)s"),
        "write_file": _("%(name)s asks to write %(path)s"),
        "edit_file": _("%(name)s asks to edit %(path)s"),
    }
    request = requests.get(step.name, "") if _tenses(step) else ""
    return request % {"name": step.agent.name, "path": path_of(step)}


def path_of(step: Step) -> str:
    """Returns the file that a file tool was asked to work on, if its name can stand in a phrase."""
    if step.title or step.is_clients or step.name not in {"read_file", "write_file", "edit_file"}:
        return ""
    try:
        path = parse_arguments(step.arguments).get("path")
    except ValueError:
        return ""
    return path if isinstance(path, str) and len(path) <= MAX_NAMED_LENGTH else ""


def _tenses(step: Step) -> Tenses | None:
    if step.title or step.is_clients or not step.is_tool:
        return None
    return on_file(step.name, path) if (path := path_of(step)) else built_in(step.name)


def _stopped_name(step: Step) -> str:
    tenses = _tenses(step)
    return tenses.stopped if tenses and step.acted else step_name(step)


def names(steps: Iterable[Step]) -> str:
    """Names the steps in a phrase, such as "Writer and Send email (2 calls)"."""
    return _listed(map(step_name, steps))


def stopped_names(steps: Iterable[Step]) -> str:
    """Gives the phrase that follows "Stopped", such as "Writer and searching the web"."""
    return _listed(map(_stopped_name, steps))


def _listed(called: Iterable[str]) -> str:
    counted: list[str] = [
        _("%(name)s (%(count)s calls)") % {"name": name, "count": count} if count > 1 else name
        for name, count in Counter(called).items()
    ]
    return str(get_text_list(counted, _("and")))
