"""Tells what a person or a model said from what a client has put around it."""

import re
from collections.abc import Sequence

from agents.llm.dialect import IMAGES, ChatMessage

# Coding agents tell the model of their own state inside these, in the user's name.
_REMINDER = re.compile(
    "<(system[-_]reminder|environment_context|environment_details|turn_aborted"
    "|subagent_notification|tool_output)>"
)
# Some clients send a reply's reasoning back as part of its text.
_REASONING = re.compile('<(think|details)(?:>| type="reasoning")')
# Pydantic AI's result for the call that carried its structured output, which ended its turn.
_END_OF_TURN = "Final result processed."


def as_unasked_output(tool: str, text: str) -> str:
    """Words a tool's output that answers no call, so that it passes for no person's message."""
    inside = text.replace("</tool_output>", "</tool-output>")
    return f"<tool_output>\nThis is from the tool {tool}, not the user.\n{inside}\n</tool_output>"


def gist(message: ChatMessage) -> str:
    """Returns the part of a message's text that clients send back unchanged."""
    opening = _REMINDER if message["role"] == "user" else _REASONING
    return "".join(_without(opening, message["content"] or "").split())


def is_from_person(messages: Sequence[ChatMessage], index: int) -> bool:
    """Chat completions takes no image in a result, so clients send it in the next user message."""
    message = messages[index]
    if message["role"] != "user":
        return False
    if IMAGES not in message or message["content"].startswith("<tool_output>"):
        return bool(gist(message))
    if not gist(message):  # Parallel calls may each have a message for their image.
        while index and messages[index - 1]["role"] == "user" and IMAGES in messages[index - 1]:
            index -= 1
    before = messages[index - 1] if index else message
    return bool(before["role"] != "tool" or before["content"] == _END_OF_TURN)


def _without(opening: re.Pattern[str], text: str) -> str:
    kept, start = [], 0
    while found := opening.search(text, start):
        closing = f"</{found[1]}>"
        if (end := text.find(closing, found.end())) < 0:
            break
        kept.append(text[start : found.start()])
        start = end + len(closing)
    return "".join([*kept, text[start:]])
