"""The mix: what each turn's model does, where it waits, and what its person does about that."""

import random
from collections.abc import Mapping
from itertools import count
from typing import TypeVar

from benchmarks.soak import processes
from benchmarks.soak.files import LAST_LINE, Edit, Files, edited
from benchmarks.soak.turns import Round, ToolCall, Turn

T = TypeVar("T")

WIRES = ("chat", "responses", "messages")
PATHS = ("a.txt", "b.txt", "notes/c.txt")
MAX_TOKENS = 100_000

# Each table gives weights. A chat has one agent, and so one kit of tools.
KITS = {"basic": 56, "files": 22, "mcp": 10, "tight": 12}
# A plain chat's agent has no tools or delegates, and its turns cost the least.
PLAIN = "plain"
TOOLS = {
    "basic": ["act", "act_if_approved", "act_blocking"],
    "files": ["write_file", "edit_file", "run_code"],
    "mcp": ["mcp:soak"],
    "tight": ["act", "wait"],
}
# What is done first, and finishes.
WORK: dict[str, dict[str, float]] = {
    PLAIN: {"": 100},
    "basic": {"": 80, "act": 20, "act_blocking": 0.3},
    "files": {"": 45, "write": 30, "write twice": 10, "code": 15},
    "mcp": {"": 70, "soak__act": 30},
    "tight": {"": 100},
}
# Where the run then waits for its person.
HOLDS: dict[str, dict[str, float]] = {
    PLAIN: {"": 60, "silence": 15, "stream": 25},
    "basic": {"": 15, "silence": 10, "stream": 20, "tool": 25, "approval": 28, "blocking": 2},
    "files": {"": 40, "silence": 10, "stream": 10, "sandbox": 40},
    "mcp": {"": 20, "stream": 15, "mcp": 65},
    "tight": {"": 20, "stream": 20, "limit": 40, "repeat": 20},
}
DEPTHS: dict[int, float] = {0: 78, 1: 20, 2: 2}
_OF_MODELS = {"stop": 65, "hang_up": 22, "note": 8, "release": 5}
_OF_TOOLS = {"stop": 40, "hang_up": 8, "skip": 16, "wrap_up": 16}
_OF_QUESTIONS = {"go_on": 30, "wrap_up": 20, "stop": 25, "release": 25}
MOVES = {
    "": {"wait": 85, "stop": 12, "note": 3},
    "silence": _OF_MODELS,
    "stream": _OF_MODELS,
    "sandbox": _OF_TOOLS,
    **{hold: _OF_TOOLS | {"note": 10, "release": 10} for hold in ("tool", "mcp", "blocking")},
    "approval": _OF_TOOLS | {"note": 10, "release": 110},
    "limit": _OF_QUESTIONS,
    "repeat": _OF_QUESTIONS,
}
MOVES_ON_DELEGATES = {"redirect": 110, "skip": 30, "wrap_up": 20}
HOLDING_TOOLS = {
    "tool": "act",
    "approval": "act_if_approved",
    "blocking": "act_blocking",
    "mcp": "soak__act",
}
WITH_PROCESSES = ("sandbox", "mcp", "blocking")
WITH_CHECK_INS = ("limit", "repeat")


def pick(dice: random.Random, weights: Mapping[T, float]) -> T:
    return dice.choices(list(weights), list(weights.values()))[0]


