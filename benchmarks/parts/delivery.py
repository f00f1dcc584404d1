"""What streams and runs cost, and how well streams keep up."""

import asyncio
import statistics
import time
from functools import partial

from benchmarks import load
from benchmarks.contenders import Contender
from benchmarks.figures import Figures, percentile_ms
from benchmarks.provider import Order

SETTLING_SECONDS = 2
SECONDS = 15
# What has not arrived this long after the end of those seconds was not delivered.
GRACE_SECONDS = 2
SHORT_RUNS = 50


async def measure(contender: Contender, provider: int, loads: list[int]) -> Figures:
    figures = await _measure_short_runs(contender, provider)
    for streams in loads[-2:]:
        found = await _measure_streams(contender, provider, streams)
        figures |= {f"{streams} streams: {name}": figure for name, figure in found.items()}
    return figures


async def _measure_short_runs(contender: Contender, provider: int) -> Figures:
    """What a run costs apart from its tokens, which the steady streams leave out."""
    async with contender.serve(provider) as subject:
        chat = partial(contender.chat, subject)
        await load.warm_up(chat)
        async with load.opened(chat, SHORT_RUNS) as chats:
            cpu_before = subject.cpu_seconds()
            for each in chats:
                await each.ask(Order(3)).reading
            await asyncio.sleep(GRACE_SECONDS)
            return {"CPU per run (ms)": (subject.cpu_seconds() - cpu_before) * 1000 / SHORT_RUNS}


async def _measure_streams(contender: Contender, provider: int, streams: int) -> Figures:
    async with contender.serve(provider) as subject:
        chat = partial(contender.chat, subject)
        await load.warm_up(chat)
        idle_megabytes = subject.megabytes()
        async with load.opened(chat, streams) as chats:
            await load.begin(chats)
            await asyncio.sleep(SETTLING_SECONDS)
            start, cpu_before = time.perf_counter(), subject.cpu_seconds()
            received_before = sum(len(each.lags) for each in chats)
            firsts = [len(each.order.sent_at) for each in chats]
            await asyncio.sleep(SECONDS)
            end, cpu = time.perf_counter(), subject.cpu_seconds() - cpu_before
            received = sum(len(each.lags) for each in chats) - received_before
            sent = [len(each.order.sent_at) for each in chats]
            grown = subject.megabytes() - idle_megabytes
            await asyncio.sleep(GRACE_SECONDS)
            lags = [each.lags[:count] for each, count in zip(chats, sent, strict=True)]
    steady = [lag for each, first in zip(lags, firsts, strict=True) for lag in each[first:]]
    updates = [sum(start <= at < end for at in each.updates) for each in chats]
    return {
        "tokens delivered (%)": 100 * sum(map(len, lags)) / sum(sent),
        "behind the provider, p95 (ms)": percentile_ms(steady, 95),
        "the same with their starts (ms)": percentile_ms([x for each in lags for x in each], 95),
        "updates a second": statistics.median(updates) / (end - start),
        "CPU per 1,000 tokens (s)": cpu / received * 1000,
        "memory per stream (KB)": grown * 1000 / streams,
    }
