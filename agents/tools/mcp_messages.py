"""Bounds what an MCP server sends, and keeps the bulk of a large result from the SDK.

The SDK reads a message of any size, and parses and checks it on the event loop, which 10 MB of
rows would hold for over half a second. So a large result is parsed in a thread, its content waits
on a shelf, and the SDK is given the rest with a ticket.
"""

from collections.abc import AsyncIterable, AsyncIterator
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from pydantic import TypeAdapter

from agents.llm import bulk
from agents.sizes import MEGABYTE

if TYPE_CHECKING:
    from mcp import types

MAX_MESSAGE_BYTES = 64 * MEGABYTE
LARGE_BYTES = 64 * 1024

_TICKET = "stopproject/shelved"
_LISTS = ("content", "contents")


class TooLarge(Exception):
    """A message has passed MAX_MESSAGE_BYTES."""


async def lines_of(stream: AsyncIterable[bytes]) -> AsyncIterator[bytearray]:
    """Yields each line with its ending, and raises TooLarge as soon as one passes the limit."""
    line = bytearray()
    async for chunk in stream:
        for piece in chunk.splitlines(keepends=True):
            extend(line, piece)
            if piece.endswith((b"\n", b"\r")):
                yield line
                line = bytearray()


def extend(message: bytearray, piece: bytes) -> None:
    if len(message) + len(piece) > MAX_MESSAGE_BYTES:
        raise TooLarge
    message += piece


class Shelf:
    def __init__(self) -> None:
        self._parts: dict[str, dict[str, Any]] = {}

    async def lighten(self, message: bytearray) -> bytes:
        """Returns the message for the SDK. Any but a large result stays as it is."""
        if len(message) > LARGE_BYTES:
            ticket = uuid4().hex
            if split := await bulk.in_thread(partial(_split, message, ticket)):
                message, self._parts[ticket] = split
        return bytes(message)

    def take(self, result: "types.Result") -> dict[str, Any]:
        """Returns the fields that were shelved, by their names on the wire and unchecked."""
        return self._parts.pop(str((result.meta or {}).get(_TICKET)), {})

    def clear(self) -> None:
        """Drops the results of cancelled calls, which nobody will take."""
        self._parts.clear()


def _split(data: bytearray, ticket: str) -> tuple[bytearray, dict[str, Any]] | None:
    try:
        message = bulk.parse_json(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    result = message.get("result") if isinstance(message, dict) else None
    if not isinstance(result, dict):
        return None
    if not (lists := [name for name in _LISTS if isinstance(result.get(name), list)]):
        return None
    parts = {name: result.pop(name) for name in (*lists, "structuredContent") if name in result}
    light = {**result, **{name: [] for name in lists}, "_meta": {_TICKET: ticket}}
    return bulk.as_json(message | {"result": light}), parts


def with_content(result: "types.CallToolResult", shelved: dict[str, Any]) -> "types.CallToolResult":
    """Puts back what was shelved. This is work for a thread."""
    from mcp import types

    blocks = _checked(types.ContentBlock, shelved["content"])
    structured = shelved.get("structuredContent")
    return result.model_copy(update={"content": blocks, "structured_content": structured})


def contents_of(shelved: dict[str, Any]) -> list[Any]:
    from mcp import types

    return _checked(types.TextResourceContents | types.BlobResourceContents, shelved["contents"])


def _checked(kind: Any, items: list[Any]) -> list[Any]:
    """Checks them one by one, since Pydantic holds Python's lock throughout each call."""
    adapter = TypeAdapter(kind)
    return [adapter.validate_python(item, by_name=False) for item in items]
