"""The items of a response's `output`, and the events in which each is streamed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

from agents.api.v1.fields import Json
from agents.api.v1.following import Kind
from agents.api.v1.responses.ids import ItemId
from agents.api.v1.tools import TOOL_SEARCH, ClientTools
from agents.runs.history import parse_arguments

# An event's name after `response.`, and its fields.
Event = tuple[str, Json]


@dataclass(frozen=True)
class _Shape:
    """How an item holds one kind of text."""

    prefix: str
    item: Json
    # The item's list of parts, a part without its text, and the field for that.
    parts: str
    part: Json
    text: str
    # The names of the events about the part and about its text, and what the latter also hold.
    part_event: str
    text_event: str
    more: Json = field(default_factory=dict)


_STREAMED_INPUTS = {
    "function_call": ("function_call_arguments", "arguments"),
    "custom_tool_call": ("custom_tool_call_input", "input"),
}
_MESSAGE = {"type": "message", "role": "assistant"}
_SHAPES: dict[Kind, _Shape] = {
    "reasoning": _Shape(
        "rs",
        {"type": "reasoning"},
        "summary",
        {"type": "summary_text"},
        "text",
        "reasoning_summary_part",
        "reasoning_summary_text",
    ),
    "text": _Shape(
        "msg",
        _MESSAGE,
        "content",
        {"type": "output_text", "annotations": [], "logprobs": []},
        "text",
        "content_part",
        "output_text",
        {"logprobs": []},
    ),
    "refusal": _Shape(
        "msg", _MESSAGE, "content", {"type": "refusal"}, "refusal", "content_part", "refusal"
    ),
}


class Output:
    """Each method adds to the items, and yields the events that tell of it."""

    def __init__(self, run_id: UUID, tools: ClientTools) -> None:
        self.items: list[Json] = []
        self._run_id, self._tools = run_id, tools
        self._counts = {"rs": 0, "msg": 0}
        # Of the item that is being written.
        self._shape: _Shape | None = None
        self._id = ""
        self._pieces: list[str] = []

    def write(self, kind: Kind, piece: str) -> Iterator[Event]:
        if (shape := _SHAPES[kind]) is not self._shape:
            yield from self.close("completed")
            yield from self._open(shape)
        self._pieces.append(piece)
        yield f"{shape.text_event}.delta", {**self._place(shape), "delta": piece, **shape.more}

    def close(self, status: str) -> Iterator[Event]:
        if not (shape := self._shape):
            return
        text = {shape.text: "".join(self._pieces)}
        self._shape, self._pieces, part = None, [], shape.part | text
        yield f"{shape.text_event}.done", {**self._place(shape), **text, **shape.more}
        yield f"{shape.part_event}.done", {**self._place(shape), "part": part}
        yield self._done({"id": self._id, **shape.item, "status": status, shape.parts: [part]})

    def hand_over(self, calls: list[Json]) -> Iterator[Event]:
        for number, call in enumerate(calls):
            item = self._call_item(number, call) | {"call_id": call["id"]}
            if streamed := _STREAMED_INPUTS.get(item["type"]):
                event, name = streamed
                place = {"item_id": item["id"], "output_index": len(self.items)}
                yield self._added(item | {name: ""})
                yield f"{event}.delta", {**place, "delta": item[name]}
                yield f"{event}.done", {**place, name: item[name]}
            else:
                yield self._added(item)
            yield self._done(item)

    def _open(self, shape: _Shape) -> Iterator[Event]:
        self._shape = shape
        self._id = str(ItemId(shape.prefix, self._run_id, self._counts[shape.prefix]))
        self._counts[shape.prefix] += 1
        yield self._added({"id": self._id, **shape.item, "status": "in_progress", shape.parts: []})
        part = shape.part | {shape.text: ""}
        yield f"{shape.part_event}.added", {**self._place(shape), "part": part}

    def _call_item(self, number: int, call: Json) -> Json:
        tool, arguments = (
            self._tools.declared_as(call["function"]["name"]),
            call["function"]["arguments"],
        )
        named = {"name": tool.name, **({"namespace": tool.namespace} if tool.namespace else {})}
        item: Json
        if tool.kind == "custom":
            prefix, item = "ctc", {"type": "custom_tool_call", **named, "input": _input(arguments)}
        elif tool.kind == TOOL_SEARCH:
            searched = {"execution": "client", "arguments": _parsed(arguments)}
            prefix, item = "tsc", {"type": "tool_search_call", **searched}
        else:
            prefix, item = "fc", {"type": "function_call", **named, "arguments": arguments}
        status = {} if tool.kind == "custom" else {"status": "completed"}
        return {"id": str(ItemId(prefix, self._run_id, number)), **item, **status}

    def _place(self, shape: _Shape) -> Json:
        return {"item_id": self._id, "output_index": len(self.items), f"{shape.parts}_index": 0}

    def _added(self, item: Json) -> Event:
        begun = item | {"status": "in_progress"} if "status" in item else item
        return "output_item.added", {"output_index": len(self.items), "item": begun}

    def _done(self, item: Json) -> Event:
        self.items.append(item)
        return "output_item.done", {"output_index": len(self.items) - 1, "item": item}


def _input(arguments: str) -> str:
    """A model that did not write the one text is taken at its word, for the tool to refuse."""
    text = _parsed(arguments).get("input")
    return text if isinstance(text, str) else arguments


def _parsed(arguments: str) -> Json:
    with suppress(ValueError):
        return parse_arguments(arguments)
    return {}
