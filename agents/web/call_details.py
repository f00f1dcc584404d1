"""What the page shows inside a tool call: its code, and what it printed."""

from agents.documents.fences import fenced
from agents.models import Step
from agents.runs.history import parse_arguments
from agents.tools.terminal import as_shown

_HIGHLIGHTED_AS = {"python": "python", "shell": "sh"}
# A result that holds this much of the output's end is taken to repeat it.
_TELLING_LENGTH = 200


def code_block(step: Step) -> str:
    """Returns the code as fenced Markdown, if that says all that the call's arguments do."""
    if step.name != "run_code":
        return ""
    try:
        arguments = parse_arguments(step.arguments)
    except ValueError:
        return ""
    match arguments:
        case {"language": str(language), "code": str(code), **others} if (
            language in _HIGHLIGHTED_AS and not others
        ):
            return fenced(code.removesuffix("\n"), _HIGHLIGHTED_AS[language])
    return ""


def printed(step: Step) -> str:
    """Returns the call's output, unless its result says the same."""
    output = as_shown(step.output)
    has_own_result = step.state in {Step.State.DONE, Step.State.FAILED}
    is_repeated = has_own_result and output.strip()[-_TELLING_LENGTH:] in as_shown(step.result)
    return "" if is_repeated else output
