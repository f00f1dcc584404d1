"""One person in one chat: several turns, each with its move, and then a look at what is kept."""

import asyncio
import random
import time
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.soak import stored
from benchmarks.soak.client import Client, Unexpected
from benchmarks.soak.faults import Fault
from benchmarks.soak.files import Edit, Files, Workspace
from benchmarks.soak.moves import make_move
from benchmarks.soak.plans import KITS, PLAIN, WIRES, WITH_CHECK_INS, Planner, pick
from benchmarks.soak.provider import Provider
from benchmarks.soak.turns import Json, Turn, key_in
from benchmarks.soak.watching import Watch, first_of

TURNS_PER_CHAT = 8
# A turn that takes longer is stuck. It may have waited for a crowd and then a long fault.
PATIENCE_SECONDS = 180
# So many of the moves do not wait for the run to reach its hold, but come at any moment.
RACING_SHARE = 0.3
RACE_SECONDS = 0.6
# Few plain turns wait for a fault, which leaves the places to those with more to lose.
PLAIN_IN_CROWD = 0.15


@dataclass
class World:
    """What the people of one batch share."""

    seed: int
    plain_share: float
    client: Client
    provider: Provider
    folder: Path
    database: str
    # One place for each person who is at work. Those who wait for a fault give theirs up.
    room: asyncio.Semaphore
    turns: list[Turn] = field(default_factory=list)
    runs: int = 0
    fault: Fault | None = None
    is_closing: bool = False


