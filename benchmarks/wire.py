"""Just enough HTTP/1.1, so that the measuring costs little beside what is measured."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from typing import Any, Self

STREAM_HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
)
_EVENT = re.compile(r"event: (\w+)\ndata: (.*)\n\n")


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)


def json_reply(body: object) -> bytes:
    data = json.dumps(body).encode()
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(data), data)


class Connection:
    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        headers: dict[str, str] | None = None,
    ) -> None:
        """`headers` go with every request."""
        self.reader, self.writer, self.headers = reader, writer, headers or {}

    @classmethod
    async def open(cls, port: int, headers: dict[str, str] | None = None) -> Self:
        streams = await asyncio.open_connection("127.0.0.1", port)
        return cls(*streams, {"Host": f"127.0.0.1:{port}", **(headers or {})})

    async def reopen_if_closed(self) -> None:
        """As a browser does, since the server closes a connection that is idle for a minute."""
        if self.reader.at_eof():
            address = self.writer.get_extra_info("peername")
            self.close()
            self.reader, self.writer = await asyncio.open_connection(*address)

    def post(self, path: str, body: object, **headers: str) -> None:
        self.request("POST", path, json.dumps(body), **headers)

    def request(self, method: str, path: str, data: str = "", **headers: str) -> None:
        fields = {"Content-Length": len(data), **self.headers, **headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        self.writer.write(f"{method} {path} HTTP/1.1\r\n{lines}\r\n{data}".encode())

    async def get(self, path: str) -> str:
        self.request("GET", path)
        status, body = await self.read()
        assert status == "200", (path, status, body[:200])
        return body.decode()

    async def read_head(self) -> tuple[str, int | None]:
        """The path or the status, and the body's length if that is stated."""
        first, *lines = (await self.reader.readuntil(b"\r\n\r\n")).decode().lower().split("\r\n")
        lengths = [int(line[15:]) for line in lines if line.startswith("content-length:")]
        return first.split()[1], lengths[0] if lengths else None

    async def read(self) -> tuple[str, bytes]:
        subject, length = await self.read_head()
        if length is None:
            return subject, b"".join([piece async for piece in self.read_chunks()])
        return subject, await self.reader.readexactly(length)

    async def read_json(self) -> tuple[str, Any]:
        subject, body = await self.read()
        return subject, json.loads(body)

    async def read_events(self) -> AsyncIterator[tuple[str, str]]:
        status, _ = await self.read_head()
        assert status == "200", status
        unfinished = b""
        async for piece in self.read_chunks():
            whole, end, unfinished = (unfinished + piece).rpartition(b"\n\n")
            for name, data in _EVENT.findall((whole + end).decode()):
                yield name, data

    async def read_chunks(self) -> AsyncIterator[bytes]:
        while size := int(await self.reader.readline(), 16):
            yield (await self.reader.readexactly(size + 2))[:-2]
        await self.reader.readline()

    def close(self) -> None:
        self.writer.close()
