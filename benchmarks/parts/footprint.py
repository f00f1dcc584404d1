"""Starting, and memory when idle and over many runs."""

import asyncio
import statistics
from functools import partial

from benchmarks import load, subjects
from benchmarks.clients.api import ApiChat
from benchmarks.clients.page import PageChat
from benchmarks.contenders import Contender
from benchmarks.figures import Figures
from benchmarks.provider import Order

STARTS = 3
RUNS = 5000
RUNS_AT_ONCE = 10
# By then the caches are full.
SETTLED_AFTER = 1000


async def measure(contender: Contender, provider: int) -> Figures:
    seconds, megabytes = [], []
    for _ in range(STARTS):
        async with contender.serve(provider) as subject:
            await load.warm_up(partial(contender.chat, subject))
            seconds.append(subject.seconds_to_start)
            megabytes.append(subject.megabytes())
    return {
        "Restart to ready (s)": statistics.median(seconds),
        "Memory, idle (MB)": statistics.median(megabytes),
    }


async def measure_growth(provider: int) -> Figures:
    """Of every ten runs two are a page's. Half are stopped, and half finish."""
    figures = {}
    async with subjects.stopproject(provider, people=RUNS_AT_ONCE) as subject:

        async def run(number: int) -> None:
            async with (ApiChat if number % 5 else PageChat)(subject) as chat:
                if number % 2:
                    await chat.ask(Order(head_start=100)).time_first_token()
                    await chat.time_stop()
                else:
                    await chat.ask(Order(1, head_start=100)).reading

        for done in range(RUNS_AT_ONCE, RUNS + 1, RUNS_AT_ONCE):
            await asyncio.gather(*map(run, range(RUNS_AT_ONCE)))
            if done in {SETTLED_AFTER, RUNS}:
                figures[f"Memory after {done:,} runs (MB)"] = subject.megabytes()
    return figures
