"""Measures what the gateway adds to a coding agent's first token, and what it stores of a session.

Run it on Linux, as python -m benchmarks.gateway. It fails if the target is missed.
"""

import argparse
import asyncio
import json
import re
import sqlite3
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from functools import partial
from statistics import median
from typing import NamedTuple

from benchmarks import subjects
from benchmarks.clients.coding_agent import ChatSession, ResponsesSession, prose
from benchmarks.figures import Columns, Figures, hardware, percentile_ms, print_table, shown
from benchmarks.looping_provider import FIRST_TOKEN, LoopingProvider
from benchmarks.parts.costs import COUNTING, PUNCTUATION, statements_of
from benchmarks.subjects import Subject
from benchmarks.wire import Connection

TARGET_MS = 15
STEPS = 50
WARM_UP_STEPS = 5
# With results of this size, the fiftieth request has about 100 kB.
RESULT_BYTES = 900
# With these, the last request has about 500 kB.
STORED_STEPS, STORED_RESULT_BYTES = 100, 4300
# The time that the client's tool takes.
TOOL_SECONDS = 0.05
ROUTES = {"Chat completions": ChatSession, "Responses": ResponsesSession}
_CALL_ID = re.compile(r'"(?:call_)?id": ?"(call_\w+)"')


class Sample(NamedTuple):
    size: int
    seconds: float
    # How far the meter had moved at the first token, and when the reply had ended.
    to_first_token: float
    to_end: float


class Bench:
    """One server, and a client that can also go round it to the provider."""

    def __init__(self, subject: Subject, provider: LoopingProvider, provider_port: int) -> None:
        self.subject, self.provider, self.provider_port = subject, provider, provider_port

    async def prepare(self, route: type[ChatSession], model: str) -> Callable[[], ChatSession]:
        """Has the provider speak the client's format, so that the client could call it directly."""
        with closing(await Connection.open(self.subject.port, self.subject.auth)) as staff:
            path = f"/api/providers/{self.subject.seeded['provider']}"
            staff.request("PATCH", path, json.dumps({"wire": route.wire}))
            assert (await staff.read())[0] == "200"
        session = partial(route, model or self.subject.seeded["model"])
        await self.loop(session(), WARM_UP_STEPS)
        return session

    async def loop(
        self,
        session: ChatSession,
        steps: int,
        *,
        is_direct: bool = False,
        result_bytes: int = RESULT_BYTES,
        meter: Callable[[], float] = float,
    ) -> list[Sample]:
        port = self.provider_port if is_direct else self.subject.port
        headers = self.subject.auth | {"Content-Type": "application/json"}
        samples = []
        with closing(await Connection.open(port, headers)) as connection:
            for _ in range(steps):
                sample, call_id = await self._step(connection, session, meter)
                samples.append(sample)
                session.add_step(FIRST_TOKEN, call_id, prose(result_bytes))
                await asyncio.sleep(TOOL_SECONDS)
        return samples

    async def _step(
        self, connection: Connection, session: ChatSession, meter: Callable[[], float]
    ) -> tuple[Sample, str]:
        body, reading, started = session.body(), meter(), time.perf_counter()
        connection.request("POST", session.path, body)
        status, length = await connection.read_head()
        assert status == "200", await connection.reader.read(length or 1000)
        pieces = connection.read_chunks()
        while FIRST_TOKEN.encode() not in await anext(pieces):
            pass
        seconds, to_first_token = time.perf_counter() - started, meter() - reading
        self.provider.go_on.release()
        rest = b"".join([piece async for piece in pieces]).decode()
        call_id = _CALL_ID.search(rest)
        assert call_id, rest
        return Sample(len(body), seconds, to_first_token, meter() - reading), call_id[1]

    def cpu_ms(self) -> float:
        """Reads the clock that clock_getcpuclockid(3) names, since psutil counts in 10 ms."""
        return time.clock_gettime(~self.subject.process.pid << 3 | 2) * 1000

    def statements(self) -> float:
        return sum(each.verb not in PUNCTUATION for each in statements_of(self.subject))

    def stored_bytes(self) -> int:
        with closing(sqlite3.connect(self.subject.seeded["database"])) as database:
            pages, free, size = (
                database.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("page_count", "freelist_count", "page_size")
            )
        return int((pages - free) * size)


