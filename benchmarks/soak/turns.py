"""The record of one question: what was planned, and all that was seen of it from outside."""

import re
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from benchmarks.soak.files import Edit, Files
from benchmarks.soak.processes import Processes

Json = dict[str, Any]
ToolCall = tuple[str, Json]

LIVE = ("queued", "running", "stopping")
WORDS = ("Here ", "is ", "the ", "whole ", "answer.")
ANSWER = "".join(WORDS)
_KEY = re.compile(r"key-\d+-\d+")


def key_in(step: Json) -> str:
    """Each call with an effect or an edit has a key of its own in its arguments."""
    return match[0] if (match := _KEY.search(step["arguments"])) else ""


@dataclass
class Round:
    """What the model replies to one call. With no tool calls, it is the answer."""

    calls: list[ToolCall] = field(default_factory=list)
    # "silence" waits before the first byte, and "stream" in the middle of the answer.
    hold: str = ""
    tokens: int = 7


@dataclass
class ModelCall:
    task: str
    wire: str
    opened_at: float
    # How often the prompt had the turn's note, and what a strict provider would refuse in it.
    notes: int = 0
    fault: str | None = None
    answered_at: float | None = None
    closed_at: float | None = None


class Row(NamedTuple):
    """A run as the database has it at the end, which shows any that no client was told of."""

    id: str
    continues: str | None
    state: str
    # The reason for its stop, or its error's code.
    why: str
    has_worker: bool
    created_at: float
    # By the product's own count, and not counting the loss that may have ended it.
    workers_lost: int = 0


@dataclass
class Turn:
    """All times are of the monotonic clock, which the machine's processes share."""

    number: int
    wire: str = "chat"
    # Otherwise the wire is that of the agent's own provider.
    picks_model: bool = False
    is_resumable: bool = True
    # For each task, the run's own and its delegates', what the model says.
    scripts: dict[str, list[Round]] = field(default_factory=dict)
    edits: dict[str, list[Edit]] = field(default_factory=dict)
    # Where the run waits for its person, in which task, and what that person then does.
    hold: str = ""
    holder: str = ""
    move: str = "wait"
    new_wire: str = ""

    sent_at: float = field(default_factory=time.monotonic)
    ended_at: float = float("inf")
    # The faults that it overlapped, and the one that it waited out at its hold.
    faults: list[str] = field(default_factory=list)
    waited_out: str = ""
    check_in: Json | None = None
    was_move_repeated: bool = False
    # When the move was sent and accepted, and when the server first said that all had stopped.
    asked_at: float | None = None
    moved_at: float | None = None
    confirmed_at: float | None = None
    continued_at: float = float("inf")
    # The runs that the person started, and those that they were told of, as they ended.
    started: list[str] = field(default_factory=list)
    runs: list[Json] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    calls: list[ModelCall] = field(default_factory=list)
    effects: list[tuple[str, float]] = field(default_factory=list)
    # Each step that the person decided on, with "approve" or "deny".
    decisions: list[tuple[Json, str]] = field(default_factory=list)
    processes: Processes = field(default_factory=dict)
    survivors: Processes = field(default_factory=dict)
    # Each is what the files should have been, and what was downloaded.
    downloads: list[tuple[Files, Files]] = field(default_factory=list)
    undos: list[str] = field(default_factory=list)
    # The texts of the transcript's messages for this turn, by role. None if it was not read.
    stored: dict[str, list[str]] | None = None
    # Why the person gave the turn up, if they did.
    trouble: str = ""
    log: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"turn-{self.number}"

    @property
    def note(self) -> str:
        return f"note-{self.number}."

    @property
    def hold_name(self) -> str:
        return f"hold-{self.number}"

    @property
    def state(self) -> str:
        return str(self.runs[-1]["state"]) if self.runs else "unknown"

    @property
    def was_discarded(self) -> bool:
        """A stop that discards also undoes the runs that its own took over from."""
        return any(run["stop"] and run["stop"]["partial"] == "discard" for run in self.runs)

    @property
    def steps(self) -> list[Json]:
        return [step for run in self.runs for step in run["steps"] if not step["isInherited"]]

    @property
    def may_still_work(self) -> bool:
        """An unconfirmed step may go on if its worker is frozen, or if it says that it does."""
        was_frozen = any("freeze" in fault for fault in self.faults)
        doubts = (step["note"] for step in self.steps if step["state"] == "unconfirmed")
        return any(was_frozen or "still running" in note for note in doubts)

    def tell(self, words: str) -> None:
        self.log.append(f"{time.monotonic():.3f} {words}")