class Planner:
    def __init__(self, turn: Turn, dice: random.Random, files: Files) -> None:
        self._turn, self._dice, self._files = turn, dice, files
        self._keys = (f"key-{turn.number}-{number}" for number in count())

    def plan(self, kit: str, *, meets_fault: bool) -> None:
        """A turn that is to meet a fault always waits somewhere, and often has more before it."""
        turn, dice = self._turn, self._dice
        work, holds, depths = dict(WORK[kit]), dict(HOLDS[kit]), dict(DEPTHS)
        if meets_fault:
            work[""], holds[""], depths[0] = work[""] / 4, 0, depths[0] / 3
            holds |= {hold: 3 * holds[hold] for hold in HOLDING_TOOLS if hold in holds}
        turn.hold, depth = pick(dice, holds), 0 if kit in (PLAIN, "tight") else pick(dice, depths)
        moves = MOVES[turn.hold] | (MOVES_ON_DELEGATES if depth and turn.hold else {})
        if meets_fault:
            moves |= {"hang_up": 0} | ({} if turn.hold == "sandbox" else {"release": 110})
        turn.move = pick(dice, moves)
        # A hang-up that a fault hides would leave a resumable run with nobody to stop it.
        turn.is_resumable = turn.move != "hang_up" and dice.random() < 0.85
        # A resumable one would wait a minute for an answer before it came to its hold.
        turn.is_resumable &= turn.hold != "repeat"
        turn.new_wire = dice.choice(["", "", *WIRES])
        turn.holder = self._delegate(kit, depth)
        turn.scripts[turn.holder] = [*self._work(pick(dice, work)), *self._ending()]

    def _delegate(self, kit: str, depth: int) -> str:
        """Returns the task of the deepest agent. A sibling only answers."""
        task = self._turn.name
        for level in range(1, depth + 1):
            tasks = [f"{task}.{letter}" for letter in self._dice.choice(["a", "ab"])]
            calls = [("delegate", {"agent": f"{kit}-{level}", "task": each}) for each in tasks]
            self._turn.scripts |= {task: [Round(calls), Round()]}
            self._turn.scripts |= {each: [Round()] for each in tasks}
            task = tasks[0]
        return task

    def _work(self, work: str) -> list[Round]:
        match work:
            case "":
                return []
            case "write":
                return [Round([self._write()])]
            case "write twice":
                return [Round([self._write(), self._write()])]
            case "code":
                return [Round([self._code()])]
        return [Round([(work, {"key": next(self._keys)})])]

    def _ending(self) -> list[Round]:
        turn, mark = self._turn, processes.mark_of(self._turn.number)
        match turn.hold:
            case "" | "silence" | "stream":
                return [Round(hold=turn.hold)]
            case "sandbox":
                detached = f"(trap '' TERM HUP; setsid sleep {mark} >/dev/null 2>&1 &)"
                return [
                    Round([self._code(f"{detached}; sleep {mark} # {turn.hold_name}")]),
                    Round(),
                ]
            case "limit":  # The first round nears the limit, and the second passes it.
                near, past = (self._work("act")[0] for _ in range(2))
                near.tokens, past.tokens = MAX_TOKENS * 85 // 100, MAX_TOKENS * 30 // 100
                past.hold = "silence"
                return [near, past, Round()]
            case "repeat":
                return [*[Round([("wait", {"seconds": 0})])] * 3, Round(hold="silence")]
        arguments = {"key": next(self._keys), "hold": turn.hold_name}
        arguments |= {"mark": mark} if turn.hold in WITH_PROCESSES else {}
        return [Round([(HOLDING_TOOLS[turn.hold], arguments)]), Round()]

    def _write(self) -> ToolCall:
        key, path = next(self._keys), self._dice.choice(PATHS)
        text = f"{key} é\n"
        if LAST_LINE.encode() in self._files.get(path, b"") and self._dice.random() < 0.7:
            self._expect(key, Edit("insert", path, text.encode()))
            return "edit_file", {"path": path, "old": LAST_LINE, "new": text + LAST_LINE}
        self._expect(key, Edit("write", path, (text + LAST_LINE).encode()))
        return "write_file", {"path": path, "text": text + LAST_LINE}

    def _code(self, then: str = "") -> ToolCall:
        """It changes three files, all or none of which must show."""
        key, (grown, removed) = next(self._keys), self._dice.sample(PATHS, 2)
        self._expect(
            key,
            Edit("append", grown, f"{key}\n".encode()),
            Edit("write", "data.bin", b"\xff\0" + key.encode()),
            Edit("remove", removed),
        )
        code = f"mkdir -p notes; echo {key} >>{grown}; printf '\\377\\0{key}' >data.bin"
        return "run_code", {"language": "shell", "code": f"{code}; rm -f {removed}\n{then}"}

    def _expect(self, key: str, *edits: Edit) -> None:
        self._turn.edits[key] = list(edits)
        self._files = edited(self._files, edits)