class Person:
    def __init__(self, world: World, number: int) -> None:
        self._world, self._client, self._number = world, world.client, number
        dice = random.Random(f"{world.seed} chat {number}")
        self._kit = PLAIN if dice.random() < world.plain_share else pick(dice, KITS)
        self._wire = dice.choice(WIRES)
        self._workspace, self._chat = Workspace(), ""
        # Whoever makes a person has taken a place in the room for them.
        self._is_in_room = True

    def leave_room(self, *_: object) -> None:
        if self._is_in_room:
            self._is_in_room = False
            self._world.room.release()

    async def converse(self) -> None:
        agent = f"{PLAIN}-{self._wire}" if self._kit == PLAIN else self._kit
        reply = await self._client.post("conversations", {"agentId": agent})
        self._chat, turns = reply.json()["id"], []
        first = self._number * TURNS_PER_CHAT
        for number in range(first, first + TURNS_PER_CHAT):
            self._is_in_room = self._is_in_room or await self._world.room.acquire()
            turns.append(turn := Turn(number))
            self._world.turns.append(turn)
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await self._take(turn, random.Random(f"{self._world.seed} turn {number}"))
            except* (Unexpected, TimeoutError) as errors:
                turn.trouble = f"{errors.exceptions[0]!r}"
            if turn.trouble:
                return await self._give_up(turn)
            if self._world.is_closing:
                break
        await self._read_transcript(turns)

    async def _take(self, turn: Turn, dice: random.Random) -> None:
        world, fault = self._world, self._world.fault
        is_wanted = self._kit != PLAIN or dice.random() < PLAIN_IN_CROWD
        if fault := fault if fault and fault.places_left and is_wanted else None:
            fault.places_left -= 1
        turn.picks_model = self._kit != PLAIN
        turn.wire = dice.choice(WIRES) if turn.picks_model else self._wire
        Planner(turn, dice, self._workspace.files).plan(self._kit, meets_fault=bool(fault))
        world.runs += 1
        async with asyncio.TaskGroup() as tasks:
            watch = Watch(turn, dice, self._client, world.provider, world.folder, tasks.create_task)
            moving = tasks.create_task(self._move(watch, fault))
            await watch.send(self._chat, fault.victim.port if fault else None)
            await moving
            if turn.move == "wrap_up" and turn.state != "done":
                await self._follow_continuation(watch, None)
            watch.look_for_survivors()
            watch.release()
            if _can_continue(turn) and dice.random() < (0.5 if turn.state == "failed" else 0.08):
                turn.continued_at = time.monotonic()
                reply = await self._client.post(f"runs/{watch.run}/continue", refusals=(409,))
                if not (reply.is_ok or reply.was_repeated):
                    raise Unexpected(f"Continue was refused: {reply.body!r}")
                await self._follow_continuation(watch, reply.json().get("runId"))
        turn.ended_at = time.monotonic()
        world.runs += len(turn.runs) - 1
        if turn.edits:
            await self._compare_files(turn, dice)

    async def _move(self, watch: Watch, fault: Fault | None) -> None:
        await watch.acknowledged.wait()
        turn, dice = watch.turn, watch.dice
        may_race = not fault and turn.hold not in WITH_CHECK_INS and dice.random() < RACING_SHARE
        if may_race or not turn.hold:
            await first_of(watch.reached, seconds=dice.uniform(0, RACE_SECONDS))
        else:
            await watch.reached.wait()
        if fault:
            await self._wait_for(fault, watch)
        await make_move(watch)

    async def _wait_for(self, fault: Fault, watch: Watch) -> None:
        """The move comes while the fault cuts the run, just after that, or when all is over."""
        fault.waiting += 1
        self.leave_room()
        await fault.struck.wait()
        match watch.dice.choice(["during", "during", "handed over", "over", "over"]):
            case "during":
                await asyncio.sleep(watch.dice.uniform(0, fault.seconds_to_cut))
            case "handed over":
                await first_of(watch.handed_over, fault.over)
            case _:
                await fault.over.wait()
        if fault.over.is_set() and not watch.ended.is_set():
            watch.turn.waited_out = fault.name

    async def _follow_continuation(self, watch: Watch, run: str | None) -> None:
        if run := run or await stored.continuation_of(self._world.database, watch.run):
            watch.turn.started.append(run)
            await watch.follow(run)

    async def _compare_files(self, turn: Turn, dice: random.Random) -> None:
        finished: set[str] = set()
        for run in turn.runs:
            edits: list[Edit] = []
            for step in (step for step in run["steps"] if not step["isInherited"]):
                if (key := key_in(step)) not in turn.edits or key in finished:
                    continue
                if step["state"] == "done":
                    finished.add(key)
                if key in finished or await self._was_saved_after_all(run, step, turn.edits[key]):
                    edits += turn.edits[key]
            self._workspace.add_run(run["id"], edits, is_undone=turn.was_discarded)
        turn.downloads.append((self._workspace.files, await self._download()))
        if self._workspace.in_force and dice.random() < 0.4:
            await self._undo(turn, dice)

    async def _was_saved_after_all(self, run: Json, step: Json, edits: list[Edit]) -> bool:
        """A call that was cut off in its very save says that its effects are unknown."""
        if "Its effects are unknown" not in step["result"]:
            return False
        path = f"runs/{run['id']}/changes/{edits[0].path}"
        saved = await self._client.call("GET", path, refusals=(404,))
        return edits[0].data in saved.body

    async def _undo(self, turn: Turn, dice: random.Random) -> None:
        """It is mostly of the latest change. An earlier one may have to be refused."""
        layers = self._workspace.in_force
        layer = dice.choice(layers) if dice.random() < 0.3 else layers[-1]
        is_allowed = self._workspace.can_undo(layer)
        for action in ["undo", "redo"][: 1 + (is_allowed and dice.random() < 0.4)]:
            refusals = () if is_allowed else (409,)
            await self._client.post(f"runs/{layer.run}/{action}", refusals=refusals)
            layer.is_undone = is_allowed and action == "undo"
            turn.undos.append(action if is_allowed else "refused undo")
            turn.downloads.append((self._workspace.files, await self._download()))

    async def _download(self) -> Files:
        folder = f"conversations/{self._chat}/files"
        paths = [file["path"] for file in (await self._client.get(folder))["files"]]
        return {path: (await self._client.call("GET", f"{folder}/{path}")).body for path in paths}

    async def _read_transcript(self, turns: list[Turn]) -> None:
        by_name, turn = {turn.name: turn for turn in turns}, turns[0]
        messages = (await self._client.get(f"conversations/{self._chat}"))["messages"]
        for each in turns:
            each.stored = {}
        for message in messages:
            turn = by_name.get(message["text"], turn)
            assert turn.stored is not None
            turn.stored.setdefault(message["role"], []).append(message["text"])

    async def _give_up(self, turn: Turn) -> None:
        """Keeps the run as it stands, and stops it, so that it spoils no other count."""
        turn.ended_at = time.monotonic()
        for run in turn.started[-1:]:
            reply = await self._client.post(f"runs/{run}/stop", refusals=(404, 409, 500))
            turn.tell(f"gave up, and the stop was answered {reply.body.decode()}")


def _can_continue(turn: Turn) -> bool:
    """Held code would only wait again, and a discarded answer's files are gone."""
    return turn.state != "done" and turn.hold != "sandbox" and not turn.was_discarded
