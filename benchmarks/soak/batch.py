"""One seed's runs, on a cluster of its own, from an empty database to the counts."""

import asyncio
import json
import os
import random
import shlex
import shutil
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from itertools import count, cycle, islice
from pathlib import Path

import anyio

from benchmarks.cluster import Cluster, cluster
from benchmarks.soak import ledger, processes, stored
from benchmarks.soak.checks import HANG_UP_SECONDS, logs_are_clean, nothing_is_left
from benchmarks.soak.client import Client
from benchmarks.soak.faults import DRAIN_SECONDS, FAULTS, LEASE_SECONDS, Fault
from benchmarks.soak.person import PATIENCE_SECONDS, Person, World
from benchmarks.soak.plans import DEPTHS, MAX_TOKENS, PLAIN, TOOLS, WIRES
from benchmarks.soak.provider import Provider
from benchmarks.soak.report import Counts
from benchmarks.subjects import ROOT

PEOPLE = 10
CROWD = 40
GATHERING_SECONDS = 40
# A fault's effects last a little beyond its mending, as while a worker reconnects.
AFTERMATH_SECONDS = LEASE_SECONDS
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Batch:
    seed: int
    runs: int
    faults: int
    plain_share: float
    # After so long it sends no more questions, and counts what it has.
    seconds: float
    results: Path

    @property
    def path(self) -> Path:
        return self.results / f"seed-{self.seed}.json"

    def run(self, cores: list[int]) -> None:
        """Runs in a process of its own. All that it starts keeps to these cores."""
        os.sched_setaffinity(0, cores)
        self.path.unlink(missing_ok=True)
        shutil.rmtree(self.path.with_suffix(""), ignore_errors=True)
        started, counts = time.monotonic(), Counts()
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(self._soak(Path(folder), counts, started + self.seconds))
        counts.happened["Batches"] = 1
        counts.happened["Seconds in batches"] = round(time.monotonic() - started)
        counts.happened["Seconds of CPU"] = round(sum(os.times()[:4]))
        counts.write(self.path)

    async def _soak(self, folder: Path, counts: Counts, deadline: float) -> None:
        provider = Provider()
        (folder / "ledger").touch()
        async with await provider.listen(), cluster(provider.port, **_variables(folder)) as site:
            client = Client([worker.port for worker in site.workers], site.token)
            room = asyncio.Semaphore(PEOPLE)
            world = World(
                self.seed, self.plain_share, client, provider, folder, site.postgres.url, room
            )
            faults: list[tuple[str, float, float]] = []
            try:
                async with asyncio.timeout(deadline - time.monotonic() + 2 * PATIENCE_SECONDS):
                    await _set_up(world)
                    async with asyncio.TaskGroup() as tasks:
                        causing = tasks.create_task(self._cause_faults(world, site, faults))
                        await self._admit_people(world, tasks, causing, deadline)
                    await asyncio.sleep(HANG_UP_SECONDS)
                    complaints = await _audit(world, site, faults, counts)
            except Exception as error:
                self._keep_evidence(site, {"batch": {"error": repr(error), "faults": faults}})
                raise
            finally:
                client.close()
            if complaints:
                self._keep_evidence(site, complaints | {"faults": faults})

    async def _admit_people(
        self, world: World, tasks: asyncio.TaskGroup, faults: asyncio.Task[None], deadline: float
    ) -> None:
        for number in count():
            await world.room.acquire()
            if (world.runs >= self.runs and faults.done()) or time.monotonic() > deadline:
                world.is_closing = True
                return world.room.release()
            person = Person(world, number)
            tasks.create_task(person.converse()).add_done_callback(person.leave_room)

    async def _cause_faults(
        self, world: World, site: Cluster, faults: list[tuple[str, float, float]]
    ) -> None:
        dice = random.Random(self.seed)
        names = cycle(dice.sample(list(FAULTS), len(FAULTS)))
        for number, name in enumerate(islice(names, self.faults)):
            due = self.runs * (number + 0.25) / (self.faults + 0.5)
            while world.runs < due and not world.is_closing:  # noqa: ASYNC110
                await asyncio.sleep(POLL_SECONDS)
            if world.is_closing:
                return
            fault = world.fault = Fault(name, site, world.client, dice.choice(site.workers), CROWD)
            with anyio.move_on_after(GATHERING_SECONDS):
                while fault.waiting < CROWD * 0.9 and not world.is_closing:  # noqa: ASYNC110
                    await asyncio.sleep(POLL_SECONDS)
            print(f"Seed {self.seed}, after {world.runs:,} runs: {name}", file=sys.stderr)
            began = time.monotonic()
            await fault.strike()
            faults.append((name, began, time.monotonic() + AFTERMATH_SECONDS))

    def _keep_evidence(self, site: Cluster, records: dict[str, object]) -> None:
        folder = self.path.with_suffix("")
        folder.mkdir(exist_ok=True)
        for log in (*(worker.log for worker in site.workers), site.postgres.folder / "log"):
            shutil.copy(log, folder / ("postgresql.log" if log.name == "log" else log.name))
        clock = {"clock": {"add to a time for Unix time": time.time() - time.monotonic()}}
        for name, record in (records | clock).items():
            (folder / f"{name}.json").write_text(json.dumps(record, indent=1, default=repr))
        print(f"Seed {self.seed}: the evidence is in {folder}", file=sys.stderr)


