"""One person stops their runs while another does each heavy thing that the product allows."""

import asyncio
import time
from collections.abc import AsyncIterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack, closing
from dataclasses import replace
from multiprocessing import get_context

from benchmarks import load, subjects
from benchmarks.clients.api import ApiChat
from benchmarks.figures import Figures
from benchmarks.heavy import actor
from benchmarks.heavy.things import THINGS
from benchmarks.provider import Order
from benchmarks.subjects import Subject
from benchmarks.wire import Connection

HANG_UP, REPLY = "Slowest hang-up (ms)", "Slowest reply (ms)"
# So many runs are kept ready, or a stall might fall on a start and no stop would see it.
READY_RUNS = 3


async def measure(provider: int) -> AsyncIterator[tuple[str, Figures]]:
    """The heavy person has a process of their own, so that their work is not on this clock."""
    loop = asyncio.get_running_loop()
    async with subjects.stopproject(provider, scene="heavy") as subject:
        theirs = replace(subject, token=subject.seeded["bystander"])
        await load.warm_up(lambda: ApiChat(theirs, "bystander"))
        cast = (subject.url, subject.seeded)
        with ProcessPoolExecutor(1, get_context("spawn"), actor.enter, cast) as process:
            for name in THINGS:
                await loop.run_in_executor(process, actor.prepare, name)
                async with Bystander(theirs) as bystander:
                    figures = await bystander.endure(loop.run_in_executor(process, actor.act))
                yield name, figures


class Bystander(AsyncExitStack):
    def __init__(self, subject: Subject) -> None:
        super().__init__()
        self._subject = subject
        self._ready: asyncio.Queue[ApiChat] = asyncio.Queue()
        self._page_seconds: list[float] = []
        self._megabytes: list[float] = []

    async def __aenter__(self) -> "Bystander":
        for _ in range(READY_RUNS):
            await self._begin_run()
        return self

    async def endure(self, heavy: asyncio.Future[None]) -> Figures:
        hang_ups, replies, started = [], [], time.perf_counter()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._open_pages(heavy))
            tasks.create_task(self._watch_memory(heavy))
            while not heavy.done():
                chat = await self._ready.get()
                tasks.create_task(self._begin_run())
                hang_ups.append(await chat.time_stop())
                replies.append(chat.seconds_to_reply)
                await chat.__aexit__()
        await heavy
        return {
            HANG_UP: max(hang_ups) * 1000,
            REPLY: max(replies) * 1000,
            "Slowest page (ms)": max(self._page_seconds) * 1000,
            "Peak memory (MB)": max(self._megabytes),
            "Stops": len(hang_ups),
            "Seconds": time.perf_counter() - started,
        }

    async def _begin_run(self) -> None:
        chat = await self.enter_async_context(ApiChat(self._subject, "bystander"))
        await chat.ask(Order()).time_first_token()
        self._ready.put_nowait(chat)

    async def _open_pages(self, heavy: asyncio.Future[None]) -> None:
        cookie = {"Cookie": f"sessionid={self._subject.seeded['bystander_session']}"}
        with closing(await Connection.open(self._subject.port, cookie)) as browser:
            while not heavy.done():
                started = time.perf_counter()
                await browser.get("/chats")
                self._page_seconds.append(time.perf_counter() - started)
                await asyncio.wait([heavy], timeout=0.5)

    async def _watch_memory(self, heavy: asyncio.Future[None]) -> None:
        while not heavy.done():
            self._megabytes.append(self._subject.megabytes())
            await asyncio.sleep(0.02)
