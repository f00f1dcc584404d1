"""ChatGPT's conversations.json."""

import json
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from textwrap import indent
from typing import Any

from agents.transfer.formats.canvas import Canvas, Editor
from agents.transfer.formats.foreign import Chat, Loose, Node, When, name_of, text_budget
from agents.transfer.trees import parents_first

# This matches ChatGPT's citation marks, both those used until 2024 and the later ones.
_MARK = re.compile("【\\d+(?::\\d+)?†[^【】]*】|\ue200[^\ue200\ue201]*\ue201|[\ue203\ue204]")
_ENTITY = re.compile('\ue200\\w*entity\ue202\\["[^"]*", ?"([^"]*)"')


class Page(Loose):
    title: str = ""
    url: str = ""


class Citation(Loose):
    metadata: Page = Page()


class Reference(Loose):
    matched_text: str = ""
    alt: str = ""


class Finish(Loose):
    type: str = ""


class Metadata(Loose):
    is_visually_hidden_from_conversation: bool = False
    model_slug: str = ""
    finish_details: Finish = Finish()
    citations: list[Citation] = []
    content_references: list[Reference] = []
    attachments: list[dict[str, Any]] = []
    # These take any shape, since a change in one is no reason to skip a chat.
    targeted_reply: Any = None
    canvas: Any = None
    chatgpt_sdk: Any = None


class Thought(Loose):
    content: str = ""


class Content(Loose):
    content_type: str = "text"
    parts: list[str | dict[str, Any] | None] = []
    text: str = ""
    thoughts: list[Thought] = []


class Author(Loose):
    role: str


class Message(Loose):
    author: Author
    content: Content = Content()
    create_time: When = None
    recipient: str = "all"
    metadata: Metadata = Metadata()


class Entry(Loose):
    parent: str | None = None
    children: list[str] = []
    message: Message | None = None


class Export(Loose):
    mapping: dict[str, Entry]
    id: str = ""
    conversation_id: str = ""
    title: str = ""
    current_node: str | None = None
    create_time: When = None
    update_time: When = None
    is_archived: bool = False
    is_starred: bool = False
    pinned_time: Any = None


def read(data: Any, left_out: Counter[str]) -> Chat:
    export = Export.model_validate(data)
    nodes = {key: Node(key, entry.parent) for key, entry in export.mapping.items()}
    for key, entry in export.mapping.items():
        if entry.message:
            _fill(nodes[key], entry.message, left_out)
    _add_canvases(export, nodes, left_out)
    # The order of versions is in their parent's list, not in the mapping.
    places = {key: i for entry in export.mapping.values() for i, key in enumerate(entry.children)}
    is_pinned = export.is_starred or export.pinned_time
    return Chat(
        id=export.conversation_id or export.id,
        title=export.title,
        nodes=sorted(nodes.values(), key=lambda node: places.get(node.id, 0)),
        current_id=export.current_node,
        created_at=export.create_time,
        updated_at=export.update_time,
        place="archived" if export.is_archived else "pinned" if is_pinned else None,
    )


def _fill(node: Node, message: Message, left_out: Counter[str]) -> None:
    role, content, metadata = message.author.role, message.content, message.metadata
    text, kind = _text_of(message), content.content_type
    node.files = _files_of(message)
    if role == "system" or kind.endswith("editable_context"):
        left_out["instructions"] += bool(text.strip()) or kind == "user_editable_context"
    elif role == "assistant" and message.recipient != "all":
        left_out["tool_calls"] += not _is_canvas_call(message)
    elif metadata.is_visually_hidden_from_conversation or kind == "reasoning_recap":
        pass
    elif role == "user":
        node.role, node.at, node.former_text = "user", message.create_time, text
        quoted = metadata.targeted_reply if isinstance(metadata.targeted_reply, str) else ""
        node.text = "\n\n".join(filter(None, [indent(quoted, "> "), text]))
    elif role == "assistant":
        node.role, node.at, node.model = "assistant", message.create_time, metadata.model_slug
        node.former_text = _with_links(text, metadata, lambda mark: "")
        _fill_answer(node, message)
        left_out["other_content"] += not (text or content.parts or kind in {"text", "thoughts"})
    elif node.files:  # It has drawn a picture.
        node.role, node.former_text = "assistant", ""
    if report := _report_in(metadata):
        said, node.former_text = node.text, node.former
        node.role, node.is_document = node.role or "assistant", True
        _fill_answer(node, report)
        node.text = "\n\n".join(filter(None, [said, node.text]))


