"""A person sends one question, and follows it from run to run until it has ended."""

import asyncio
import json
import random
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import suppress
from pathlib import Path

from benchmarks.soak import processes
from benchmarks.soak.client import BROKEN, RETRY_SECONDS, Client
from benchmarks.soak.plans import WITH_PROCESSES
from benchmarks.soak.provider import Provider
from benchmarks.soak.turns import LIVE, Json, Turn

LAST_EVENTS = ("done", "stopped", "error")
LOOK_SECONDS = 0.1


class Watch:
    def __init__(
        self,
        turn: Turn,
        dice: random.Random,
        client: Client,
        provider: Provider,
        folder: Path,
        spawn: Callable[[Coroutine[None, None, None]], object],
    ) -> None:
        self.turn, self.dice, self.client = turn, dice, client
        self._provider, self._spawn = provider, spawn
        self._hold_file = folder / turn.hold_name
        # `reached` is set once the run waits where it was meant to, or has ended.
        self.acknowledged, self.reached, self.released = (asyncio.Event() for _ in range(3))
        self.handed_over, self.ended = asyncio.Event(), asyncio.Event()
        self.run = ""
        # The latest calls that were seen: the one that holds, and the `delegate` above it.
        self.held_call: tuple[str, Json] | None = None
        self.delegation: tuple[str, Json] | None = None
        self._asked: set[str] = set()
        self._sending: asyncio.Task[Json | None] | None = None
        provider.stages[turn.number] = self
        if turn.hold:
            self._hold_file.touch()
        else:
            self.release()

    async def send(self, chat: str, port: int | None) -> None:
        """Most sends are streamed. The others are watched afterwards, through either worker."""
        turn, path = self.turn, f"conversations/{chat}/messages"
        is_tethered = turn.move == "hang_up"
        options: Json = {"text": turn.name, "clientId": turn.name, "resumable": turn.is_resumable}
        options |= {"onDisconnect": "stop" if is_tethered else "continue"}
        options |= {"model": f"{turn.wire}/scripted"} if turn.picks_model else {}
        if not (is_tethered or port) and self.dice.random() < 0.08:
            self._acknowledge((await self.client.post(path, options)).json()["runId"])
        ended = None
        while not self.run:
            self._sending = asyncio.create_task(self._read(path, options, port))
            try:
                await asyncio.wait([self._sending])
            finally:
                self._sending.cancel()
            ended = None if self._sending.cancelled() else self._sending.result()
        await self.follow(self.run, ended)

    async def follow(self, run: str, ended: Json | None = None) -> None:
        self.ended.clear()
        while True:
            self.run = run
            while not ended or ended["state"] in LIVE:
                ended = await self._read(f"runs/{run}/events")
            self.turn.runs.append(ended)
            self.turn.tell(f"{run} is {ended['state']}")
            if not ended.get("continuedById"):
                break
            run, ended = ended["continuedById"], None
            self.handed_over.set()
        if ended["state"] == "stopped":
            await self.confirm_stop()
        for event in (self.reached, self.handed_over, self.ended):
            event.set()

    def hang_up(self) -> None:
        if self._sending:
            self._sending.cancel()

    def release(self) -> None:
        self.released.set()
        self._hold_file.unlink(missing_ok=True)

    async def confirm_stop(self) -> None:
        """The server has just said that all has stopped, so nothing may be alive or begin."""
        if self.turn.confirmed_at is None:
            self.look_for_survivors()
            await self._provider.catch_up()
            self.turn.confirmed_at = self.turn.confirmed_at or time.monotonic()

    def look_for_survivors(self) -> None:
        """An MCP server stays for its chat if its call was left to finish."""
        if self.turn.hold in WITH_PROCESSES:
            self.turn.survivors |= processes.marked(processes.mark_of(self.turn.number))
            if not self.released.is_set():
                self.turn.survivors |= processes.still_alive(self.turn.processes)

    def _acknowledge(self, run: str) -> None:
        self.run = run
        self.turn.started.append(run)
        self.acknowledged.set()

    async def _read(self, path: str, body: object = None, port: int | None = None) -> Json | None:
        """Returns the run as the stream's last event has it, or None if the stream broke."""
        with suppress(*BROKEN):
            async with self.client.events(path, body, port) as events:
                last = await self._heed(events)
            if last and not last["error"]:
                return last
            if last:  # Its worker may tell of a failure that the database has yet to record.
                stored: Json = await self.client.get(f"runs/{last['id']}")
                if stored["state"] not in LIVE:
                    return stored
        await asyncio.sleep(RETRY_SECONDS)
        return None

    async def _heed(self, events: AsyncIterator[tuple[str, str]]) -> Json | None:
        async for name, data in events:
            if name == "run" and not self.run:
                self._acknowledge(json.loads(data)["id"])
            elif name == "tool":
                self._heed_call(self.run, json.loads(data))
            elif name in LAST_EVENTS:
                return dict(json.loads(data))
        return None

    def _heed_call(self, run: str, step: Json) -> None:
        arguments, is_waiting = step["arguments"], step["state"] == "awaiting_approval"
        self.turn.tell(f"{step['name']} {step['id']} is {step['state']}")
        is_held = self.turn.hold_name in arguments
        if step["name"] == "delegate" and json.loads(arguments)["task"] == self.turn.holder:
            self.delegation = run, step
        if is_held and not step["endedAt"]:
            self.held_call = run, step
            if self.turn.hold in WITH_PROCESSES and not is_waiting:
                self._spawn(self._find_processes(step))
            else:
                self.reached.set()
        if is_waiting and step["id"] not in self._asked:
            self._asked.add(step["id"])
            self._spawn(self._decide(run, step, is_held))

    async def _find_processes(self, step: Json) -> None:
        """Notes the call's two marked processes, with all above them, while they are alive."""
        mark = processes.mark_of(self.turn.number)
        while self.held_call and self.held_call[1] is step and not self.released.is_set():
            if self.ended.is_set():
                return
            if len(found := processes.marked(mark)) >= 2:
                self.turn.processes |= processes.with_ancestors(found)
                self.reached.set()
                return
            await asyncio.sleep(LOOK_SECONDS)

    async def _decide(self, run: str, step: Json, is_held: bool) -> None:
        if is_held:
            await first_of(self.released, self.ended)
        if self.ended.is_set():
            return
        decision = "approve" if self.dice.random() < 0.7 else "deny"
        self.turn.decisions.append((step, decision))  # Noted first, since the reply may be lost.
        reply = await self.client.post(f"runs/{run}/steps/{step['id']}/{decision}", refusals=(409,))
        self.turn.tell(f"{decision} {step['id']}: {reply.status}")
        if not reply.is_ok:
            self.turn.decisions.remove((step, decision))


async def first_of(*events: asyncio.Event, seconds: float | None = None) -> None:
    waits = [asyncio.create_task(event.wait()) for event in events]
    try:
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
