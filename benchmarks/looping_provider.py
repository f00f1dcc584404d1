"""A model that says one word at once and, when it is told to go on, calls the client's tool."""

import asyncio
import json
from contextlib import closing, suppress
from typing import Any
from uuid import uuid4

from benchmarks.clients.coding_agent import ARGUMENTS, TOOL
from benchmarks.provider import END, event
from benchmarks.wire import STREAM_HEAD, Connection, chunk

FIRST_TOKEN = "Looking"  # noqa: S105


class LoopingProvider:
    def __init__(self) -> None:
        self.go_on = asyncio.Semaphore(0)

    async def listen(self) -> int:
        server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        return int(server.sockets[0].getsockname()[1])

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Keeps the connection open between calls, as real providers do."""
        connection = Connection(reader, writer)
        with closing(writer), suppress(ConnectionError, EOFError, asyncio.CancelledError):
            while True:
                path, _ = await connection.read()
                first, rest = _response() if path.endswith("/responses") else _completion()
                writer.write(STREAM_HEAD + first)
                await self.go_on.acquire()
                writer.write(rest)


def _completion() -> tuple[bytes, bytes]:
    function = {"name": TOOL, "arguments": ARGUMENTS}
    call = {"index": 0, "id": f"call_{uuid4().hex}", "function": function}
    return event({"content": FIRST_TOKEN}, None), event({"tool_calls": [call]}, "tool_calls") + END


def _response() -> tuple[bytes, bytes]:
    call = {"call_id": f"call_{uuid4().hex}", "name": TOOL, "arguments": ARGUMENTS}
    called = _named("output_item.done", item={"type": "function_call", **call})
    completed = _named("completed", response={"status": "completed"})
    return _named("output_text.delta", delta=FIRST_TOKEN), called + completed + chunk(b"")


def _named(name: str, **fields: Any) -> bytes:
    data = json.dumps({"type": f"response.{name}", **fields})
    return chunk(f"event: response.{name}\ndata: {data}\n\n".encode())
