"""What an import did, as the page, the API and the command all report it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self
from uuid import UUID

from agents.wording import Wording

MAX_NAMED = 1000

LEFT_OUT = {
    "files": Wording("Images, recordings and other files"),
    "tool_calls": Wording("Tool calls"),
    "instructions": Wording("System prompts and custom instructions"),
    "sources": Wording("Cited sources"),
    "canvas_changes": Wording("Changes to a canvas that could not be applied"),
    "missing_parents": Wording("Links to messages that the file lacks"),
    "empty_conversations": Wording("Empty chats"),
    "queued_messages": Wording("Queued messages that were never sent"),
    "agents": Wording("Agents that you cannot use here"),
    "models": Wording("Picked models that you cannot use here"),
    "other_content": Wording("Other content"),
}


class Skipped(NamedTuple):
    # Its place in the file, from 1.
    number: int
    title: str
    reason: str

    @property
    def in_words(self) -> str:
        title = f" (“{self.title}”)" if self.title else ""
        return Wording(
            "Conversation {number}{title}: {fault}",
            number=self.number,
            title=title,
            fault=self.reason,
        )


@dataclass
class Outcome:
    source: str = ""
    # This counts all the chats that have been dealt with, in whichever way.
    read: int = 0
    imported: int = 0
    already_here: int = 0
    # These are the chats that were here and have grown, and what they have grown by.
    updated: int = 0
    added_messages: int = 0
    skipped_count: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    # Each says why the rest of a file could not be read.
    problems: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    conversation_ids: list[UUID] = field(default_factory=list)

    @property
    def left_out_in_words(self) -> list[tuple[str, int]]:
        return [
            (words, self.left_out[kind]) for kind, words in LEFT_OUT.items() if self.left_out[kind]
        ]

    @property
    def has_chats(self) -> bool:
        return bool(self.imported or self.already_here)

    @property
    def unnamed(self) -> int:
        return self.skipped_count - len(self.skipped)

    def skip(self, title: str, reason: str) -> None:
        self.skipped_count += 1
        if len(self.skipped) < MAX_NAMED:
            self.skipped.append(Skipped(self.read, title, reason))

    def note(self, problem: str) -> None:
        if problem not in self.problems and len(self.problems) < MAX_NAMED:
            self.problems.append(problem)

    def to_json(self) -> dict[str, Any]:
        """It leaves out the ids, since it is saved after every chat."""
        return vars(self) | {
            "skipped": [[*each[:2], Wording(each.reason).to_json()] for each in self.skipped],
            "problems": [Wording(problem).to_json() for problem in self.problems],
            "conversation_ids": [],
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        outcome = cls(**stored)
        skipped = stored.get("skipped", ())
        outcome.skipped = [Skipped(n, title, Wording.from_json(why)) for n, title, why in skipped]
        outcome.problems = list(map(Wording.from_json, stored.get("problems", ())))
        outcome.left_out, outcome.conversation_ids = Counter(outcome.left_out), []
        return outcome
