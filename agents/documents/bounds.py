"""Reads a file in a child process, which is bounded in memory and time and which Stop can kill."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import IO, TypeVar

import anyio

from agents.documents.confined import Refused, read_within
from agents.errors import Refusal, ToolError
from agents.tools.child import run_in_child
from agents.wording import Wording

T = TypeVar("T")

MAX_REPLY_BYTES = 256 * 2**20


class OutOfBounds(Refusal):
    """The reader was ended for its time or its memory, so nothing is known of the file."""

    def __init__(self, why: str) -> None:
        super().__init__(422, "unreadable", why)


@dataclass
class Bounds:
    """Each kind of caller has turns of its own, so that none can keep another waiting."""

    at_once: int
    seconds: float
    memory_bytes: int = 2**30
    turns: asyncio.Semaphore = field(init=False)

    def __post_init__(self) -> None:
        self.turns = asyncio.Semaphore(self.at_once)


ATTACHMENTS = Bounds(at_once=2, seconds=120)
DOCUMENTS = Bounds(at_once=1, seconds=300)
MADE_FILES = Bounds(at_once=2, seconds=90)
PAGES = Bounds(at_once=4, seconds=20, memory_bytes=2**29)
PREVIEWS = Bounds(at_once=2, seconds=20)
DIFFS = Bounds(at_once=2, seconds=5, memory_bytes=2**29)


async def run_reader(
    reader: Callable[[bytes], T],
    file: bytes | IO[bytes],
    bounds: Bounds,
    on_thread: Callable[..., Awaitable[bytes]] = asyncio.to_thread,
) -> T:
    """Raises a Refusal that says why the file cannot be read, and what to do.

    An open file is loaded only when its turn has come, so that a queue holds no memory. A stored
    one may be in the database, so its `on_thread` must be one of the database's.
    """
    async with bounds.turns:
        data = file if isinstance(file, bytes) else await on_thread(_content, file)
        try:
            with anyio.fail_after(bounds.seconds):
                outcome: T | Refused = await run_in_child(
                    read_within, bounds.memory_bytes, reader, data, max_reply_bytes=MAX_REPLY_BYTES
                )
        except TimeoutError:
            why = Wording(
                "It took too long to read: over {seconds} seconds. Split it, or save it again.",
                seconds=bounds.seconds,
            )
            raise OutOfBounds(why) from None
        except ToolError:  # Native code aborts when it runs out of memory, as it does on a fault.
            why = Wording(
                "It is damaged, or needs more than {limit:,} MiB of memory to read. "
                "Split it, or save it again.",
                limit=bounds.memory_bytes // 2**20,
            )
            raise OutOfBounds(why) from None
    if isinstance(outcome, Refused):
        raise Refusal(422, outcome.code, outcome.message)
    return outcome


def _content(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()
