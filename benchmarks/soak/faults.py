"""Each does its harm, and then puts back what it took away."""

import asyncio
import signal

from benchmarks.cluster import Cluster, Worker

LEASE_SECONDS = 5


async def kill_worker(site: Cluster, worker: Worker) -> None:
    await worker.end(signal.SIGKILL)
    await asyncio.sleep(LEASE_SECONDS + 2)  # Or its own restart would close its runs out.
    await worker.start()


async def pause_worker(site: Cluster, worker: Worker) -> None:
    worker.process.send_signal(signal.SIGSTOP)
    await asyncio.sleep(LEASE_SECONDS + 4)
    worker.process.send_signal(signal.SIGCONT)


async def restart_worker(site: Cluster, worker: Worker) -> None:
    await worker.end()
    await worker.start()


async def restart_redis(site: Cluster, worker: Worker) -> None:
    await asyncio.to_thread(site.redis.stop, signal.SIGKILL)
    await asyncio.sleep(4)
    await asyncio.to_thread(site.redis.start)


async def crash_postgresql(site: Cluster, worker: Worker) -> None:
    await asyncio.to_thread(site.postgres.stop, signal.SIGQUIT)
    await asyncio.sleep(2)
    await asyncio.to_thread(site.postgres.start)


FAULTS = [kill_worker, pause_worker, restart_worker, restart_redis, crash_postgresql]
