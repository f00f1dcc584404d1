"""Reads a body less often when many are open, so that the event loop stays free to hear Stop.

A read costs far more than a token. Tokens that wait in the kernel's buffer are read together.
Streams also take turns, so where a machine cannot keep up, text falls behind and Stop does not.
"""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import nullcontext, suppress
from typing import ClassVar, Self

import anyio
from anyio.lowlevel import RunVar

# So few streams are read as their tokens come, and a run's pulse gathers those for its viewers.
FEW_STREAMS = 8
# Any pause outlasts that gathering, so that text waits for one or the other and never for both.
MIN_SECONDS = 0.06
MAX_SECONDS = 0.1
SECONDS_PER_OPEN_STREAM = 0.001
# While runs change workers, other streams are read less often, which shortens those runs' pause.
GIVING_WAY_SECONDS = 0.4
GIVES_WAY_FOR_SECONDS = 3
# A backlog is worked off over several turns, so that none of them is long.
BYTES_PER_TURN = 8192
CHUNKS_PER_TURN = 64
TURNS_AT_ONCE = 4
# The event loop takes this many passes to wake a reader, poll its socket and hand it the bytes.
PASSES_PER_READ = 4

_turns = RunVar[asyncio.Semaphore]("turns to read")
_gives_way_until = RunVar[float]("gives way until", default=0)


def pause_beside(open_streams: int) -> float:
    if open_streams <= FEW_STREAMS:
        return 0
    return min(max(open_streams * SECONDS_PER_OPEN_STREAM, MIN_SECONDS), MAX_SECONDS)


def give_way() -> None:
    _gives_way_until.set(anyio.current_time() + GIVES_WAY_FOR_SECONDS)


def pause_now(open_streams: int) -> float:
    usual = pause_beside(open_streams)
    return GIVING_WAY_SECONDS if usual and anyio.current_time() < _gives_way_until.get() else usual


class Pacer:
    """Hands on all of a body that has come.

    The HTTP client gives one chunk at a time and cannot say whether another is ready. So a task
    collects the chunks, and is held back between turns.
    """

    open_streams: ClassVar[int] = 0

    def __init__(self, chunks: AsyncGenerator[bytes, None]) -> None:
        # Off until the first token, which nobody should wait for.
        self.is_on = False
        self._chunks = chunks
        self._due = 0.0
        self._unread = bytearray()
        self._chunk_count = 0
        self._has_news, self._may_collect = asyncio.Event(), asyncio.Event()
        self._scope = anyio.CancelScope()

    async def __aenter__(self) -> Self:
        Pacer.open_streams += 1
        self._collecting = asyncio.create_task(self._collect())
        return self

    async def __aexit__(self, *exception: object) -> None:
        Pacer.open_streams -= 1
        self._scope.cancel()
        # An error that `read` has not raised came after all that the reader wanted.
        with anyio.CancelScope(shield=True), suppress(Exception):
            await self._collecting

    async def read(self) -> bytes:
        """Returns no bytes at the body's end. An error is raised after the bytes before it."""
        loop = asyncio.get_running_loop()
        # An interval counts from when it was due, or a busy loop would stretch every one.
        started = max(self._due, loop.time())
        if (pause := started - loop.time()) > 0:
            await asyncio.sleep(pause)
        await self._take_turn()
        if not self._unread and not self._collecting.done():
            self._has_news.clear()
            await self._has_news.wait()
        if not self._unread:
            await self._collecting
        self._may_collect.clear()
        has_caught_up = self.is_on and not self._is_full
        self._due = started + (pause_now(Pacer.open_streams) if has_caught_up else 0)
        taken, self._chunk_count = bytes(self._unread[:BYTES_PER_TURN]), 0
        del self._unread[:BYTES_PER_TURN]
        return taken

    async def skip_to_end(self, patience: float) -> None:
        self._may_collect.set()
        if not self._collecting.done():
            await asyncio.wait([self._collecting], timeout=patience)

    @property
    def _is_full(self) -> bool:
        return len(self._unread) >= BYTES_PER_TURN or self._chunk_count >= CHUNKS_PER_TURN

    async def _take_turn(self) -> None:
        if not (turns := _turns.get(None)):
            _turns.set(turns := asyncio.Semaphore(TURNS_AT_ONCE))
        async with turns if self.is_on else nullcontext():
            if not self._is_full:
                self._may_collect.set()
            for _ in range(PASSES_PER_READ if self.is_on else 1):
                await asyncio.sleep(0)

    async def _collect(self) -> None:
        try:
            with self._scope:
                await self._may_collect.wait()
                async for chunk in self._chunks:
                    self._unread += chunk
                    self._chunk_count += 1
                    self._has_news.set()
                    if self._is_full:
                        self._may_collect.clear()
                    await self._may_collect.wait()
        finally:
            self._has_news.set()
            await self._chunks.aclose()
