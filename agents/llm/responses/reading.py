"""Reads the stream of a response as events."""

import json
from collections.abc import Iterator
from typing import Any

from agents.llm.events import Event, Landmark, Reasoning, ToolCallPiece, storable
from agents.llm.reader import StreamReader, checked
from agents.llm.refusals import refusal
from agents.llm.tool_calls import MAX_CALLS
from agents.llm.usage import usage_in
from agents.wording import Wording

_SEALED_FIELDS = ("type", "id", "summary", "encrypted_content")


class ResponseReader(StreamReader):
    unreadable = Wording("The model's server sent something that is not of the Responses API.")

    def __init__(self, *, thinks_untagged: bool = False) -> None:
        super().__init__(thinks_untagged=thinks_untagged)
        # Each tool call's number, by its item's id, and the calls whose arguments have begun.
        self._calls: dict[str, int] = {}
        self._argued: set[int] = set()
        self._has_text = self._has_thought = self._has_items = False

    def _events_in(self, chunk: Any, data: str) -> Iterator[Event]:
        match chunk.get("type", "").removeprefix("response."):
            case "output_text.delta":
                self._has_text = True
                yield from self._said(chunk["delta"])
            case "refusal.delta":
                self._has_text = True
                yield from self._declined(chunk["delta"])
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                self._has_thought = True
                yield from self._thought(chunk["delta"])
            case "reasoning_summary_part.added" if self._has_thought:
                yield Reasoning("\n\n")
            case "function_call_arguments.delta":
                index = self._calls.get(chunk.get("item_id"), len(self._calls) - 1)
                yield from self._arguments(index, chunk["delta"])
            case "output_item.added":
                self.is_working_unseen = chunk["item"]["type"] != "message"
                yield from self._begin_call(chunk["item"])
            case "output_item.done":
                self.is_working_unseen = True  # Reasoning may follow, and be announced late.
                yield from self._end_item(chunk["item"])
            case "completed" | "incomplete" | "failed":
                yield from self._end(chunk["response"])
            case "" if "output" in chunk:  # From a server that cannot stream.
                yield from self._end(chunk)
            case "error" | "" if chunk.keys() & {"error", "message", "detail"}:
                raise refusal(None, data)

    def _begin_call(self, item: dict[str, Any]) -> Iterator[Event]:
        if item["type"] == "function_call" and _key(item) not in self._calls:
            index = self._calls[_key(item)] = min(len(self._calls), MAX_CALLS)
            yield ToolCallPiece(index, storable(item["call_id"]), storable(item["name"]), "")

    def _arguments(self, index: int, piece: str) -> Iterator[Event]:
        if piece:
            self._argued.add(index)
            yield ToolCallPiece(index, "", "", storable(piece))

    def _end_item(self, item: dict[str, Any]) -> Iterator[Event]:
        """Some servers send an item only whole."""
        self._has_items = True
        kept = checked({name: item[name] for name in ("id", "phase") if item.get(name)})
        if item["type"] == "function_call":
            yield from self._begin_call(item)
            if (index := self._calls[_key(item)]) not in self._argued:
                yield from self._arguments(index, item.get("arguments", ""))
            yield Landmark("call", kept)
        elif item["type"] == "message":
            text = "".join(p.get("text") or p.get("refusal") or "" for p in item["content"])
            yield from self._said("" if self._has_text else text)
            yield Landmark("text", kept, len(text))
        elif item["type"] == "reasoning":
            parts = item.get("summary") or item.get("content") or ()
            thought = "\n\n".join(part["text"] for part in parts)
            yield from self._thought("" if self._has_thought else thought)
            # Without its sealed content an item is a reference to what the server did not store.
            if item.get("encrypted_content"):
                sealed = {name: item[name] for name in _SEALED_FIELDS if item.get(name)}
                yield Landmark("reasoning", checked({"summary": [], **sealed}))

    def _end(self, response: dict[str, Any]) -> Iterator[Event]:
        for item in () if self._has_items else response.get("output") or ():
            yield from self._end_item(item)
        yield from usage_in(response.get("usage") or {})
        if response.get("error"):
            raise refusal(None, json.dumps(response["error"]))
        status = response.get("status") or "completed"
        why = (response.get("incomplete_details") or {}).get("reason")
        usual = {"completed": "tool_calls" if self._calls else "stop", "incomplete": "length"}
        yield from self._finish(why if why == "content_filter" else usual.get(status, status))
        self.is_done = True


def _key(item: dict[str, Any]) -> str:
    return str(item.get("id") or item["call_id"])
