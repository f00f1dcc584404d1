"""The requests of a coding agent, which sends its whole history again at each step."""

import json
import random
from typing import Any
from uuid import uuid4

# Codex CLI's first request has 41 kB, about half of it instructions and half tools.
INSTRUCTIONS_BYTES = 21_000
TOOL_BYTES = 1200
TOOL_COUNT = 15
TOOL = "tool_0"
ARGUMENTS = json.dumps({"command": "sed -n 1,40p agents/loop/agent.py"})

_random = random.Random(0)
_WORDS = ["".join(_random.choices("etaoinshrdlu", k=2 + n % 8)) for n in range(5000)]


def prose(size: int) -> str:
    """Returns lines of words. No two texts are alike, so that storing one cannot store another."""
    lines = (" ".join(_random.choices(_WORDS, k=10)) for _ in range(size // 50))
    return "\n".join(lines)[:size]


_INSTRUCTIONS = prose(INSTRUCTIONS_BYTES)
_PARAMETERS = {"type": "object", "properties": {"command": {"type": "string"}}}
_TOOLS = [
    {"name": f"tool_{number}", "description": prose(TOOL_BYTES), "parameters": _PARAMETERS}
    for number in range(TOOL_COUNT)
]


class ChatSession:
    wire, path = "chat", "/v1/chat/completions"

    def __init__(self, model: str) -> None:
        self.model = model
        self.history: list[dict[str, Any]] = [
            {"role": "developer", "content": _INSTRUCTIONS},
            {"role": "user", "content": f"Mend the failing test {uuid4()}"},
        ]

    def body(self) -> str:
        return json.dumps({"model": self.model, "stream": True, **self._fields()})

    def add_step(self, text: str, call_id: str, result: str) -> None:
        function = {"name": TOOL, "arguments": ARGUMENTS}
        call = {"id": call_id, "type": "function", "function": function}
        self.history += [
            {"role": "assistant", "content": text, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call_id, "content": result},
        ]

    def _fields(self) -> dict[str, Any]:
        tools = [{"type": "function", "function": tool} for tool in _TOOLS]
        return {"messages": self.history, "tools": tools, "stream_options": {"include_usage": True}}


class ResponsesSession(ChatSession):
    wire, path = "responses", "/v1/responses"

    def add_step(self, text: str, call_id: str, result: str) -> None:
        said = {"type": "output_text", "text": text}
        self.history += [
            {"type": "message", "role": "assistant", "content": [said]},
            {"type": "function_call", "call_id": call_id, "name": TOOL, "arguments": ARGUMENTS},
            {"type": "function_call_output", "call_id": call_id, "output": result},
        ]

    def _fields(self) -> dict[str, Any]:
        tools = [{"type": "function", "strict": False, **tool} for tool in _TOOLS]
        return {"input": self.history, "tools": tools, "store": False}
