"""What a client asks for, whichever route it came by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from agents.llm.dialect import ChatMessage


@dataclass(frozen=True)
class ClientRequest:
    # An agent's id, or an offered model's PROVIDER/MODEL.
    model: str
    # The whole history, in the format of llm/dialect.py, with the client's ids. One system message
    # may come first, and each call has its result. Neighbouring user messages are not yet joined.
    messages: Sequence[ChatMessage]
    # Named as in chat completions: the sampling, `tools`, `tool_choice`, `parallel_tool_calls`,
    # `response_format` and `verbosity`.
    options: Mapping[str, Any] = field(default_factory=dict)
    # Empty leaves it to the agent.
    effort: str = ""
    # Unlike a system message, these do not pass to a request that names this one as earlier.
    instructions: str = ""
    # The run that the client says it goes on from. `messages` then begins with that run's thread.
    earlier_run_id: UUID | None = None
    # The client's own name for the person's question, if it gives one to all that it does for it.
    loop_name: str = ""
