"""A client's stored messages as plain turns, for readers that take neither calls nor images."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from agents.llm.dialect import IMAGES, ChatMessage

AN_IMAGE = "[An image]"


def in_words(messages: Iterable[ChatMessage]) -> list[ChatMessage]:
    """Returns messages that have only a role and content. No role speaks twice in a row."""
    turns: list[ChatMessage] = []
    for role, alike in groupby(_worded(messages), lambda said: said[0]):
        contents = [content for _, content in alike]
        if all(isinstance(content, str) for content in contents):
            contents = ["\n\n".join(filter(None, map(str, contents)))]
        turns += ({"role": role, "content": content} for content in contents)
    return turns


def _worded(messages: Iterable[ChatMessage]) -> Iterator[tuple[str, object]]:
    """An imported message's content may be a list of parts, which is left as it is."""
    calls: dict[str, dict[str, str]] = {}
    for message in messages:
        role, content = message["role"], message["content"] or ""
        calls |= {call["id"]: call["function"] for call in message.get("tool_calls", ())}
        if role == "tool":
            call = calls[message["tool_call_id"]]
            role = "assistant"
            content = f"[I used {call['name']} with {call['arguments']}: {content}]"
        yield role, content
        yield from ((role, AN_IMAGE) for _ in message.get(IMAGES, ()))
