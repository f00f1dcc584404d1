"""A scripted model. The prompt is `NAME COUNT`, and each token is the time at which it was sent.

Offered tools, it delegates instead, to COUNT agents at once.
"""

import asyncio
import json
import time
from collections import defaultdict

from benchmarks.wire import STREAM_HEAD, Connection, chunk

TOKENS_PER_SECOND = 30
ENDLESS = 3000
END = chunk(b"data: [DONE]\n\n") + chunk(b"")


class Provider:
    def __init__(self) -> None:
        self.closed_at: dict[str, asyncio.Future[float]] = defaultdict(asyncio.Future)
        self.opened: dict[str, asyncio.Event] = defaultdict(asyncio.Event)

    async def listen(self) -> int:
        self._server = await asyncio.start_server(self.serve, "127.0.0.1", 0, backlog=1024)
        return int(self._server.sockets[0].getsockname()[1])

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        _, body = await Connection(reader, writer).read_json()
        name, count = body["messages"][-1]["content"].split()
        self.opened[name].set()
        writing = asyncio.create_task(
            _delegate(writer, name, int(count)) if "tools" in body else _answer(writer, int(count))
        )
        try:
            await reader.read()
        except ConnectionError:
            pass
        finally:
            self.closed_at[name].set_result(time.perf_counter())
            writing.cancel()
            writer.close()


async def _answer(writer: asyncio.StreamWriter, count: int) -> None:
    writer.write(STREAM_HEAD)
    start = time.perf_counter()
    for number in range(1, count + 1):
        writer.write(event({"content": f"{time.perf_counter():.4f} "}, None))
        await asyncio.sleep(start + number / TOKENS_PER_SECOND - time.perf_counter())
    writer.write(event({}, "stop") + END)


async def _delegate(writer: asyncio.StreamWriter, name: str, count: int) -> None:
    tasks = [{"agent": "assistant", "task": f"{name}-{index} {ENDLESS}"} for index in range(count)]
    calls = [
        {"index": index, "function": {"name": "delegate", "arguments": json.dumps(task)}}
        for index, task in enumerate(tasks)
    ]
    writer.write(STREAM_HEAD + event({"tool_calls": calls}, "tool_calls") + END)


def event(delta: dict[str, object], finish_reason: str | None) -> bytes:
    data = {
        "id": "chatcmpl-benchmark",
        "object": "chat.completion.chunk",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
    }
    return chunk(f"data: {json.dumps(data)}\n\n".encode())
