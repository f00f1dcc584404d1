"""A rolling restart of two workers under live answers, as those who are reading them see it."""

import argparse
import asyncio
import json
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress

import anyio

from benchmarks import script
from benchmarks.clients.lasting import ApiReader, PageReader, Reader
from benchmarks.cluster import Cluster, cluster
from benchmarks.figures import Figures, hardware, percentile_ms, print_table, unmet
from benchmarks.provider import END, HEAD, TOKENS_PER_SECOND, event
from benchmarks.subjects import ROOT
from benchmarks.wire import Connection

ANSWERS = 100
MAX_PAUSE_SECONDS = 3
STEADY_SECONDS = 3
STARTED_AT_ONCE = 10
# In characters, of the interrupted text that the model begins by repeating, as it is asked to.
REPEATED = 60

COMPLETE = "Complete, with no text lost or repeated"
TAKEN_BACK = "Answers in which shown text was taken back"
CALLED_TWICE = "Answers with two model calls at once"
LONGEST = "Longest pause, worst answer (ms)"


class Model:
    """Writes each answer until it is told to finish, from wherever the prompt shows it to be."""

    def __init__(self) -> None:
        self.is_finishing = False
        # The number of tokens in each answer that it has finished, by question.
        self.lengths: dict[str, int] = {}
        self.called_twice: set[str] = set()
        self._writing: set[str] = set()

    async def listen(self) -> int:
        server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024)
        return int(server.sockets[0].getsockname()[1])

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(ConnectionError, EOFError, asyncio.CancelledError):
            _, body = await Connection(reader, writer).read_json()
            name = next(m["content"] for m in body["messages"] if m["role"] == "user")
            said = "".join(m["content"] for m in body["messages"] if m["role"] == "assistant")
            self.called_twice |= self._writing & {name}
            self._writing.add(name)
            writing = asyncio.create_task(self._write(writer, name, said))
            try:
                await reader.read()
            finally:
                writing.cancel()
                self._writing.discard(name)

    async def _write(self, writer: asyncio.StreamWriter, name: str, said: str) -> None:
        first = number = len(script.NUMBERED.findall(said))
        repeat = script.text(first)[-REPEATED:].partition(" ")[2]
        writer.write(HEAD + (event({"content": repeat}, None) if repeat else b""))
        start = time.perf_counter()
        while not self.is_finishing:
            writer.write(event({"content": script.token(number)}, None))
            number += 1
            await asyncio.sleep(start + (number - first) / TOKENS_PER_SECOND - time.perf_counter())
        self.lengths[name] = number
        writer.write(event({}, "stop") + END)


async def readers_for(site: Cluster, kind: str, count: int) -> Sequence[Reader]:
    ports = [worker.port for worker in site.workers]
    if kind == "API":
        return [ApiReader(ports, f"program-{number}", site.token) for number in range(count)]
    seeding = [sys.executable, "-m", "benchmarks.seed", str(count), "plain"]
    env = site.env | {"DJANGO_SETTINGS_MODULE": "stopproject.settings"}
    seeded = json.loads((await anyio.run_process(seeding, env=env, cwd=ROOT, stderr=None)).stdout)
    return [PageReader(ports, f"page-{n}", key) for n, key in enumerate(seeded["sessions"])]


async def measure(site: Cluster, model: Model, readers: Sequence[Reader]) -> Figures:
    model.is_finishing, exits = False, []
    async with asyncio.TaskGroup() as tasks:
        for count, reader in enumerate(readers, 1):
            tasks.create_task(reader.read())
            if count % STARTED_AT_ONCE == 0:
                await reader.has_begun.wait()
        for reader in readers:
            await reader.has_begun.wait()
        await asyncio.sleep(STEADY_SECONDS)
        for reader in readers:
            reader.longest_pause = 0  # The rush of sends is no part of a restart.
        await asyncio.sleep(STEADY_SECONDS)
        steady = max(reader.longest_pause for reader in readers)
        for worker in site.workers:
            signalled = time.perf_counter()
            await worker.end()
            exits.append(time.perf_counter() - signalled)
            await worker.start()
            await asyncio.sleep(STEADY_SECONDS)
        model.is_finishing = True
    whole = [r for r in readers if r.text == script.text(model.lengths.get(r.name, 0))]
    pauses = [reader.longest_pause for reader in readers]
    return {
        "Answers": len(readers),
        COMPLETE: sum(reader.state == "done" for reader in whole),
        TAKEN_BACK: sum(reader.was_text_taken_back for reader in readers),
        CALLED_TWICE: sum(reader.name in model.called_twice for reader in readers),
        "Hand-overs": sum(len(reader.runs) - 1 for reader in readers),
        "Longest pause before the restarts (ms)": steady * 1000,
        "Longest pause, median answer (ms)": percentile_ms(pauses, 50),
        LONGEST: max(pauses) * 1000,
        "From SIGTERM to exit, slower worker (s)": max(exits),
    }


async def main(answers: int, kinds: list[str]) -> list[str]:
    model, columns = Model(), {}
    variables = {"STOPPROJECT_TITLES": "first-words"}
    async with asyncio.timeout(900), cluster(await model.listen(), **variables) as site:
        for kind in kinds:
            columns[kind] = await measure(site, model, await readers_for(site, kind, answers))
        logs = "".join(worker.log.read_text() for worker in site.workers)
    print(f"{hardware()}.")
    print_table(columns)
    each = columns.values()
    return unmet(
        {
            "all complete": all(figures[COMPLETE] == answers for figures in each),
            "no text taken back": not any(figures[TAKEN_BACK] for figures in each),
            "one call at a time": not model.called_twice,
            "no pause over 3 s": max(f[LONGEST] for f in each) <= MAX_PAUSE_SECONDS * 1000,
            f"no error logged:\n{logs[logs.find('Traceback') :][:3000]}": "Traceback" not in logs,
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=ANSWERS, help="At least 2.")
    parser.add_argument("--kinds", nargs="+", choices=["Pages", "API"], default=["Pages", "API"])
    if missed := asyncio.run(main(**vars(parser.parse_args()))):
        sys.exit(f"Missed: {'; '.join(missed)}.")
