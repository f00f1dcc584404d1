"""Reads chat completion chunks, in every shape that servers send them, as events."""

import json
from collections.abc import Iterator
from typing import Any

from agents.llm.events import Event, ReasoningDetail, Text, ToolCallPiece, storable
from agents.llm.prompt_progress import percent_read_in
from agents.llm.reader import StreamReader, checked
from agents.llm.refusals import refusal
from agents.llm.usage import usage_in
from agents.wording import Wording

_NEEDS_CARE = {
    *("usage", "x_groq", "error", "finish_reason", "tool_calls"),
    *("reasoning", "reasoning_content", "reasoning_details"),
}


class ChunkReader(StreamReader):
    unreadable = Wording("The model's server sent something that is not a chat completion.")

    def _events_in(self, chunk: Any, data: str) -> Iterator[Event]:
        if text := self._plain_text_in(chunk):
            yield Text(text)
            return
        chunk = chunk[0] if isinstance(chunk, list) else chunk  # Gemini wraps an error so.
        if (percent := percent_read_in(chunk.get("prompt_progress"))) is not None:
            self.percent_read = max(percent, self.percent_read or 0)
        choice = (chunk.get("choices") or [{}])[0]
        yield from self._events_in_delta(choice.get("delta") or choice.get("message") or {})
        groq = chunk.get("x_groq") or {}
        yield from usage_in(chunk.get("usage") or groq.get("usage") or {})
        if chunk.get("error") or choice.get("error") or groq.get("error"):
            raise refusal(None, json.dumps(chunk.get("error") or choice.get("error") or groq))
        if "choices" not in chunk and (chunk.get("message") or chunk.get("detail")):
            raise refusal(None, data)
        if reason := choice.get("finish_reason"):
            yield from self._finish(reason)

    def _plain_text_in(self, chunk: Any) -> str | None:
        """Nearly every chunk is a piece of the answer and nothing else, and needs no more care."""
        match chunk:
            case {"choices": [{"delta": {"content": str(text)} as delta} as choice]}:
                is_plain = _NEEDS_CARE.isdisjoint(
                    [k for d in (chunk, choice, delta) for k in d if d[k]]
                )
                if is_plain and self._tags.is_in_answer and not self._text.half:
                    return text if storable(text) == text else None
        return None

    def _events_in_delta(self, delta: dict[str, Any]) -> Iterator[Event]:
        yield from self._thought(delta.get("reasoning_content") or delta.get("reasoning"))
        yield from (
            ReasoningDetail(checked(dict(detail)))
            for detail in delta.get("reasoning_details") or ()
        )
        for part in _parts_of(delta.get("content")):
            for thought in _parts_of(part.get("thinking")):
                yield from self._thought(thought.get("text"))
            yield from self._said(part.get("text"))
        yield from self._declined(None if delta.get("content") else delta.get("refusal"))
        yield from map(_tool_call_piece, delta.get("tool_calls") or ())


def _parts_of(content: Any) -> list[dict[str, Any]]:
    return [{"text": content}] if isinstance(content, str) else list(content or ())


def _tool_call_piece(call: dict[str, Any]) -> ToolCallPiece:
    function, index = call.get("function") or {}, call.get("index")
    arguments = function.get("arguments") or ""
    return ToolCallPiece(
        None if index is None else int(index),
        storable(call.get("id") or ""),
        storable(function.get("name") or ""),
        storable(arguments if isinstance(arguments, str) else json.dumps(arguments)),
        checked(call.get("extra_content")),
    )