@asynccontextmanager
async def bench_with(settings: str) -> AsyncIterator[Bench]:
    port = await (provider := LoopingProvider()).listen()
    async with subjects.stopproject(port, scene="gateway", settings=settings) as subject:
        yield Bench(subject, provider, port)


async def time_steps(bench: Bench, session: Callable[[], ChatSession], loops: int) -> Figures:
    direct, through = [], []
    for _ in range(loops):
        direct.append(await bench.loop(session(), STEPS, is_direct=True))
        through.append(await bench.loop(session(), STEPS, meter=bench.cpu_ms))
    figures: Figures = {}
    added: list[float] = []
    for step in range(STEPS):
        usual = median(loop[step].seconds for loop in direct)
        samples = [loop[step] for loop in through]
        added += (over := [sample.seconds - usual for sample in samples])
        if step + 1 in {1, STEPS}:
            figures |= {
                f"Step {step + 1}: the request (kB)": samples[0].size / 1000,
                f"Step {step + 1}: first token, direct, p50 (ms)": usual * 1000,
                f"Step {step + 1}: added, p50 (ms)": median(over) * 1000,
                f"Step {step + 1}: CPU until then (ms)": median(s.to_first_token for s in samples),
            }
    return figures | {
        "Any step: added, p50 (ms)": percentile_ms(added, 50),
        "Any step: added, p95 (ms)": percentile_ms(added, 95),
        "Any step: CPU in all (ms)": median(sample.to_end for loop in through for sample in loop),
    }


async def count_statements(bench: Bench, session: ChatSession) -> Figures:
    """Takes the least of several steps, since the server's chores are counted too."""
    first, *later = await bench.loop(session, STEPS, meter=bench.statements)
    return {
        "Step 1: SQL statements to the first token": first.to_first_token,
        "Last steps: SQL statements to the first token": min(s.to_first_token for s in later[-5:]),
        "Last steps: SQL statements in all": min(s.to_end for s in later[-5:]),
    }


async def weigh(bench: Bench, session: ChatSession) -> Figures:
    before = bench.stored_bytes()
    samples = await bench.loop(session, STORED_STEPS, result_bytes=STORED_RESULT_BYTES)
    return {
        f"{STORED_STEPS} steps: the last request (kB)": samples[-1].size / 1000,
        f"{STORED_STEPS} steps: all requests (kB)": sum(each.size for each in samples) / 1000,
        f"{STORED_STEPS} steps: the database grew by (kB)": (bench.stored_bytes() - before) / 1000,
    }


async def main(loops: int, model: str) -> list[str]:
    columns: Columns = defaultdict(dict)
    async with bench_with("stopproject.settings") as bench:
        for name, route in ROUTES.items():
            session = await bench.prepare(route, model)
            columns[name] |= await time_steps(bench, session, loops)
            columns[name] |= await weigh(bench, session())
    async with bench_with(COUNTING) as bench:
        for name, route in ROUTES.items():
            session = await bench.prepare(route, model)
            columns[name] |= await count_statements(bench, session())
    print(f"{hardware()}.")
    print_table(columns)
    return [
        f"{name}: {row} is {shown(figure)}, against {TARGET_MS}"
        for name, figures in columns.items()
        for row, figure in figures.items()
        if row.endswith("added, p50 (ms)") and figure >= TARGET_MS
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loops", type=int, default=15, help="How many loops are timed.")
    parser.add_argument("--model", default="", help="An agent's id, instead of the offered model.")
    if missed := asyncio.run(main(**vars(parser.parse_args()))):
        sys.exit("\n- ".join(["\nMissed:", *missed]))
