"""The API through either worker, as behind a load balancer that tries again."""

import asyncio
import json
import random
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, NamedTuple

from benchmarks.wire import Connection

RETRY_SECONDS = 0.25
# A reply that is cut off in its chunks is a ValueError.
BROKEN = (OSError, EOFError, ValueError)


class Unexpected(Exception):
    """The server did something that its API does not allow for."""


class Reply(NamedTuple):
    status: int
    body: bytes
    # If so, an earlier try may have had its effect.
    was_repeated: bool

    @property
    def is_ok(self) -> bool:
        return self.status < 300

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except ValueError:
            raise Unexpected(f"Not JSON: {self.body[:300]!r}") from None


class Client:
    def __init__(self, ports: list[int], token: str) -> None:
        self._ports = list(ports)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._idle: dict[int, list[Connection]] = defaultdict(list)
        self._streams: dict[Connection, int] = {}

    @contextmanager
    def avoiding(self, port: int) -> Iterator[None]:
        """Cuts the worker's streams. Its requests are left to finish, or they could act late."""
        self._ports.remove(port)
        for connection in [each for each, at in self._streams.items() if at == port]:
            connection.close()
        try:
            yield
        finally:
            self._ports.append(port)

    async def get(self, path: str) -> Any:
        return (await self.call("GET", path)).json()

    async def post(
        self, path: str, body: object = None, *, refusals: tuple[int, ...] = ()
    ) -> Reply:
        return await self.call("POST", path, body, refusals=refusals)

    async def call(
        self, method: str, path: str, body: object = None, *, refusals: tuple[int, ...] = ()
    ) -> Reply:
        was_repeated = False
        while True:
            with suppress(*BROKEN):
                async with self._request(method, path, body, None) as (connection, _):
                    status, data = await connection.read()
                if status != "503":
                    break
            was_repeated = True
            await asyncio.sleep(RETRY_SECONDS)
        reply = Reply(int(status), data, was_repeated)
        if not reply.is_ok and reply.status not in refusals:
            raise Unexpected(f"{method} {path}: {status} {data[:300]!r}")
        return reply

    @asynccontextmanager
    async def events(
        self, path: str, body: object = None, port: int | None = None
    ) -> AsyncIterator[AsyncIterator[tuple[str, str]]]:
        """Makes one try. Leaving the block before the last event is a hang-up."""
        asking = self._request("POST" if body else "GET", path, body, port, "text/event-stream")
        async with asking as (connection, port):
            status, length = await connection.read_head()
            if status != "200":
                refusal = await connection.reader.readexactly(length or 0)
                raise (OSError if status == "503" else Unexpected)(f"{path}: {status} {refusal!r}")
            self._streams[connection] = port
            try:
                yield _events_on(connection)
            finally:
                del self._streams[connection]
                connection.close()

    def close(self) -> None:
        for connection in (each for idle in self._idle.values() for each in idle):
            connection.close()

    @asynccontextmanager
    async def _request(
        self, method: str, path: str, body: object, port: int | None, accept: str = "*/*"
    ) -> AsyncIterator[tuple[Connection, int]]:
        if not self._ports:
            raise ConnectionRefusedError
        port = port if port and port in self._ports else random.choice(self._ports)
        idle = self._idle[port]
        connection = idle.pop() if idle else await Connection.open(port, self._headers)
        try:
            await connection.reopen_if_closed()
            data = "" if body is None else json.dumps(body)
            connection.request(method, f"/api/{path}", data, Accept=accept)
            yield connection, port
        except BaseException:
            connection.close()
            raise
        if not connection.writer.is_closing():
            idle.append(connection)


async def _events_on(connection: Connection) -> AsyncIterator[tuple[str, str]]:
    unfinished = b""
    async for piece in connection.read_chunks():
        *blocks, unfinished = (unfinished + piece).split(b"\n\n")
        for block in blocks:
            fields = dict(line.partition(": ")[::2] for line in block.decode().split("\n"))
            if "event" in fields:
                yield fields["event"], fields["data"]
