"""How async code reaches the database: on a few threads that keep their connections.

Django's default would give each open stream a thread and a connection of its own.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import ParamSpec, TypeVar
from weakref import WeakValueDictionary

from asgiref.sync import sync_to_async
from django.core.exceptions import ObjectDoesNotExist
from django.db import DataError, Error, InterfaceError, OperationalError, connection

from agents.errors import Refusal
from agents.wording import Wording
from stopproject import full_disk
from stopproject.logs import about

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

# The database is down, locked or full. These faults pass.
OUTAGE = (OperationalError, InterfaceError)
# A request that meets one of these is refused in words, by `refusal_for`.
EXPLAINED = (*OUTAGE, DataError)
QUIET_SECONDS = 10

_quick_readers = ThreadPoolExecutor(2, "db-look-up")
_readers = ThreadPoolExecutor(3, "db-read")
_rendering = asyncio.Semaphore(2)
_slow_readers = ThreadPoolExecutor(2, "db-read-slowly")
_carriers = ThreadPoolExecutor(2, "db-carry")
_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
# SQLite admits one writer. A queue is fair, where threads polling for its lock are not.
_writer = ThreadPoolExecutor(1, "db-write")


@dataclass
class Outages:
    last_at: float = -math.inf
    logged_at: float = -math.inf
    count: int = 0

    @property
    def seconds_since(self) -> float:
        return time.monotonic() - self.last_at

    def note(self, error: BaseException) -> None:
        self.last_at, self.count = time.monotonic(), self.count + 1
        if self.last_at - self.logged_at > QUIET_SECONDS:
            self.logged_at = self.last_at
            logger.error("database failed", extra=about("database_failed", error=error))


outages = Outages()


async def read(query: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    return await _run_on(_readers, lambda: query(*args, **kwargs))


async def read_slowly(query: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs a slow read, which must not take a thread that a live run may need."""
    return await _run_on(_slow_readers, lambda: query(*args, **kwargs))


async def read_for(username: str, query: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs a slow read for a person. Their reads take turns, which leaves others a thread.

    Visitors share the empty username.
    """
    async with _turns.setdefault(username, asyncio.Lock()):
        return await read_slowly(query, *args, **kwargs)


async def render(page: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs a read that a person waits for and that may be long. It leaves a thread for runs."""
    await _rendering.acquire()
    work = asyncio.create_task(read(_again_if_torn, lambda: page(*args, **kwargs)))
    work.add_done_callback(_end_rendering)
    return await asyncio.shield(work)  # Its thread stays busy although its reader has left.


async def look_up(query: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Reads a few rows by an index, and no more: Stop, the poll and the lease need its threads."""
    return await _run_on(_quick_readers, lambda: query(*args, **kwargs))


async def carry(work: Callable[[], T]) -> T:
    """Moves a file's bytes to or from the storage, which on PostgreSQL borrows a connection."""

    def then_let_go() -> T:
        try:
            return work()
        finally:
            connection.close()

    return await _run_on(_carriers, then_let_go)


async def write(change: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Changes land in the order of their calls. One that has begun lands despite a cancel."""
    return await _run_on(_writer, lambda: change(*args, **kwargs))


async def write_apart(change: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Writes on the request's own thread. Django closes its connection after the reply."""
    return await sync_to_async(change)(*args, **kwargs)


def is_outage(error: BaseException) -> bool:
    return bool(BaseExceptionGroup("", [error]).subgroup(OUTAGE))


def refusal_for(error: BaseException) -> Refusal:
    """The database's own words stay in the log, since they name its address."""
    if isinstance(error, DataError):
        message = Wording(
            "The request holds a value that cannot be stored, such as a NUL character."
        )
        return Refusal(400, "invalid_request", message)
    outages.note(error)
    if "full" in str(error) or "No space" in str(error):
        return Refusal(503, "database_unavailable", full_disk.MESSAGE)
    message = Wording("The server cannot use its database just now. Try again shortly.")
    return Refusal(503, "database_unavailable", message)


def _again_if_torn(page: Callable[[], T]) -> T:
    """A row may be deleted between two of a page's queries. A second try finds it gone at once."""
    try:
        return page()
    except ObjectDoesNotExist:
        return page()


def _end_rendering(work: asyncio.Task[T]) -> None:
    _rendering.release()
    if not work.cancelled():
        work.exception()  # Or a refusal that nobody awaits any longer would be logged.


async def _run_on(executor: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(executor, _reconnecting_after_failure, work)


def _reconnecting_after_failure(work: Callable[[], T]) -> T:
    try:
        return work()
    except Error as error:
        if isinstance(error, OUTAGE):
            outages.note(error)
        connection.close()
        raise
