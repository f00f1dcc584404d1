"""What a client is given of a run: its text, and the calls that the client is to make."""

import re
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from agents.models import Step

# A client may put something of its own before or after an id.
_MINTED = re.compile(r"call_?([0-9a-f]{32})([0-9a-f]{3})")


def handed_id(run_id: UUID, position: int) -> str:
    """Names a call for the client. It has 40 characters, which is the most that OpenAI takes."""
    return f"call_{run_id.hex}{position:03x}"


def step_named_by(call_id: str) -> tuple[UUID, int] | None:
    """Returns the run and the position of the call, if its id is one of ours."""
    found = _MINTED.search(call_id)
    return (UUID(found[1]), int(found[2], 16)) if found else None


def handed_calls(steps: Iterable[Step]) -> list[dict[str, Any]]:
    """Returns the calls for the client, as `tool_calls`. Only a run that is done hands any over."""
    return [
        {
            "id": handed_id(step.run_id, step.position),
            "type": "function",
            "function": {"name": step.name, "arguments": step.arguments.strip() or "{}"},
        }
        for step in steps
        if step.is_clients
    ]


def whole_text(texts: Iterable[str | None]) -> str:
    """Joins what the agent wrote in each of its rounds."""
    return "\n\n".join(filter(None, texts))
