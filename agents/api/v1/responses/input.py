"""Reads the items of a request's `input` into its history."""

import json
from collections.abc import Sequence

from agents.api.v1.content import Content, read_content
from agents.api.v1.errors import Invalid, Unsupported
from agents.api.v1.fields import Json, field_of
from agents.api.v1.history import History
from agents.api.v1.responses.ids import ItemId, item_named_by
from agents.api.v1.tools import TOOL_SEARCH, ClientTools, function_name
from agents.gateway.thread import replies_of
from agents.llm.dialect import ChatMessage
from agents.models import Token

UNKNOWN_ID = "names nothing that this token was given. Its chat may have been deleted"


class Input:
    def __init__(self, history: History, tools: ClientTools) -> None:
        self._history, self._tools = history, tools
        self._referred_to: set[ItemId] = set()

    def read(self, items: Sequence[Json], token: Token) -> None:
        named = [item_named_by(item.get("id")) if _is_reference(item) else None for item in items]
        run_ids = {each.run_id for each in named if each}
        replies = replies_of(token, run_ids) if run_ids else {}
        for number, (item, reference) in enumerate(zip(items, named, strict=True)):
            place = f"input[{number}]"
            if reference and reference.run_id in replies:
                self._add_stored(reference, replies[reference.run_id], place)
            elif _is_reference(item):
                raise Invalid(f"{place}.id", UNKNOWN_ID, "item_not_found")
            else:
                self._add(item, place)

    def _add(self, item: Json, place: str) -> None:
        match item.get("type") or "message":
            case "message":
                content = read_content(item.get("content"), f"{place}.content")
                self._history.add_message(item.get("role"), content, place)
            case "function_call":
                self._add_call(item, field_of(item, "arguments", str, place) or "", place)
            case "custom_tool_call":
                text = field_of(item, "input", str, place) or ""
                self._add_call(item, json.dumps({"input": text}, ensure_ascii=False), place)
            case "tool_search_call":
                arguments = json.dumps(field_of(item, "arguments", dict, place) or {})
                self._add_call(item | {"name": TOOL_SEARCH}, arguments, place)
            case "function_call_output" if item.get("call_id") is None:
                self._add_unasked(item, place)
            case "function_call_output" | "custom_tool_call_output":
                self._add_result(item, read_content(item.get("output"), f"{place}.output"), place)
            case "tool_search_output":
                names = ", ".join(self._add_tools(item, place))
                self._add_result(item, Content(f"Tools found: {names or 'none'}.", []), place)
            case "additional_tools":
                self._add_tools(item, place)
            case "reasoning":
                pass  # What the provider wants back of it is kept here, and put back later.
            case _:
                raise Unsupported(f"{place}.type")

    def _add_call(self, item: Json, arguments: str, place: str) -> None:
        name = field_of(item, "name", str, place, is_needed=True)
        name = function_name(name, field_of(item, "namespace", str, place))
        self._history.add_call(_call_id(item, place), name, arguments, place)

    def _add_result(self, item: Json, content: Content, place: str) -> None:
        self._history.add_result(_call_id(item, place), content, place)

    def _add_unasked(self, item: Json, place: str) -> None:
        name = field_of(item, "name", str, place) or "unnamed"
        name = function_name(name, field_of(item, "namespace", str, place))
        output = read_content(item.get("output"), f"{place}.output")
        self._history.add_unasked_output(name, output, place)

    def _add_tools(self, item: Json, place: str) -> list[str]:
        return self._tools.add_all(field_of(item, "tools", list, place) or (), f"{place}.tools")

    def _add_stored(self, item: ItemId, reply: ChatMessage, place: str) -> None:
        """A response's text is stored as one, so its first message stands for them all."""
        if item.prefix == "rs" or (item.prefix == "msg" and item.number > 0):
            return
        # Otherwise a small request could make a prompt of gigabytes from one stored reply.
        if item in self._referred_to:
            raise Invalid(f"{place}.id", "names an item that is in the input already")
        self._referred_to.add(item)
        if item.prefix == "msg":
            self._history.add_message("assistant", Content(reply["content"] or "", []), place)
        else:
            if item.number >= len(calls := reply.get("tool_calls", ())):
                raise Invalid(f"{place}.id", UNKNOWN_ID, "item_not_found")
            call = calls[item.number]
            self._history.add_call(call["id"], **call["function"], place=place)


def _is_reference(item: Json) -> bool:
    return item.get("type") == "item_reference" or not (item.get("type") or item.get("role"))


def _call_id(item: Json, place: str) -> str:
    return str(field_of(item, "call_id", str, place, is_needed=True))
