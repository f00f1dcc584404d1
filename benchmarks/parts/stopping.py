"""Stop and the first token, idle and beside other streams."""

from contextlib import AsyncExitStack
from functools import partial

from benchmarks import load
from benchmarks.clients.chat import Chat
from benchmarks.contenders import Contender
from benchmarks.figures import Figures, percentile_ms

STOPS = 100


def beside(streams: int) -> str:
    return f"beside {streams} streams" if streams else "idle"


async def measure(contender: Contender, provider: int, loads: list[int]) -> Figures:
    figures: Figures = {}
    async with contender.serve(provider) as subject, AsyncExitStack() as stack:
        chat, others = partial(contender.chat, subject), list[Chat]()
        await load.warm_up(chat)
        for streams in [0, *loads]:
            more = await stack.enter_async_context(load.opened(chat, streams - len(others)))
            await load.begin(more)
            others += more
            first_tokens, stops = await load.time_stops(chat, STOPS)
            assert not any(other.reading.done() for other in others), "the load ended too soon"
            figures |= {
                f"Stop, {beside(streams)}, p50 (ms)": percentile_ms(stops, 50),
                f"Stop, {beside(streams)}, p99 (ms)": percentile_ms(stops, 99),
                f"First token, {beside(streams)}, p50 (ms)": percentile_ms(first_tokens, 50),
            }
    return figures
