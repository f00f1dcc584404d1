"""Reads sockets less often when many are open, so that the event loop stays free to hear Stop.

A read costs far more than a token. Tokens that wait in the kernel's buffer are read together.
Streams also take turns, so where a machine cannot keep up, text falls behind and Stop does not.
"""

import asyncio
import re
from typing import ClassVar, Self

import httpx2
from anyio.lowlevel import RunVar

SECONDS_PER_OPEN_STREAM = 0.0009
MAX_SECONDS = 0.17
# A read this large means that the server is ahead of us, and there is nothing to wait for.
BACKLOG_BYTES = 16_384
# A backlog is worked off over several turns, so that none of them is long.
BYTES_PER_TURN = 8192

_CHUNK_HEAD = re.compile(rb"([1-9a-fA-F][0-9a-fA-F]{0,5})\r\n")
_turn = RunVar[asyncio.Lock]("turn to read")


class Pacer:
    open_streams: ClassVar[int] = 0

    def __init__(self, response: httpx2.Response) -> None:
        # Off until the first token, which nobody should wait for.
        self.is_on = False
        self._next_read = 0.0
        self._unread = b""
        self._is_chunked = response.headers.get("Transfer-Encoding") == "chunked"
        # The one place that sees a read of the socket, rather than a chunk of the body.
        stream = response.extensions["network_stream"]
        self._read_now, stream.read = stream.read, self._read

    def __enter__(self) -> Self:
        Pacer.open_streams += 1
        return self

    def __exit__(self, *exception: object) -> None:
        Pacer.open_streams -= 1

    async def _read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._unread:
            await _wait_for_turn()
        else:
            self._unread = await self._read_when_due(max_bytes, timeout)
        piece, self._unread = self._unread[:BYTES_PER_TURN], self._unread[BYTES_PER_TURN:]
        return piece

    async def _read_when_due(self, max_bytes: int, timeout: float | None) -> bytes:
        loop = asyncio.get_running_loop()
        # When it was due, not when it woke, or a busy loop would stretch every interval.
        started = max(self._next_read, loop.time()) if self.is_on else loop.time()
        if (pause := started - loop.time()) > 0:
            await asyncio.sleep(pause)
        if self.is_on:
            await _wait_for_turn()
        data: bytes = await self._read_now(max_bytes, timeout)
        interval = min(Pacer.open_streams * SECONDS_PER_OPEN_STREAM, MAX_SECONDS)
        self._next_read = started + (interval if len(data) < BACKLOG_BYTES else 0)
        return as_one_chunk(data) if self._is_chunked and self.is_on else data


async def _wait_for_turn() -> None:
    """Lets one stream through at a time, with a look at every other socket in between."""
    if not (turn := _turn.get(None)):
        _turn.set(turn := asyncio.Lock())
    async with turn:
        await asyncio.sleep(0)


def as_one_chunk(data: bytes) -> bytes:
    """Joins whole HTTP chunks, since each costs a trip through every layer of the client.

    A read that begins or ends inside a chunk, or holds the last one, is left as it is.
    """
    pieces, at = [], 0
    while head := _CHUNK_HEAD.match(data, at):
        at = head.end() + int(head[1], 16)
        if not data.startswith(b"\r\n", at):
            return data
        pieces.append(data[head.end() : at])
        at += 2
    if at != len(data) or len(pieces) < 2:
        return data
    return b"%x\r\n%b\r\n" % (sum(map(len, pieces)), b"".join(pieces))
