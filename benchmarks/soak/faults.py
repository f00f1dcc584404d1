"""Each fault does its harm, and then puts back what it took away."""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import anyio

from benchmarks.cluster import Cluster, Worker
from benchmarks.soak import stored
from benchmarks.soak.client import Client

LEASE_SECONDS = 5
DRAIN_SECONDS = 0.3


@dataclass
class Fault:
    """Before it strikes, a crowd of turns gathers on its victim, each waiting somewhere."""

    name: str
    site: Cluster
    client: Client
    victim: Worker
    places_left: int
    waiting: int = 0
    struck: asyncio.Event = field(default_factory=asyncio.Event)
    over: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def other(self) -> Worker:
        return next(worker for worker in self.site.workers if worker is not self.victim)

    @property
    def seconds_to_cut(self) -> float:
        """About how long it is until the victim's runs have passed to another worker."""
        return DRAIN_SECONDS + 0.7 if "restart" in self.name else LEASE_SECONDS + 1

    async def strike(self) -> None:
        self.places_left = 0
        self.struck.set()
        await FAULTS[self.name](self)
        self.over.set()


async def kill_worker(fault: Fault) -> None:
    await fault.victim.end(signal.SIGKILL)
    with fault.client.avoiding(fault.victim.port):
        await asyncio.sleep(LEASE_SECONDS)  # Then the other worker and its own restart race.
        await fault.victim.start()


async def freeze_worker(fault: Fault) -> None:
    with _frozen(fault, fault.victim):
        await asyncio.sleep(LEASE_SECONDS + 4)


async def freeze_three_times(fault: Fault) -> None:
    """A turn that loses three workers must stay failed."""
    for worker in (fault.victim, fault.other, fault.victim):
        with _frozen(fault, worker), anyio.move_on_after(4 * LEASE_SECONDS):
            await asyncio.sleep(LEASE_SECONDS + 1)
            while await stored.is_any_run_stranded(fault.site.postgres.url):  # noqa: ASYNC110
                await asyncio.sleep(0.5)
        await asyncio.sleep(2)


async def rolling_restart(fault: Fault) -> None:
    for worker in (fault.victim, fault.other):
        await _restart(fault, worker)


async def restart_both(fault: Fault) -> None:
    await asyncio.gather(*(_restart(fault, worker) for worker in fault.site.workers))


async def kill_redis(fault: Fault) -> None:
    await asyncio.to_thread(fault.site.redis.stop, signal.SIGKILL)
    await asyncio.sleep(4)
    await asyncio.to_thread(fault.site.redis.start)


async def crash_postgresql(fault: Fault) -> None:
    await asyncio.to_thread(fault.site.postgres.stop, signal.SIGQUIT)
    await asyncio.sleep(2)
    await asyncio.to_thread(fault.site.postgres.start)


@contextmanager
def _frozen(fault: Fault, worker: Worker) -> Iterator[None]:
    with fault.client.avoiding(worker.port):
        worker.process.send_signal(signal.SIGSTOP)
        yield
        worker.process.send_signal(signal.SIGCONT)


async def _restart(fault: Fault, worker: Worker) -> None:
    await worker.end()
    with fault.client.avoiding(worker.port):
        await worker.start()


FAULTS = {
    fault.__name__: fault
    for fault in (
        *(kill_worker, freeze_worker, freeze_three_times, rolling_restart, restart_both),
        *(kill_redis, crash_postgresql),
    )
}
