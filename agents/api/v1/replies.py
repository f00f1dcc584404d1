"""Writes a run as a chat completion, whole or in chunks."""

import json
from uuid import UUID

from agents.api.v1.answers import Format
from agents.api.v1.errors import error_body as error_body
from agents.api.v1.fields import Json
from agents.api.v1.following import Outcome, Said
from agents.api.v1.requests import Completion
from agents.errors import Refusal

_DONE = b"data: [DONE]\n\n"
_FIELDS = {"reasoning": "reasoning_content", "text": "content", "refusal": "refusal"}


class Answer(Format):
    def __init__(self, run_id: UUID, asked: Completion) -> None:
        super().__init__()
        self._head = {"id": f"chatcmpl-{run_id}", "created": self.created, "model": asked.model}
        self._tells_usage = bool(asked.stream_options and asked.stream_options.include_usage)

    def whole(self, said: Said, outcome: Outcome) -> Json:
        nothing = None if outcome.calls or said.get("refusal") else ""
        message: Json = {"role": "assistant", "content": nothing, **_as_fields(said)}
        if outcome.calls:
            message["tool_calls"] = outcome.calls
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(outcome)}
        body = {"choices": [choice], "usage": _usage(outcome), "stopproject": outcome.run.to_json()}
        return {**self._head, "object": "chat.completion", **body}

    def opening(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def piece(self, new: Said) -> bytes:
        return self._chunk(_as_fields(new)) if new else b""

    def ending(self, outcome: Outcome) -> bytes:
        calls = ({"index": index, **call} for index, call in enumerate(outcome.calls))
        chunks = [self._chunk({"tool_calls": [call]}) for call in calls]
        chunks.append(self._chunk({}, _finish_reason(outcome), stopproject=outcome.run.to_json()))
        if self._tells_usage:
            chunks.append(self._chunk({}, choices=[], usage=_usage(outcome)))
        return b"".join([*chunks, _DONE])

    def failure(self, refusal: Refusal) -> bytes:
        return _data(error_body(refusal))

    def _chunk(self, delta: Json, reason: str | None = None, **more: object) -> bytes:
        choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
        return _data({**self._head, "object": "chat.completion.chunk", "choices": choices, **more})


def _as_fields(said: Said) -> Json:
    return {_FIELDS[kind]: text for kind, text in said.items() if text}


def _finish_reason(outcome: Outcome) -> str:
    """OpenAI has no word for a stop, so the run itself is sent along too."""
    if outcome.met_limit:
        return "length"
    return "tool_calls" if outcome.calls else "stop"


def _usage(outcome: Outcome) -> Json:
    usage = outcome.run.usage
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": outcome.cache_usage,
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        "source": usage.source,
    }


def _data(body: object) -> bytes:
    return f"data: {json.dumps(body)}\n\n".encode()
