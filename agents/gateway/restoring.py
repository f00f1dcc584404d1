"""Puts back into a client's history what the client was never sent.

That is the agent's own calls with their results, and the sealed reasoning of each tool turn.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any
from uuid import UUID

from agents.gateway.matching import Match, positions_of
from agents.gateway.replies import whole_text
from agents.gateway.wrappers import gist
from agents.llm.dialect import IMAGES, REPLAY, ChatMessage
from agents.models import Step
from agents.runs.history import tool_round

_COLUMNS = ["run", "kind", "position", "name", "call_id", "arguments", "result", "replay"]


class OwnResult(str):
    """The result of one of the agent's own tools. Unlike a client's text, it may be cut to fit."""


@dataclass
class _Round:
    text: str
    replay: dict[str, Any]
    own_calls: list[Any] = field(default_factory=list)


def restored(
    messages: Sequence[ChatMessage], matches: Sequence[Match], agent_id: str
) -> list[ChatMessage]:
    """Returns the prompt. Another agent's rounds stay out of it, since its tools are its own."""
    lacking = [
        match
        for match in matches
        if match.is_exact and match.known.has_unsent_parts and match.known.agent_id == agent_id
    ]
    rounds = _rounds_of({match.known.run_id for match in lacking})
    prompt: list[ChatMessage] = []
    end = 0
    for match in lacking:
        # A client may split one reply into several, and the agent's rounds go back only once.
        if own := rounds.pop(match.known.run_id, None):
            reply, *results = messages[match.start : match.end]
            prompt += [*messages[end : match.start], *_whole_reply(match, own, reply, results)]
            end = match.end
    return _with_users_joined([*prompt, *messages[end:]])


def is_worth_restoring(step: Step) -> bool:
    if step.is_tool:
        return not step.is_clients
    replay = step.replay
    kept = (entry["kept"] for entry in replay.get("outline", ()))
    return any([replay.get("reasoning"), replay.get("details"), *replay.get("extras", ()), *kept])


def joined(messages: Sequence[ChatMessage]) -> ChatMessage:
    """Makes one of several user messages."""
    images = [image for message in messages for image in message.get(IMAGES, ())]
    text = whole_text(message["content"] for message in messages)
    return {"role": "user", "content": text, **({IMAGES: images} if images else {})}


def _with_users_joined(messages: list[ChatMessage]) -> list[ChatMessage]:
    """The strictest providers refuse two user messages in a row."""
    prompt: list[ChatMessage] = []
    for role, alike in groupby(messages, lambda message: message["role"]):
        said = [*alike]
        prompt += [joined(said)] if role == "user" else said
    return prompt


def _rounds_of(run_ids: set[UUID]) -> dict[UUID, list[_Round]]:
    """It reads none of the client's own results, which are most of a conversation."""
    rounds: dict[UUID, list[_Round]] = defaultdict(list)
    if not run_ids:
        return rounds
    steps = Step.objects.filter(run__in=run_ids, parent=None, is_clients=False)
    for step in steps.values_list(*_COLUMNS, "message__text", named=True):
        of_run = rounds[step.run]
        if step.kind == Step.Kind.TOOL:
            of_run[-1].own_calls.append(step)
        else:
            # A round with no calls is followed by another only if a person sent a note.
            begun = of_run.pop().text if of_run and not of_run[-1].own_calls else ""
            of_run.append(_Round(whole_text([begun, step.message__text]), step.replay))
    return rounds


def _whole_reply(
    match: Match, rounds: list[_Round], reply: ChatMessage, results: list[ChatMessage]
) -> list[ChatMessage]:
    *earlier, last = rounds
    messages = [message for each in earlier for message in _as_messages(each)]
    if gist(reply) == gist(reply | {"content": whole_text(each.text for each in rounds)}):
        reply = reply | {"content": last.text if last.text.strip() else None}
    if "tool_calls" not in reply:
        return [*messages, reply | {"content": reply["content"] or last.text}]
    asking, *own_results = _as_messages(last)
    positions = positions_of(reply["tool_calls"], match.known)
    if not len(positions) == len(reply["tool_calls"]) == len(match.known.handed):
        # A replay fits only the very calls that it came with.
        calls = [*asking["tool_calls"], *reply["tool_calls"]]
        return [*messages, reply | {"tool_calls": calls}, *own_results, *results]
    placed = {positions[call["id"]]: call for call in reply["tool_calls"]}
    placed |= zip((call.position for call in last.own_calls), asking["tool_calls"], strict=True)
    calls = [placed[position] for position in sorted(placed)]
    order = {call["id"]: index for index, call in enumerate(calls)}
    answers = sorted([*own_results, *results], key=lambda each: order[each["tool_call_id"]])
    return [*messages, reply | {"tool_calls": calls, REPLAY: last.replay}, *answers]


def _as_messages(own: _Round) -> list[ChatMessage]:
    asking, *results = tool_round(own.text, own.replay, own.own_calls)
    return [asking, *(each | {"content": OwnResult(each["content"])} for each in results)]
