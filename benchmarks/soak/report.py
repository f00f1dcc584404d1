"""A batch's counts, as JSON that adds up, and the tables that are printed of them."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from benchmarks.soak.checks import CHECKS, MAX_LOST_WORKERS, Findings, is_repeat
from benchmarks.soak.turns import Turn

_CUTS = {"shutdown": "a shutdown", "worker_lost": "a lost worker"}
_ENDING_WORKERS = ("kill_worker", "rolling_restart", "restart_both")
_MOVES = {
    "stop": "Stop",
    "hang_up": "hang-up",
    "skip": "Skip",
    "wrap_up": "Wrap up",
    "redirect": "redirect",
    "note": "note",
    "go_on": "Go on",
}


@dataclass
class Counts:
    happened: Counter[str] = field(default_factory=Counter)
    checked: Counter[str] = field(default_factory=Counter)
    violations: Counter[str] = field(default_factory=Counter)

    @classmethod
    def read(cls, paths: list[Path]) -> Self:
        total = cls()
        for path in paths:
            for name, counts in json.loads(path.read_text()).items():
                getattr(total, name).update(counts)
        return total

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(vars(self), indent=1))

    def add(self, check: str, findings: Findings) -> list[str]:
        """Returns the complaints."""
        found = list(findings)
        complaints = [f"{check}: {each}" for each in found if each]
        self.checked[check] += len(found)
        self.violations[check] += len(complaints)
        return complaints

    def add_turn(self, turn: Turn) -> list[str]:
        self.happened.update(_happenings(turn))
        return [each for name, check in CHECKS.items() for each in self.add(name, check(turn))]

    def tables(self) -> str:
        lines = ["| Check | Times checked | Violations |", "|---|--:|--:|"]
        lines += [f"| {n} | {c:,} | {self.violations[n]:,} |" for n, c in self.checked.items()]
        lines += ["", "| What happened | Times |", "|---|--:|"]
        lines += [f"| {name} | {count:,} |" for name, count in sorted(self.happened.items())]
        return "\n".join(lines)


def _happenings(turn: Turn) -> Iterator[str]:
    for row in turn.rows:
        yield "Runs"
        yield f"Runs {row.state}"
        if row.why in _CUTS:
            yield f"Runs cut by {_CUTS[row.why]}"
        if row.continues:
            yield "Runs continued by a person" if row.id in turn.started else "Runs resumed"
        if row.why == "user" and not row.has_worker:
            yield "Stops between two workers" if row.continues else "Stops of a parked run"
    if sum(row.why == "worker_lost" for row in turn.rows) >= MAX_LOST_WORKERS:
        yield "Turns that lost three workers"
    yield from (f"Model calls on the {call.wire} wire" for call in turn.calls)
    yield from (f"Tool calls: `{step['name']}`" for step in turn.steps if step["kind"] == "tool")
    for step, decision in turn.decisions:
        outcome = "approved" if decision == "approve" else "denied"
        yield f"Calls {outcome}" + (" as a repeat" if is_repeat(step) else "")
    if turn.hold == "approval" and turn.waited_out in _ENDING_WORKERS:
        yield "Approvals that waited through a worker's end"
    if turn.moved_at:
        yield f"Moves: {_MOVES[turn.move]}"
    if turn.may_still_work:
        yield "Turns with an unconfirmed step that could go on"
    elif turn.processes and turn.confirmed_at:
        yield f"Stops with live processes: {turn.hold}"
    if turn.check_in:
        yield f"Check-ins: `{turn.check_in['topic']}`"
    yield from (f"Moves: {action}" for action in turn.undos)
