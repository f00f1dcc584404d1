"""Writes a call as a request for a response, of which the server stores nothing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agents.llm.dialect import (
    IMAGES,
    ChatMessage,
    Dialect,
    chosen_tool,
    detail_of,
    functions_in,
    parted,
    prepared,
    with_images_after_results,
)
from agents.llm.outline import Part, parts_of

MIN_OUTPUT_TOKENS = 16
_SAME_NAMES = ("model", "temperature", "top_p", "tool_choice", "parallel_tool_calls")


def lacks(options: Mapping[str, Any]) -> set[str]:
    return {"stop", "seed", "presence_penalty", "frequency_penalty"} & options.keys()


def write_request(
    dialect: Dialect, origin: str, messages: Sequence[ChatMessage], options: Mapping[str, Any]
) -> dict[str, Any]:
    instructions, turns = parted(prepared(dialect, origin, messages, options))
    body = {name: options[name] for name in _SAME_NAMES if name in options}
    body |= {
        "input": [item for turn in with_images_after_results(turns) for item in _items_of(turn)]
    }
    body |= {"stream": True, "store": False}
    if instructions:
        body["instructions"] = instructions
    if "tools" in options:
        # Strictness is the default here, and would make every optional argument required.
        body["tools"] = [
            {"type": "function", "strict": False, **function} for function in functions_in(options)
        ]
    if name := chosen_tool(options):
        body["tool_choice"] = {"type": "function", "name": name}
    if text := _text(options):
        body["text"] = text
    if "max_tokens" in options:
        body["max_output_tokens"] = max(options["max_tokens"], MIN_OUTPUT_TOKENS)
    if dialect.asks_for_sealed_reasoning:
        body["include"] = ["reasoning.encrypted_content"]
    if dialect.caches and "cache_key" in options:
        body["prompt_cache_key"] = options["cache_key"]
    if reasoning := _reasoning(dialect, options):
        body["reasoning"] = reasoning
    return body


def _text(options: Mapping[str, Any]) -> dict[str, Any]:
    text = {"verbosity": options["verbosity"]} if "verbosity" in options else {}
    if form := options.get("response_format"):
        text["format"] = {"type": form["type"], **form.get("json_schema", {})}
    return text


def _reasoning(dialect: Dialect, options: Mapping[str, Any]) -> dict[str, str]:
    effort = options.get("effort")
    reasons = effort != "none" if effort else options.get("can_reason")
    summary = {"summary": "auto"} if reasons and dialect.asks_for_summary else {}
    return ({"effort": effort} if effort else {}) | summary


def _items_of(turn: ChatMessage) -> Iterator[dict[str, Any]]:
    if turn["role"] == "assistant":
        yield from _output_items(parts_of(turn))
    elif turn["role"] == "tool":
        result = {"call_id": turn["tool_call_id"], "output": turn["content"]}
        yield {"type": "function_call_output", **result}
    elif turn.get(IMAGES):
        urls = ({"image_url": url, "detail": "auto", **detail_of(url)} for url in turn[IMAGES])
        images = [{"type": "input_image", **url} for url in urls]
        text = [{"type": "input_text", "text": turn["content"]}] if turn["content"] else []
        yield {"role": "user", "content": text + images}
    else:
        yield {"role": "user", "content": turn["content"]}


def _output_items(parts: list[Part]) -> Iterator[dict[str, Any]]:
    """An item's id ties it to the reasoning before it, and so is sent only with that."""
    has_reasoning = False
    for kept, text, call in parts:
        its_id = {"id": kept["id"]} if has_reasoning and "id" in kept else {}
        if call:
            yield {"type": "function_call", "call_id": call["id"], **call["function"], **its_id}
        elif text:
            phase = {"phase": kept["phase"]} if "phase" in kept else {}
            said = [{"type": "output_text", "text": text, "annotations": []}]
            whole = {**its_id, "status": "completed", "content": said} if its_id else {}
            yield {"type": "message", "role": "assistant", "content": text, **phase, **whole}
        elif kept.get("type") == "reasoning":
            has_reasoning = True
            yield kept
