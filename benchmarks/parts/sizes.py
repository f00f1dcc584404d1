"""The page's path on a long answer, a long conversation and many conversations, and on a tenth."""

import asyncio
from collections.abc import Callable
from functools import partial

from benchmarks import load, subjects
from benchmarks.clients.page import PageChat
from benchmarks.figures import Columns, Figures, percentile_ms
from benchmarks.provider import Order

TENTH, WHOLE = "A tenth", "Whole"
STREAMS = 10
STOPS = 30
STEADY_SECONDS = 8


async def measure(provider: int) -> Columns:
    columns: Columns = {TENTH: {}, WHOLE: {}}
    for column, share in ((TENTH, 10), (WHOLE, 1)):
        long_code = partial(Order, is_code=True, head_start=50_000 // share)
        cases = {
            "50,000-token answer": partial(_measure, order=long_code),
            "2,000-message conversation": partial(_measure, messages=2000 // share),
            "10,000 conversations": partial(_measure, chats=10_000 // share),
        }
        for case, measure_case in cases.items():
            found = await measure_case(provider)
            columns[column] |= {f"{case}: {name}": figure for name, figure in found.items()}
    return columns


async def _measure(
    provider: int, order: Callable[[], Order] = Order, chats: int = STREAMS, messages: int = 2
) -> Figures:
    first_tokens, stops, openings = [], [], []
    sizes = {"people": STREAMS, "chats": chats, "messages": messages}
    async with subjects.stopproject(provider, **sizes) as subject:
        await load.warm_up(partial(PageChat, subject))
        paths = iter(subject.chat_paths)
        async with load.opened(lambda: PageChat(subject, next(paths)), STREAMS) as streams:
            await load.begin(streams, order)
            await asyncio.gather(*map(_caught_up, streams))
            await asyncio.sleep(1)
            cpu, tokens = subject.cpu_seconds(), sum(len(each.lags) for each in streams)
            await asyncio.sleep(STEADY_SECONDS)
            cpu, tokens = subject.cpu_seconds() - cpu, sum(len(e.lags) for e in streams) - tokens
            for each in streams:
                await each.time_stop()
        again_and_again = subject.chat_paths[:STREAMS] * (STOPS // STREAMS)
        for path in again_and_again:
            async with PageChat(subject, path) as chat:
                openings.append(chat.seconds_to_open)
        for path in again_and_again:
            async with PageChat(subject, path) as chat:
                first_tokens.append(await chat.ask(order()).time_first_token())
                await _caught_up(chat)
                stops.append(await chat.time_stop())
    return {
        "CPU per 1,000 tokens (s)": cpu / tokens * 1000,
        "opening its page, p50 (ms)": percentile_ms(openings, 50),
        "stop, p50 (ms)": percentile_ms(stops, 50),
        "first token, p50 (ms)": percentile_ms(first_tokens, 50),
    }


async def _caught_up(chat: PageChat) -> None:
    while len(chat.lags) <= chat.order.head_start:  # noqa: ASYNC110
        await asyncio.sleep(0.02)
