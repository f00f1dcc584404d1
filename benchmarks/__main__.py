"""Measures stopproject and the bare relay on the same work, and fails if a target is missed."""

import argparse
import asyncio
import random
import sys
import time
from contextlib import closing

from benchmarks import subjects
from benchmarks.figures import Figures, percentile_ms, print_table, unmet
from benchmarks.provider import ENDLESS, TOKENS_PER_SECOND, Provider
from benchmarks.stream import Stream
from benchmarks.subjects import Subject
from benchmarks.wire import Connection

STOPS = 50
TREE_WIDTH = 20
STOP_ALL_ROUNDS = 5
STOP_ALL_STREAMS = 200
STOP_ALL = f"Stop-all, {STOP_ALL_STREAMS} streams, slowest of {STOP_ALL_ROUNDS} (ms)"
STEADY_SECONDS = 20
DEADLINE_SECONDS = 600


async def time_stops(subject: Subject, provider: Provider, label: str) -> Figures:
    pauses = random.Random(1)
    first_tokens, stops = [], []
    for _ in range(STOPS):
        stream = Stream(subject, ENDLESS)
        first_tokens.append(await stream.first_token)
        await asyncio.sleep(pauses.uniform(0.05, 0.15))
        stops.append(await stream.time_stop(provider))
    return {
        f"Stop, {label}, p50 (ms)": percentile_ms(stops, 50),
        f"Stop, {label}, p95 (ms)": percentile_ms(stops, 95),
        f"First token, {label}, p50 (ms)": percentile_ms(first_tokens, 50),
    }


async def time_stops_under_load(subject: Subject, provider: Provider, count: int) -> Figures:
    load = [Stream(subject, ENDLESS) for _ in range(count)]
    await asyncio.gather(*(stream.first_token for stream in load))
    figures = await time_stops(subject, provider, "under load")
    assert not any(stream.ending for stream in load), "the load ended before the measuring did"
    await asyncio.gather(*(stream.time_stop(provider) for stream in load))
    return figures


async def time_tree_stops(subject: Subject, provider: Provider) -> Figures:
    with closing(await Connection.open(subject.port)) as connection:
        agent = {"id": "lead", "name": "Lead", "delegates": ["assistant"]}
        connection.post("/api/agents", agent, Authorization=f"Bearer {subject.token}")
        await connection.read_json()
    pauses, stops = random.Random(1), []
    for _ in range(STOPS):
        stream = Stream(subject, TREE_WIDTH, "lead")
        calls = [f"{stream.name}-{index}" for index in range(TREE_WIDTH)]
        await asyncio.gather(*(provider.opened[name].wait() for name in calls))
        await asyncio.sleep(pauses.uniform(0.15, 0.25))
        stops.append(await stream.time_stop(provider, *calls))
    return {
        "Stop, tree of 20 calls, p50 (ms)": percentile_ms(stops, 50),
        "Stop, tree of 20 calls, p95 (ms)": percentile_ms(stops, 95),
    }


async def time_stop_all(subject: Subject, provider: Provider) -> Figures:
    times = []
    for _ in range(STOP_ALL_ROUNDS):
        load = [Stream(subject, ENDLESS) for _ in range(STOP_ALL_STREAMS)]
        await asyncio.gather(*(stream.first_token for stream in load))
        await asyncio.sleep(2)
        with closing(await Connection.open(subject.port)) as connection:
            started = time.perf_counter()
            connection.post("/api/stop-all", {}, **subject.auth)
            times.append(max([await provider.closed_at[stream.name] for stream in load]) - started)
            assert len((await connection.read_json())[1]["runIds"]) == STOP_ALL_STREAMS
        await asyncio.gather(*(stream.reading for stream in load))
    return {STOP_ALL: max(times) * 1000}


async def measure_delivery(subject: Subject, count: int) -> Figures:
    cpu_before = subject.cpu_seconds()
    load = [Stream(subject, STEADY_SECONDS * TOKENS_PER_SECOND) for _ in range(count)]
    await asyncio.gather(*(stream.reading for stream in load))
    lags = [lag for stream in load for lag in stream.lags]
    return {
        "Tokens delivered (%)": 100 * len(lags) / sum(stream.tokens for stream in load),
        "Behind the provider, p95 (ms)": percentile_ms(lags, 95),
        "CPU per 1,000 tokens (s)": (subject.cpu_seconds() - cpu_before) / len(lags) * 1000,
    }


async def measure(subject: Subject, provider: Provider, count: int) -> Figures:
    await Stream(subject, 3).reading  # Warms up.
    return {
        **await time_stops(subject, provider, "idle"),
        **await time_stops_under_load(subject, provider, count),
        **await measure_delivery(subject, count),
        "Memory afterwards (MB)": subject.process.memory_info().rss / 1e6,
        '"database is locked"': subject.log.read_text().count("database is locked"),
    }


def missed_targets(figures: Figures) -> list[str]:
    targets = {
        "every token delivered": figures["Tokens delivered (%)"] == 100,
        "no locked database": figures['"database is locked"'] == 0,
        "stop p50 under 100 ms": figures["Stop, under load, p50 (ms)"] < 100,
        "tree stop p95 under 50 ms": figures["Stop, tree of 20 calls, p95 (ms)"] < 50,
        "stop-all within 300 ms": figures[STOP_ALL] < 300,
    }
    return unmet(targets)


async def main(count: int) -> list[str]:
    provider = Provider()
    port = await provider.listen()
    async with asyncio.timeout(DEADLINE_SECONDS):
        async with subjects.relay(port) as subject:
            floor = await measure(subject, provider, count)
        async with subjects.stopproject(port) as subject:
            ours = await measure(subject, provider, count)
            ours |= await time_tree_stops(subject, provider)
            ours |= await time_stop_all(subject, provider)
    print(f"The load is {count} streams at {TOKENS_PER_SECOND} tokens/s.")
    print_table({"Bare relay": floor, "stopproject": ours})
    return missed_targets(ours)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=100, choices=range(1, 501), metavar="1-500")
    if missed := asyncio.run(main(parser.parse_args().streams)):
        sys.exit(f"Missed: {'; '.join(missed)}.")
