"""The prompt, built from what is stored so that the strictest provider accepts it.

However earlier runs ended, no message is empty, each tool call has whole arguments and one result,
and the user speaks only after the assistant. An unfinished turn is closed here rather than in the
store, and is never merged into the next: the model would carry it out.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from agents.llm.dialect import REPLAY, ChatMessage
from agents.models import Conversation, Run, Step, Stop
from agents.runs.attaching import as_prompt, with_images
from agents.runs.rounds import rounds_of
from agents.runs.turns import turns_of

STOPPED_BY_USER = "[The user stopped this request. I will not go on with it unless asked.]"
STOPPED = "[This request was stopped. I will not go on with it unless asked.]"
FAILED = "[This answer failed before it was finished.]"


def history_of(conversation: Conversation, *, can_see_images: bool = False) -> list[ChatMessage]:
    """It may begin with a client's own instructions."""
    messages: list[ChatMessage] = [*conversation.preamble]
    for turn in turns_of(conversation):
        messages.append(as_prompt(turn.question))
        if not turn.run.is_live:
            *earlier, last = rounds_of(turn.drafts)
            for each in earlier:
                messages += tool_round(each.text, each.replay, [node.step for node in each.calls])
            closing = "\n\n".join(filter(None, [last.text, _closing_note(turn.run)]))
            messages.append({"role": "assistant", "content": closing})
    return with_images(messages, can_see=can_see_images)


def tool_round(text: str, replay: dict[str, Any], calls: Sequence[Step]) -> list[ChatMessage]:
    asked = [
        {"id": call.call_id, "type": "function", "function": _as_function(call)} for call in calls
    ]
    content = text if text.strip() else None
    return [
        {"role": "assistant", "content": content, "tool_calls": asked, REPLAY: replay},
        *({"role": "tool", "tool_call_id": c.call_id, "content": c.result} for c in calls),
    ]


def parse_arguments(text: str) -> dict[str, Any]:
    """Raises ValueError unless the text is a JSON object that any provider would parse too."""
    try:
        arguments = json.loads(text.strip() or "{}")
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(arguments, dict):
        raise ValueError("it is not an object")
    return arguments


def _as_function(call: Step) -> dict[str, str]:
    """What the model got wrong is put right here. The call's result tells it what that was."""
    try:
        arguments = call.arguments if parse_arguments(call.arguments) else "{}"
    except ValueError:
        arguments = "{}"
    return {"name": re.sub("[^a-zA-Z0-9_-]", "_", call.name)[:64] or "_", "arguments": arguments}


def _closing_note(run: Run) -> str:
    if run.state == Run.State.STOPPED:
        return STOPPED_BY_USER if run.stop.reason == Stop.Reason.USER else STOPPED
    return FAILED if run.state == Run.State.FAILED else ""
