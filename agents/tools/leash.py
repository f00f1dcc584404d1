"""Holds a tool's work at arm's length, so that one which will not end cannot hold up its run."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

import anyio

from agents.errors import StillRunning, ToolError, describe
from agents.tools.definition import ToolResult

GRACE_SECONDS = 2
NAG_SECONDS = 1

_threads_of_tool: ContextVar[list[Future[Any]]] = ContextVar("threads_of_tool")
_renew_timeout: ContextVar[Callable[[], None]] = ContextVar("renew_timeout")
_pause_timeout: ContextVar["Pauser"] = ContextVar("pause_timeout")

Pauser = Callable[[], AbstractContextManager[None]]


def renew_timeout() -> None:
    """Starts the running call's timeout again, if its tool has a `max_timeout`."""
    if renew := _renew_timeout.get(None):
        renew()


def timeout_pauser() -> Pauser:
    """Returns what stops the running call's clock, from any task, while it waits for a person."""
    return _pause_timeout.get(nullcontext)


class WatchedThreads(ThreadPoolExecutor):
    """As the loop's default executor, it shows when a cancelled tool's thread is still busy."""

    def submit(self, /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = super().submit(*args, **kwargs)
        _threads_of_tool.get([]).append(future)
        return future


class Leash:
    def __init__(self, work: Callable[[], Awaitable[ToolResult]]) -> None:
        self._scope, self._slack = anyio.CancelScope(), anyio.CancelScope()
        self._threads: list[Future[Any]] = []
        self._outcome: ToolResult | ToolError | None = None
        # What the work raised, of which `result` gives only the words.
        self.fault: BaseException | None = None
        self._renewed_at = anyio.current_time()
        self._pauses, self._paused_at, self._paused_seconds = 0, 0.0, 0.0
        # A task group would wait for ever for work that will not end.
        self._task = asyncio.create_task(self._run(work))

    @property
    def has_ended(self) -> bool:
        return self._task.done() and all(thread.done() for thread in self._threads)

    @property
    def was_cancelled(self) -> bool:
        return self._scope.cancel_called

    @property
    def late_result(self) -> ToolResult | None:
        """Returns the work's result, even if it had been cancelled by then."""
        return self._outcome if isinstance(self._outcome, ToolResult) else None

    @property
    def doubt(self) -> str:
        """Says why the cancelled work may be going on, if the tool has said so."""
        return str(self._outcome) if isinstance(self._outcome, StillRunning) else ""

    async def result(self, timeout: float, max_timeout: float = 0) -> ToolResult:
        """Raises ToolError for any failure. On a cancel, the work gets GRACE_SECONDS to end."""
        try:
            limit = await self._wait(timeout, max(timeout, max_timeout))
        finally:
            await self._end()
        if isinstance(self._outcome, ToolResult):
            return self._outcome
        if self.was_cancelled:
            raise ToolError(f"It was cancelled after {limit}. Its effects are unknown.")
        raise self._outcome or ToolError("It cancelled itself.")

    async def _wait(self, timeout: float, max_timeout: float) -> str:
        """Returns when the work ends or its time is up, with words for the limit that applies."""
        self._renew()
        started = self._renewed_at
        while True:
            if self._pauses and not self._task.done():
                await asyncio.wait([self._task], timeout=timeout)
                continue
            latest = started + self._paused_seconds + max_timeout
            deadline = min(self._renewed_at + timeout, latest)
            if self._task.done() or deadline <= anyio.current_time():
                is_silent = deadline < latest
                return f"{timeout:g} s without progress" if is_silent else f"{max_timeout:g} s"
            await asyncio.wait([self._task], timeout=deadline - anyio.current_time())

    def _renew(self) -> None:
        self._renewed_at = anyio.current_time()

    @contextmanager
    def _paused(self) -> Iterator[None]:
        if not self._pauses:
            self._paused_at = anyio.current_time()
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            if not self._pauses:
                self._renew()
                self._paused_seconds += self._renewed_at - self._paused_at

    async def _run(self, work: Callable[[], Awaitable[ToolResult]]) -> None:
        _threads_of_tool.set(self._threads)
        _renew_timeout.set(self._renew)
        _pause_timeout.set(self._paused)
        try:
            with self._scope, self._slack:
                await anyio.lowlevel.checkpoint_if_cancelled()
                self._outcome = await work()
        except StillRunning as doubt:
            self._outcome = doubt
        except BaseException as error:  # SystemExit too, which would end the server.
            self.fault = error
            self._outcome = ToolError(describe(error) or "It failed, and did not say why.")

    async def _end(self) -> None:
        if self._task.done():
            return
        self._scope.cancel()
        with anyio.move_on_after(GRACE_SECONDS, shield=True):
            await asyncio.wait([self._task])
            while not self.has_ended:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        # A scope cancels again at every await, so code that swallows each one would spin for ever.
        self._slack.shield = True
        self._nag()

    def _nag(self) -> None:
        """Cancels the task once more every NAG_SECONDS, until it ends."""
        if self._task.cancel():
            asyncio.get_running_loop().call_later(NAG_SECONDS, self._nag)
