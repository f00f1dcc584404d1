"""Fits a prompt to a context window, and tells the model what it has lost by that."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from agents.llm.bulk import json_pieces
from agents.llm.dialect import GO_ON, IMAGES, NOTE_OPENING, REPLAY, ChatMessage
from agents.llm.overflows import sizes_in as sizes_in

# A role of our own, before the first question: what stands in for the messages before that.
SUMMARY = "summary"

BYTES_PER_TOKEN = 4
TOKENS_PER_IMAGE = 1000
MAX_RESERVE_TOKENS = 4096
# No text is cut to fewer characters than this.
SHORTEST_CUT = 400
# Long tool results must leave this share of the room to earlier turns.
EARLIER_SHARE = 0.25

TURNS_LEFT_OUT = "[Earlier messages were left out, to fit your context window.]"
ROUNDS_LEFT_OUT = "[Your first tool calls for this were left out, to fit your context window.]"
CUT = "[{count:,} characters were cut here, to fit your context window.]"


@dataclass(frozen=True)
class Fit:
    messages: list[ChatMessage]
    tokens: int
    turns_left_out: int = 0
    rounds_left_out: int = 0
    messages_cut: int = 0


def estimate_tokens(parts: Iterable[dict[str, Any]]) -> int:
    """Of messages or tool definitions. Offline, since asking a tokenizer would delay Stop."""
    parts = list(parts)
    values = [[v for name, v in part.items() if name not in {REPLAY, IMAGES}] for part in parts]
    for_images = sum(len(part.get(IMAGES, ())) for part in parts) * TOKENS_PER_IMAGE
    size = sum(map(len, json_pieces(values))) if values else 0
    return math.ceil(size / BYTES_PER_TOKEN) + for_images


def reply_room(context_tokens: int | None) -> int:
    """The tokens that are kept free for a reply whose length nobody has set."""
    return min(context_tokens // 4, MAX_RESERVE_TOKENS) if context_tokens else MAX_RESERVE_TOKENS


def prompt_budget(context_tokens: int | None, max_output_tokens: int | None) -> float:
    if not context_tokens:
        return math.inf
    reserve = max_output_tokens or reply_room(context_tokens)
    return context_tokens - min(reserve, context_tokens // 2)


def fit(messages: Sequence[ChatMessage], budget: float) -> Fit:
    """Leaves out the oldest whole turns, and cuts the current one if it is still too long.

    The instructions stay whole, and a summary stays.
    """
    starts = [index for index, message in enumerate(messages) if message["role"] == "user"]
    if len(starts) > 1 and messages[-1]["content"] == GO_ON:  # Which begins no turn.
        starts.pop()
    starts[1:] = [index for index in starts[1:] if not _is_note(messages[index])]
    instructions = [message for message in messages[: starts[0]] if message["role"] != SUMMARY]
    summary = [message for message in messages[: starts[0]] if message["role"] == SUMMARY]
    if budget == math.inf:
        whole = [*instructions, *_opened_with(summary, messages[starts[0] :])]
        return Fit(whole, estimate_tokens(whole))
    turn, fixed = [*summary, *messages[starts[-1] :]], estimate_tokens(instructions)
    room, for_turn = budget - fixed, estimate_tokens(turn)
    must_share = for_turn > room or any(message["role"] == "tool" for message in turn)
    spare = max(room - for_turn, room * EARLIER_SHARE if must_share else 0)
    left_out, for_earlier = len(starts) - 1, 0
    while left_out:
        more = estimate_tokens(messages[starts[left_out - 1] : starts[left_out]])
        if for_earlier + more > spare:
            break
        for_earlier, left_out = for_earlier + more, left_out - 1
    notice = [{"role": SUMMARY, "content": TURNS_LEFT_OUT}] if left_out else []
    current = Fit(turn, for_turn)
    if for_earlier + for_turn > room:
        current = _fit_turn(turn, room - for_earlier)
    summary, turn = current.messages[: len(summary)], current.messages[len(summary) :]
    said = [*messages[starts[left_out] : starts[-1]], *turn]
    return Fit(
        [*instructions, *_opened_with([*summary, *notice], said)],
        fixed + estimate_tokens(notice) + for_earlier + current.tokens,
        left_out,
        current.rounds_left_out,
        current.messages_cut,
    )


def cut_to(messages: Sequence[ChatMessage], room: float) -> Fit:
    """Cuts the longest texts to one length, so that short ones stay whole."""
    length = max(int(room * BYTES_PER_TOKEN), SHORTEST_CUT)
    while True:
        cut = [_cut_message(message, length) for message in messages]
        if (tokens := estimate_tokens(cut)) <= room or length == SHORTEST_CUT:
            count = sum(after != before for after, before in zip(cut, messages, strict=True))
            return Fit(cut, tokens, messages_cut=count)
        length = max(int(length * min(room / tokens, 0.9)), SHORTEST_CUT)


def _fit_turn(turn: list[ChatMessage], room: float) -> Fit:
    """Leaves out its oldest rounds only if cutting cannot make room for them."""
    starts = [index for index, message in enumerate(turn) if "tool_calls" in message]
    shortest = [_cut_message(message, SHORTEST_CUT) for message in turn]
    excess, left_out = estimate_tokens(shortest) - room, 0
    if excess > 0:
        excess += room / 2  # Or every result, the newest too, would be a stub.
    for start, end in pairwise(starts):
        if excess > 0:
            excess, left_out = excess - estimate_tokens(shortest[start:end]), left_out + 1
    if left_out:
        *summary, question = turn[: starts[0]]
        notes = (each["content"] for each in turn[starts[0] : starts[left_out]] if _is_note(each))
        question = question | {
            "content": "\n\n".join([question["content"], ROUNDS_LEFT_OUT, *notes])
        }
        turn = [*summary, question, *turn[starts[left_out] :]]
    cut = cut_to(turn, room)
    return Fit(cut.messages, cut.tokens, 0, left_out, cut.messages_cut)


def _is_note(message: ChatMessage) -> bool:
    """A note belongs to the turn that it came in, and is kept as long as that turn's question."""
    said = message["content"]
    return message["role"] == "user" and isinstance(said, str) and said.startswith(NOTE_OPENING)


