"""What streams cost, and how well they keep up."""

import asyncio
import statistics
from functools import partial

from benchmarks import load
from benchmarks.contenders import Contender
from benchmarks.figures import Figures, percentile_ms
from benchmarks.provider import TOKENS_PER_SECOND, Order

SECONDS = 20
# What has not arrived this long after the last stream should have ended was not delivered.
GRACE_SECONDS = 2


async def measure(contender: Contender, provider: int, loads: list[int]) -> Figures:
    figures: Figures = {}
    for streams in loads[-2:]:
        found = await _measure(contender, provider, streams)
        figures |= {f"{streams} streams: {name}": figure for name, figure in found.items()}
    return figures


async def _measure(contender: Contender, provider: int, streams: int) -> Figures:
    async with contender.serve(provider) as subject:
        chat, tokens = partial(contender.chat, subject), SECONDS * TOKENS_PER_SECOND
        await load.warm_up(chat)
        idle_megabytes = subject.megabytes()
        async with load.opened(chat, streams) as chats:
            cpu_before = subject.cpu_seconds()
            beginning = asyncio.create_task(load.begin(chats, partial(Order, tokens)))
            await asyncio.sleep(SECONDS - 1)
            grown = subject.megabytes() - idle_megabytes
            await asyncio.sleep(1 + streams / load.STARTS_PER_SECOND + GRACE_SECONDS)
            cpu = subject.cpu_seconds() - cpu_before
            beginning.cancel()
            lags = [lag for each in chats for lag in each.lags]
            rates = [len(each.updates) / SECONDS for each in chats]
    return {
        "tokens delivered (%)": 100 * len(lags) / (streams * tokens),
        "behind the provider, p95 (ms)": percentile_ms(lags, 95),
        "updates a second": statistics.median(rates),
        "CPU per 1,000 tokens (s)": cpu / len(lags) * 1000,
        "memory per stream (KB)": grown * 1000 / streams,
    }
