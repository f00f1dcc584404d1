"""Whether there is anybody in a chat to open a file that only code can read."""

from collections.abc import Iterable

from agents.models import Agent
from agents.workspace import sandboxing

RUN_CODE = "run_code"


def can_run_code(coders: Iterable[Agent]) -> bool:
    """Takes the agents that have the tool, which are looked for only if the sandbox works."""
    return bool(sandboxing.runtime()) and any(coders)
