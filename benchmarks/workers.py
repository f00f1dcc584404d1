"""Two workers on PostgreSQL and Redis: what a Stop costs across them, and what faults cost."""

import asyncio
import random
import signal
import sys
import time
from contextlib import suppress

import httpx

from benchmarks.cluster import Cluster, cluster
from benchmarks.figures import Figures, percentile_ms, print_table, unmet
from benchmarks.provider import ENDLESS, Provider
from benchmarks.stream import Stream
from benchmarks.subjects import Subject

STOPS = 50


async def time_stops(owner: Subject, asked: Subject, provider: Provider) -> list[float]:
    pauses, stops = random.Random(1), []
    for _ in range(STOPS):
        stream = Stream(owner, ENDLESS)
        await stream.first_token
        await asyncio.sleep(pauses.uniform(0.05, 0.15))
        stops.append(await stream.time_stop(provider, through=asked))
    return stops


async def time_viewer(owner: Subject, other: Subject) -> Figures:
    stream = Stream(owner, 300)
    await stream.first_token
    viewer = Stream(other, stream.tokens, watching=stream.run_id)
    await asyncio.gather(stream.reading, viewer.reading)
    assert viewer.text == stream.text
    return {"A viewer elsewhere is behind the provider, p95 (ms)": percentile_ms(viewer.lags, 95)}


async def time_kill(site: Cluster) -> Figures:
    owner, other = (worker.subject for worker in site.workers)
    stream = Stream(owner, ENDLESS)
    await stream.first_token
    viewer = Stream(other, ENDLESS, watching=stream.run_id)
    await asyncio.sleep(2.9)
    killed_at = time.perf_counter()
    await site.workers[0].end(signal.SIGKILL)
    with suppress(ValueError, ConnectionError):
        await stream.reading
    await viewer.reading
    closed_after = time.perf_counter() - killed_at
    async with httpx.AsyncClient(headers=other.auth, trust_env=False) as client:
        reply = await client.get(f"{other.url}/api/conversations/{stream.conversation_id}")
    last_saved = float(reply.json()["messages"][-1]["text"].split()[-1])
    return {
        "A killed worker's run is closed out (s)": closed_after,
        "Of its text is lost (s)": killed_at - last_saved,
    }


async def main() -> list[str]:
    provider = Provider()
    async with asyncio.timeout(600), cluster(await provider.listen()) as site:
        owner, other = (worker.subject for worker in site.workers)
        await asyncio.gather(Stream(owner, 3).reading, Stream(other, 3).reading)  # Warms up.
        local = percentile_ms(await time_stops(owner, owner, provider), 50)
        across = percentile_ms(await time_stops(owner, other, provider), 50)
        figures = {"Stop, local, p50 (ms)": local, "Stop, across workers, p50 (ms)": across}
        figures |= await time_viewer(owner, other)
        site.redis.stop(signal.SIGKILL)
        slowest = max(await time_stops(owner, other, provider)) * 1000
        figures["Stop, across workers with Redis down, slowest (ms)"] = slowest
        site.redis.start()
        figures |= await time_kill(site)
    print_table({"Two workers": figures})
    return unmet(
        {
            "a stop across workers within 15 ms of a local one": across - local <= 15,
            "a stop without Redis within 1 s": slowest < 1000,
            "closed out within 15 s": figures["A killed worker's run is closed out (s)"] < 15,
        }
    )


if __name__ == "__main__":
    if missed := asyncio.run(main()):
        sys.exit(f"Missed: {'; '.join(missed)}.")