def _variables(folder: Path) -> dict[str, str]:
    return {
        ledger.FOLDER_VARIABLE: str(folder),
        "PYTHONPATH": str(ROOT),
        "STOPPROJECT_TOOLS": "benchmarks.soak.tools",
        "STOPPROJECT_SANDBOX": sys.executable,
        "STOPPROJECT_LEASE": str(LEASE_SECONDS),
        "STOPPROJECT_DRAIN": str(DRAIN_SECONDS),
    }


async def _set_up(world: World) -> None:
    """Adds a provider for each wire, the MCP server, and for each kit an agent and delegates."""
    client, url = world.client, f"http://127.0.0.1:{world.provider.port}/v1"
    await stored.query(world.database, "UPDATE auth_user SET is_superuser = true RETURNING id")
    for wire in WIRES:
        offer = {"model": "scripted", "offeredModels": ["scripted"]}
        await client.post("providers", {"name": wire, "wire": wire, "baseUrl": url, **offer})
        await client.post("agents", {"id": f"{PLAIN}-{wire}", "name": wire, "provider": wire})
    variables = [f"{ledger.FOLDER_VARIABLE}={world.folder}", f"PYTHONPATH={ROOT}"]
    command = ["env", *variables, sys.executable, "-S", "-m", "benchmarks.soak.mcp_server"]
    await client.post("mcp-servers", {"id": "soak", "command": shlex.join(command)})
    for kit, tools in TOOLS.items():
        limits = {"maxTokens": MAX_TOKENS} if kit == "tight" else {}
        delegates: list[str] = []
        for name in [*(f"{kit}-{level}" for level in range(max(DEPTHS), 0, -1)), kit]:
            settings = {"tools": tools, "delegates": delegates, "limits": limits}
            await client.post("agents", {"id": name, "name": name, **settings})
            delegates = [name]


async def _audit(
    world: World, site: Cluster, faults: list[tuple[str, float, float]], counts: Counts
) -> dict[str, object]:
    """Runs every check, with the workers still up. Returns a record for each that failed."""
    rows, turns = await stored.rows_by_question(world.database), {t.number: t for t in world.turns}
    for key, at in ledger.read(world.folder):
        turns[int(key.split("-")[1])].effects.append((key, at))
    counts.happened.update(f"Faults: {name.replace('_', ' ')}" for name, *_ in faults)
    records: dict[str, object] = {}
    for turn in world.turns:
        turn.rows = rows[turn.name]
        turn.faults = [name for name, a, b in faults if a < turn.ended_at and turn.sent_at < b]
        if complaints := counts.add_turn(turn):
            records[turn.name] = {"complaints": complaints, **asdict(turn)}
            print(f"Seed {world.seed}, {turn.name}: {complaints}", file=sys.stderr)
    left, logs = processes.marked(processes.mark_of()), [w.log.read_text() for w in site.workers]
    at_end = counts.add("No process is left at a batch's end", nothing_is_left(left))
    at_end += counts.add("A worker's log has no traceback", logs_are_clean(logs))
    return records | ({"batch": at_end} if at_end else {})
