"""What Open WebUI's Export Chats writes."""

import html
import re
from collections import Counter
from typing import Any

from agents.transfer.formats.foreign import Chat, Loose, Node, When, name_of

# Open WebUI keeps reasoning and tool calls inside an answer's text.
_DETAILS = re.compile(
    r'<details\s+type="(reasoning|tool_calls|code_interpreter)"[^>]*>'
    r"\s*(?:<summary>.*?</summary>)?(.*?)(?:</details>|\Z)\s*",
    re.DOTALL,
)
_THINK = re.compile(r"\s*<think>(.*?)</think>\s*", re.DOTALL)


class Piece(Loose):
    type: str = "text"
    text: str = ""


class Output(Loose):
    type: str = ""
    content: str | list[Piece] = ""
    summary: str | list[Piece] = ""


class Message(Loose):
    role: str = ""
    id: str = ""
    parentId: str | None = None
    content: str | list[Piece] = ""
    output: list[Output] = []
    timestamp: When = None
    model: str = ""
    done: bool = True
    error: Any = None
    files: list[Any] = []
    sources: list[Any] = []


class History(Loose):
    messages: dict[str, Message] = {}
    currentId: str | None = None


class Body(Loose):
    id: str = ""
    title: str = ""
    history: History = History()
    timestamp: When = None
    params: dict[str, Any] = {}


class Linear(Loose):
    messages: list[Message]


class Export(Loose):
    chat: Body
    id: str = ""
    title: str = ""
    created_at: When = None
    updated_at: When = None
    archived: bool = False
    pinned: bool = False


def read(data: Any, left_out: Counter[str]) -> Chat:
    # Early versions wrote the chat with nothing around it.
    data = {"chat": data} if isinstance(data, dict) and "history" in data else data
    export = Export.model_validate(data)
    body = export.chat
    messages = body.history.messages
    if not messages and (data["chat"].get("messages") or "history" not in data["chat"]):
        for number, message in enumerate(Linear.model_validate(data["chat"]).messages):
            message.parentId = str(number - 1) if number else None
            messages[str(number)] = message
    left_out["instructions"] += bool(body.params.get("system"))
    return Chat(
        id=export.id or body.id,
        title=export.title or body.title,
        nodes=[_node(key, message, left_out) for key, message in messages.items()],
        current_id=body.history.currentId,
        created_at=export.created_at or body.timestamp,
        updated_at=export.updated_at,
        place="archived" if export.archived else "pinned" if export.pinned else None,
    )


def _node(key: str, message: Message, left_out: Counter[str]) -> Node:
    node = Node(key, message.parentId, text=_text(message.content), at=message.timestamp)
    pieces = [] if isinstance(message.content, str) else message.content
    images = ["an image" for piece in pieces if "image" in piece.type]
    node.files = [*map(name_of, message.files), *images]
    left_out["sources"] += len(message.sources)
    if message.role == "user":
        node.role = "user"
    elif message.role == "assistant":
        node.role, node.model = "assistant", message.model
        node.text, node.reasoning = _answer(message, left_out)
        node.ending = "done" if message.done and not message.error else "failed"
    else:
        left_out["instructions" if message.role == "system" else "other_content"] += 1
    return node


def _answer(message: Message, left_out: Counter[str]) -> tuple[str, str]:
    """Returns an answer's text and reasoning. Newer versions list them outside `content`."""
    content = _text(message.content)
    blocks = _DETAILS.findall(content)
    text = _DETAILS.sub("\n\n", content).strip() if blocks else content
    quoted = (html.unescape(inner).strip() for kind, inner in blocks if kind == "reasoning")
    thoughts = [re.sub("(?m)^> ?", "", quote) for quote in quoted]
    if think := _THINK.match(text):
        text, thoughts = text[think.end() :], [*thoughts, think[1].strip()]

    def listed(kind: str) -> list[str]:
        return [_text(item.content or item.summary) for item in message.output if item.type == kind]

    calls = sum(kind != "reasoning" for kind, _ in blocks)
    left_out["tool_calls"] += max(calls, len(listed("function_call")))
    return text or "\n\n".join(listed("message")), "\n\n".join(listed("reasoning") or thoughts)


def _text(content: str | list[Piece]) -> str:
    return content if isinstance(content, str) else "".join(piece.text for piece in content)
