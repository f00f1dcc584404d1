"""Starts the process's runner with the ASGI application, and drains it when the server stops."""

import asyncio
import contextvars
import signal
import sys
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import Any

import anyio
from django.conf import settings
from django.db import connections
from django.utils import timezone
from twisted.internet.defer import Deferred

from agents import broadcast, db
from agents.knowledge import embedder
from agents.llm.connection import warm_up
from agents.llm.price_table import load_table
from agents.llm.spares import spares
from agents.models import Provider, Step
from agents.runner import upkeep, workers
from agents.runner.consumer import Runner
from agents.tools.leash import WatchedThreads
from agents.workspace import sandboxing

Application = Callable[[Any, Any, Any], Awaitable[None]]

# How long open streams have, at shutdown, to say how their runs ended.
LAST_WORDS_SECONDS = 0.5
# How long the start waits for the sandbox, so that the first run has run_code too.
SANDBOX_WAIT_SECONDS = 2
# How long a busy thread may keep Python's lock from the event loop. A Stop needs it many times.
SWITCH_SECONDS = 0.0005


class ToolThreads(WatchedThreads):
    """A tool that uses the database from a thread must not keep a connection from the pool."""

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        def then_let_go() -> Any:
            try:
                return work(*args, **kwargs)
            finally:
                connections.close_all()

        return super().submit(then_let_go)


class RunnerService:
    """The runner, with the background tasks that it needs."""

    def __init__(self) -> None:
        self.runner = Runner()
        self._tasks: list[asyncio.Task[None]] = []
        self._opening: asyncio.Task[None] | None = None
        self._exit = ExitStack()

    def open(self) -> asyncio.Task[None]:
        self._opening = self._opening or self._spawn(self._open())
        return self._opening

    async def _open(self) -> None:
        self._exit.enter_context(workers.alive(self.runner.worker))
        asyncio.get_running_loop().set_default_executor(ToolThreads(max_workers=32))
        sys.setswitchinterval(SWITCH_SECONDS)
        await upkeep.attempt(upkeep.renew_lease, self.runner)
        self._spawn(broadcast.deliver_forever(self.runner.worker, self.runner.link))
        self._spawn(self.runner.listen())
        if self.runner.link:
            self._spawn(self.runner.link.keep_up())
        self._spawn(upkeep.keep_indexing(self.runner))
        for chore in upkeep.SECONDS_BETWEEN:
            self._spawn(upkeep.repeat(chore, self.runner))
        sandbox_check = self._spawn(sandboxing.check())
        await upkeep.attempt(upkeep.close_lost_runs, self.runner)
        await upkeep.attempt(upkeep.prepare_model, self.runner)
        await asyncio.to_thread(warm_up)
        await asyncio.to_thread(load_table)
        await asyncio.wait([sandbox_check], timeout=SANDBOX_WAIT_SECONDS)
        if self.runner.link:
            await self.runner.link.first_attempt.wait()
        self.runner.opened_at = timezone.now()
        self._spawn(upkeep.keep_claiming(self.runner))

    async def close(self) -> None:
        await asyncio.gather(self.runner.drain(settings.DRAIN_SECONDS), self._outlast_local_calls())
        await self.runner.services.targets.local_model.stop()
        await self.runner.services.mcp.close()
        await self.runner.services.folders.close()
        spares().close_soon()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if embedder.local_model:
            await embedder.local_model.end()
        if settings.USES_POSTGRESQL:
            with suppress(*db.OUTAGE), anyio.move_on_after(1):
                await db.write(workers.give_up_lease, self.runner.worker)
        self._exit.close()

    async def _outlast_local_calls(self) -> None:
        """The other workers on this machine may be using the model that this one runs."""
        calls = Step.objects.filter(provider__kind=Provider.Kind.LOCAL, ended_at=None)
        with anyio.move_on_after(settings.DRAIN_SECONDS), suppress(*db.OUTAGE):
            while self.runner.services.targets.local_model.is_ours and await db.read(calls.exists):  # noqa: ASYNC110
                await asyncio.sleep(0.1)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.append(asyncio.create_task(work, context=contextvars.Context()))
        return self._tasks[-1]


service = RunnerService()


def current_runner() -> Runner:
    return service.runner


async def _shut_down() -> None:
    service.runner.is_closing, loop = True, asyncio.get_running_loop()
    with suppress(ValueError):  # Under `runserver` this is not the main thread.
        signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(service.runner.hurry.set))
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    await service.close()
    if tasks:
        await asyncio.wait(tasks, timeout=LAST_WORDS_SECONDS)
    # Django orphans a cancelled request's subtasks, and one left pending can crash Python's exit.
    tasks |= asyncio.all_tasks() - {asyncio.current_task()}
    for task in tasks:
        task.cancel()
    await asyncio.wait([asyncio.gather(*tasks, return_exceptions=True)], timeout=LAST_WORDS_SECONDS)


class RunnerMiddleware:
    """Daphne has no lifespan events, so this hooks into the Twisted reactor beneath it."""

    def __init__(self, application: Application) -> None:
        # Imported late: importing it installs a reactor, and Daphne must install its own first.
        from twisted.internet import reactor

        self.application = application
        twisted: Any = reactor
        twisted.callLater(0, service.open)
        twisted.addSystemEventTrigger(
            "before", "shutdown", lambda: Deferred.fromFuture(asyncio.create_task(_shut_down()))
        )

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if not (opening := service.open()).done():
            await asyncio.shield(opening)
        await self.application(scope, receive, send)
