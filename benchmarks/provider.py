"""A scripted model. The prompt names an order, which says what to write and records what happened.

It runs in the client's process, so that every time is on one clock.
"""

import asyncio
import json
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from uuid import uuid4

from benchmarks import script
from benchmarks.wire import STREAM_HEAD, Connection, chunk

TOKENS_PER_SECOND = 30
ENDLESS = 36_000
# It serves one request on a connection, and a client that keeps a pool has to be told.
HEAD = STREAM_HEAD.removesuffix(b"\r\n") + b"Connection: close\r\n\r\n"
END = chunk(b"data: [DONE]\n\n") + chunk(b"")


@dataclass
class Order:
    tokens: int = ENDLESS
    # So many more come first, as fast as they are read.
    head_start: int = 0
    # With these it delegates instead, to all at once.
    delegations: list["Order"] = field(default_factory=list)
    # It first calls the `wait` tool so many times, one after the other.
    waits: int = 0

    name: str = field(default_factory=lambda: uuid4().hex)
    sent_at: list[float] = field(default_factory=list)
    opened: asyncio.Event = field(default_factory=asyncio.Event)
    closed_at: asyncio.Future[float] = field(default_factory=asyncio.Future)

    def __post_init__(self) -> None:
        _orders[self.name] = self

    async def last_closed_at(self) -> float:
        return max([await order.closed_at for order in self.delegations or [self]])


_orders: dict[str, Order] = {}


async def listen() -> int:
    server = await asyncio.start_server(_serve, "127.0.0.1", 0, backlog=1024)
    return int(server.sockets[0].getsockname()[1])


async def _serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(ConnectionError, EOFError, asyncio.CancelledError):
        _, body = await Connection(reader, writer).read_json()
        # After a stop the prompt may join several questions, of which the last counts.
        asked = next(m["content"] for m in reversed(body["messages"]) if m["role"] == "user")
        name = asked.split()[-1] if isinstance(asked, str) else ""  # With images, it is a list.
        writer.write(HEAD)
        if name in _orders and _orders[name].waits:
            _orders[name].waits -= 1
            call = {"index": 0, "function": {"name": "wait", "arguments": '{"seconds": 0.1}'}}
            writer.write(event({"tool_calls": [call]}, "tool_calls") + END)
            return
        order = _orders.pop(name, None)
        writing = asyncio.create_task(_write(writer, order))
        try:
            await reader.read()
        finally:
            if order:
                order.closed_at.set_result(time.perf_counter())
            writing.cancel()


async def _write(writer: asyncio.StreamWriter, order: Order | None) -> None:
    if not order:
        writer.write(event({"content": "Done"}, "stop") + END)
        return
    order.opened.set()
    if order.delegations:
        tasks = [{"agent": "assistant", "task": each.name} for each in order.delegations]
        calls = [
            {"index": index, "function": {"name": "delegate", "arguments": json.dumps(task)}}
            for index, task in enumerate(tasks)
        ]
        writer.write(event({"tool_calls": calls}, "tool_calls") + END)
        return
    for _ in range(0, order.head_start, 100):
        _send(writer, order, 100)
        await writer.drain()
    start = time.perf_counter()
    for number in range(1, order.tokens + 1):
        _send(writer, order, 1)
        if number < order.tokens:
            await asyncio.sleep(start + number / TOKENS_PER_SECOND - time.perf_counter())
    writer.write(event({}, "stop") + END)


def _send(writer: asyncio.StreamWriter, order: Order, count: int) -> None:
    numbers = range(len(order.sent_at), len(order.sent_at) + count)
    text = "".join(script.token(number) for number in numbers)
    order.sent_at += [time.perf_counter()] * count
    writer.write(event({"content": text}, None))


def event(delta: dict[str, object], finish_reason: str | None) -> bytes:
    data = {
        "id": "chatcmpl-benchmark",
        "object": "chat.completion.chunk",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
    }
    return chunk(f"data: {json.dumps(data)}\n\n".encode())