def _fill_answer(node: Node, message: Message) -> None:
    metadata = message.metadata
    node.text = _with_links(_text_of(message), metadata, _words_in)
    node.reasoning = "\n\n".join(thought.content for thought in message.content.thoughts)
    pages = (citation.metadata for citation in metadata.citations)
    node.sources = [{"title": p.title or p.url, "url": p.url} for p in pages if p.url]
    if metadata.finish_details.type == "interrupted":
        node.ending = "stopped"
    elif metadata.finish_details.type == "max_tokens":
        node.ending = "length"


def _text_of(message: Message) -> str:
    # What was said aloud is an object with a transcript.
    parts = (p.get("text") if isinstance(p, dict) else p for p in message.content.parts)
    texts = (text for text in (message.content.text, *parts) if isinstance(text, str))
    return "\n\n".join(filter(None, texts))


def _files_of(message: Message) -> list[str]:
    parts = (part for part in message.content.parts if part and isinstance(part, dict))
    kinds = [
        str(part.get("content_type")) for part in parts if not isinstance(part.get("text"), str)
    ]
    unnamed = list(map(_stand_in_name, kinds))
    # An uploaded image is in both lists.
    named = list(map(name_of, message.metadata.attachments))
    return named + unnamed[len(named) :]


def _stand_in_name(content_type: str) -> str:
    if "image" in content_type:
        return "an image"
    return "a recording" if "audio" in content_type else ""


def _with_links(text: str, metadata: Metadata, otherwise: Callable[[str], str]) -> str:
    plain = {reference.matched_text: reference.alt for reference in metadata.content_references}
    return _MARK.sub(lambda mark: plain.get(mark[0]) or otherwise(mark[0]), text)


def _words_in(mark: str) -> str:
    """Most marks are citations. One for a place, a person or a product is part of its sentence."""
    entity = _ENTITY.match(mark)
    return entity[1] if entity else ""


def _report_in(metadata: Metadata) -> Message | None:
    """Deep research leaves its report in the state of a widget, and in no message."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        state = metadata.chatgpt_sdk["widget_state"]
        report = (json.loads(state) if isinstance(state, str) else state)["report_message"]
        return Message.model_validate({"author": {"role": "assistant"}} | report)
    return None


def _is_canvas_call(message: Message) -> bool:
    return message.author.role == "assistant" and message.recipient.startswith("canmore.")


def _add_canvases(export: Export, nodes: dict[str, Node], left_out: Counter[str]) -> None:
    """Each call that wrote or changed a document shows that document as it then stood."""
    said = {key: entry.message for key, entry in export.mapping.items() if entry.message}
    if not any(map(_is_canvas_call, said.values())):
        return
    # It is the tool's reply that names the document.
    replies = {nodes[key].parent_id: m for key, m in said.items() if m.author.role == "tool"}
    canvases: dict[str | None, Canvas] = {}
    editor, budget = Editor(), text_budget()
    linked = [n if n.parent_id in nodes else replace(n, parent_id=None) for n in nodes.values()]
    for node in (nodes[each.id] for each in parents_first(linked, "message")):
        canvases[node.id] = canvases.get(node.parent_id) or Canvas()
        if (message := said.get(node.id)) and _is_canvas_call(message):
            about = replies.get(node.id, message).metadata.canvas
            id = str(about.get("textdoc_id", "")) if isinstance(about, dict) else ""
            canvases[node.id], text, is_applied = editor.follow(
                canvases[node.id], _text_of(message), id
            )
            budget.spend(len(text) + 100 * len(canvases[node.id].documents))
            left_out["canvas_changes"] += not is_applied
            if text:
                node.role, node.text, node.former_text = "assistant", text, ""
                node.model, node.is_document = message.metadata.model_slug, True