def _cut_message(message: ChatMessage, length: int) -> ChatMessage:
    cut = message | {"content": _cut(message["content"], length)}
    if "tool_calls" in message:
        cut["tool_calls"] = [_cut_call(call, length) for call in message["tool_calls"]]
    return cut


def _cut_call(call: dict[str, Any], length: int) -> dict[str, Any]:
    """Its arguments must still be a JSON object."""
    whole = call["function"]["arguments"]
    if (cut := _cut(whole, length)) is whole:
        return call
    arguments = json.dumps({"shortened": cut}, ensure_ascii=False)
    return call | {"function": call["function"] | {"arguments": arguments}}


def _cut(content: Any, length: int) -> Any:
    """Keeps the end too: a question follows its files, and a log ends with its error."""
    if not isinstance(content, str) or len(content) <= length + len(CUT):
        return content
    tail, notice = length // 3, CUT.format(count=len(content) - length)
    return f"{content[: length - tail]}\n{notice}\n{content[-tail:]}"


def _opened_with(summary: list[ChatMessage], said: Sequence[ChatMessage]) -> list[ChatMessage]:
    """A summary may quote a web page, so it is no part of the instructions."""
    if not summary:
        return list(said)
    texts = dict.fromkeys(str(message["content"]) for message in (*summary, said[0]))
    first = said[0] | {"content": "\n\n".join(texts)}
    if images := [image for message in (*summary, first) for image in message.get(IMAGES, ())]:
        first[IMAGES] = images
    return [first, *said[1:]]
