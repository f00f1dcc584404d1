"""Writes a call as a request for a message."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby, takewhile
from typing import Any

from agents.llm import bulk
from agents.llm.dialect import (
    CACHE_MARK,
    IMAGES,
    ChatMessage,
    Dialect,
    chosen_tool,
    forces_a_call,
    functions_in,
    parted,
    prepared,
)
from agents.llm.messages.schemas import enforceable
from agents.llm.outline import parts_of

# The API needs a limit. This one is for a model whose own is not known.
USUAL_MAX_TOKENS = 32_000
MIN_BUDGET = 1024
# For models that take a number of tokens to think in, and no effort.
_BUDGETS = {"low": 2048, "medium": 8192, "high": 16_384, "xhigh": 24_576, "max": 32_000}
_CHOICES = {"auto": {"type": "auto"}, "none": {"type": "none"}, "required": {"type": "any"}}
_THINKING = ("thinking", "redacted_thinking")


def lacks(options: Mapping[str, Any]) -> set[str]:
    thinks = options.get("effort", "none") != "none"
    while_thinking = ("temperature", "top_p") if thinks else ()
    never = ("seed", "presence_penalty", "frequency_penalty", "verbosity")
    return {*never, *while_thinking} & options.keys()


def write_request(
    dialect: Dialect, origin: str, messages: Sequence[ChatMessage], options: Mapping[str, Any]
) -> dict[str, Any]:
    instructions, turns = parted(prepared(dialect, origin, messages, options))
    longest = options.get("max_tokens") or options.get("room") or USUAL_MAX_TOKENS
    body = {name: options[name] for name in ("model", "temperature", "top_p") if name in options}
    body |= {"messages": list(_messages(turns)), "stream": True}
    body["max_tokens"] = min(longest, dialect.most_tokens or longest)
    # The second mark lets all of an agent's chats share its tools and instructions.
    mark = CACHE_MARK if dialect.caches and "cache_key" in options else {}
    if instructions:
        body["system"] = [{"type": "text", "text": instructions, **mark}]
    if stop := options.get("stop"):
        body["stop_sequences"] = [stop] if isinstance(stop, str) else stop
    body |= mark | _tools(turns, options) | _thinking(dialect, options, body)
    if form := options.get("response_format", {}).get("json_schema"):
        described = {"description": form["description"]} if "description" in form else {}
        output = {"type": "json_schema", "schema": enforceable(described | form["schema"])}
        body["output_config"] = {**body.get("output_config", {}), "format": output}
    return body


def _tools(turns: list[ChatMessage], options: Mapping[str, Any]) -> dict[str, Any]:
    if "tools" in options:
        functions, choice = functions_in(options), _tool_choice(options)
    else:  # An agent may lose its tools in mid-turn, and those that it used must still be defined.
        used = {call["function"]["name"] for turn in turns for call in turn.get("tool_calls", ())}
        functions, choice = [{"name": name} for name in sorted(used)], {"type": "none"}
    tools = list(map(_tool, functions))
    return {"tools": tools, **({"tool_choice": choice} if choice else {})} if tools else {}


def _tool(function: dict[str, Any]) -> dict[str, Any]:
    tool = {
        name: function[name] for name in ("name", "description", "strict") if function.get(name)
    }
    schema = function.get("parameters", {"type": "object"})
    return tool | {"input_schema": enforceable(schema) if "strict" in tool else schema}


def _tool_choice(options: Mapping[str, Any]) -> dict[str, Any]:
    asked, name = options.get("tool_choice"), chosen_tool(options)
    choice = {"type": "tool", "name": name} if name else _CHOICES.get(str(asked), {})
    if options.get("parallel_tool_calls") is False and asked != "none":
        return {"type": "auto", **choice, "disable_parallel_tool_use": True}
    return choice


def _thinking(dialect: Dialect, options: Mapping[str, Any], body: dict[str, Any]) -> dict[str, Any]:
    effort = options.get("effort")
    if not effort or effort == "none":
        return {"thinking": {"type": "disabled"}} if effort else {}
    effort = "low" if effort == "minimal" else effort
    if not dialect.thinks_by_budget:
        adaptive = {"type": "adaptive", "display": "summarized"}
        return {"thinking": adaptive, "output_config": {"effort": effort}}
    budget = min(_BUDGETS.get(effort, 0), body["max_tokens"] // 2)
    if budget < MIN_BUDGET or forces_a_call(options) or _began_without_thinking(body["messages"]):
        return {}
    return {"thinking": {"type": "enabled", "budget_tokens": budget}}


def _began_without_thinking(messages: list[dict[str, Any]]) -> bool:
    """Thinking by budget cannot be switched on in mid-turn, as after another model's tool call."""

    def is_of_a_round(message: dict[str, Any]) -> bool:
        return bool(message["role"] == "assistant" or message["content"][0].get("tool_use_id"))

    rounds = list(takewhile(is_of_a_round, reversed(messages)))
    return bool(rounds) and rounds[-1]["content"][0]["type"] not in _THINKING


def _messages(turns: list[ChatMessage]) -> Iterator[dict[str, Any]]:
    """The results of a round go in one message of the user's."""
    for is_assistant, alike in groupby(turns, lambda turn: turn["role"] == "assistant"):
        if content := [block for turn in alike for block in _blocks_of(turn)]:
            yield {"role": "assistant" if is_assistant else "user", "content": content}


def _blocks_of(turn: ChatMessage) -> Iterator[dict[str, Any]]:
    images = [_image_block(url) for url in turn.get(IMAGES, ())]
    if turn["role"] == "tool":
        content = (
            [{"type": "text", "text": turn["content"]}, *images] if images else turn["content"]
        )
        yield {"type": "tool_result", "tool_use_id": turn["tool_call_id"], "content": content}
        return
    yield from images
    for kept, text, call in parts_of(turn):
        if call:
            name, arguments = call["function"]["name"], _parsed(call["function"]["arguments"])
            yield {"type": "tool_use", "id": call["id"], "name": name, "input": arguments}
        elif text:
            yield {"type": "text", "text": text}
        elif kept.get("type") in _THINKING:
            yield kept


def _image_block(url: str) -> dict[str, Any]:
    if not url.startswith("data:"):
        return {"type": "image", "source": {"type": "url", "url": url}}
    head, _, data = url.partition(";base64,")
    source = {"type": "base64", "media_type": head.removeprefix("data:"), "data": data}
    return {"type": "image", "source": source}


def _parsed(arguments: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(parsed := bulk.parse_json(arguments), dict):
            return parsed
    return {}
