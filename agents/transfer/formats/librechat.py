"""One conversation as LibreChat exports it in JSON, flat or nested."""

from collections import Counter
from typing import Any

from agents.transfer.formats.foreign import Chat, Loose, Node, When, name_of

_NO_PARENT = "00000000-0000-0000-0000-000000000000"


class Value(Loose):
    value: str = ""


class Piece(Loose):
    type: str = ""
    text: str | Value = ""
    think: str = ""


class Message(Loose):
    messageId: str
    isCreatedByUser: bool
    parentMessageId: str = _NO_PARENT
    text: str = ""
    content: list[Piece | None] = []
    createdAt: When = None
    model: str = ""
    error: bool = False
    unfinished: bool = False
    files: list[Any] = []
    attachments: list[Any] = []
    children: list[Any] = []


class Export(Loose):
    conversationId: str
    title: str = ""
    options: dict[str, Any] = {}
    messages: list[Any] = []
    messagesTree: list[Any] = []


def read(data: Any, left_out: Counter[str]) -> Chat:
    export = Export.model_validate(data)
    left_out["instructions"] += bool(export.options.get("promptPrefix"))
    nodes: dict[str, Node] = {}
    waiting = export.messagesTree or export.messages
    for each in waiting:  # The list grows as it is read.
        message = Message.model_validate(each)
        if message.messageId not in nodes:
            nodes[message.messageId] = _node(message, left_out)
            waiting.extend(message.children)
    return Chat(export.conversationId, export.title, list(nodes.values()))


def _node(message: Message, left_out: Counter[str]) -> Node:
    pieces = [piece for piece in message.content if piece]
    texts = (p.text if isinstance(p.text, str) else p.text.value for p in pieces)
    images = ["an image" for piece in pieces if "image" in piece.type]
    left_out["tool_calls"] += sum(piece.type == "tool_call" for piece in pieces)
    return Node(
        id=message.messageId,
        parent_id=None if message.parentMessageId == _NO_PARENT else message.parentMessageId,
        role="user" if message.isCreatedByUser else "assistant",
        text="\n\n".join(filter(None, texts)) or message.text,
        at=message.createdAt,
        reasoning="\n\n".join(piece.think for piece in pieces if piece.think),
        model=message.model,
        files=[
            *map(name_of, message.files),
            *images,
            *filter(None, map(name_of, message.attachments)),
        ],
        ending="failed" if message.error or message.unfinished else "done",
    )
