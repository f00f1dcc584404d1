"""What one agent has to tell its model: a summary, the parts since that, and the question."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self
from uuid import UUID

from agents.llm.dialect import ChatMessage
from agents.llm.window import SUMMARY, estimate_tokens
from agents.models.note import Note
from agents.runs.attaching import Question
from agents.runs.history import History
from agents.runs.note_prompts import exchange

SUMMARISED = (
    "[Your notes on what came before, which is no longer shown. They may cover your first steps "
    "on the next message too.]\n{summary}\n[End of your notes]"
)


@dataclass
class Part:
    """An earlier turn, or a round of the current one. A summary ends where a part does."""

    messages: list[ChatMessage]
    # An earlier turn's run, or else the round's number, from 1.
    run_id: UUID | None = None
    number: int = 0
    # What an earlier turn's first message is made from.
    asked: Question = field(default_factory=Question)

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(self.messages)


class Memory:
    def __init__(self, question: ChatMessage, preamble: Sequence[ChatMessage] = ()) -> None:
        """The preamble is what a client of /v1 sent before its question."""
        self.question, self.asked = question, Question()
        # The run of the turn that it answers, unless it is a delegate's.
        self.run_id: UUID | None = None
        self.instructions = [each for each in preamble[:1] if each["role"] == "system"]
        self._clients_own = [each["content"] for each in self.instructions]
        self._preamble = Part(list(preamble[len(self.instructions) :]))
        # No summary replaces these, so every prompt of the chat opens alike.
        self.project_files = Part([])
        # Names the files that are not among its messages.
        self.files_notice: list[ChatMessage] = []
        self.summary = ""
        self.turns: list[Part] = []
        self.rounds: list[Part] = []
        # People's notes since the last round. They become the beginning of the next.
        self._noted: list[ChatMessage] = []
        # Set once a summary has failed, so that each round does not pay for another.
        self.why_unsummarised = ""

    @classmethod
    def of(cls, history: History) -> Self:
        *earlier, current = history.turns
        memory = cls(current.messages[0], history.preamble)
        memory.summary, memory.asked, memory.run_id = history.summary, current.asked, current.run_id
        memory.turns = [Part(turn.messages, turn.run_id, asked=turn.asked) for turn in earlier]
        return memory

    @property
    def opening(self) -> list[ChatMessage]:
        """What comes before the first part, and goes into any summary along with it."""
        summary = {"role": SUMMARY, "content": SUMMARISED.format(summary=self.summary)}
        return [summary] if self.summary else self._preamble.messages

    @property
    def messages(self) -> list[ChatMessage]:
        turns = (message for turn in self.turns for message in turn.messages)
        rounds = (message for each in self.rounds for message in each.messages)
        files = [*self.project_files.messages, *self.files_notice]
        opening = [*self.instructions, *files, *self.opening]
        return [*opening, *turns, self.question, *rounds, *self._noted]

    @property
    def old_parts(self) -> list[Part]:
        """Those that a summary may replace. The model has yet to read the last round's results."""
        return [] if self.why_unsummarised else [*self.turns, *self.rounds[:-1]]

    def instruct(self, first: str, *last: str) -> None:
        """Puts all instructions in one first message, which is all that some servers take."""
        text = "\n\n".join(filter(None, [first, *self._clients_own, *last]))
        self.instructions = [{"role": "system", "content": text}] if text else []

    def add_round(self, messages: list[ChatMessage]) -> None:
        number = self.rounds[-1].number + 1 if self.rounds else 1
        self.rounds.append(Part([*self._noted, *messages], number=number))
        self._noted = []

    def add_notes(self, said: str, notes: Sequence[Note]) -> None:
        self._noted += exchange(said, notes)

    def replace_turns(self, count: int, summary: str) -> None:
        self.summary, self.turns = summary, self.turns[count:]

    def replace_rounds(self, last_number: int, summary: str) -> None:
        self.replace_turns(len(self.turns), summary)
        self.rounds = [each for each in self.rounds if each.number > last_number]

    def measure(self) -> int:
        """Returns the tokens of all but its instructions. Each part is measured only once."""
        opening = estimate_tokens(self.opening) if self.summary else self._preamble.tokens
        parts = sum(part.tokens for part in (self.project_files, *self.turns, *self.rounds))
        return opening + parts + estimate_tokens([*self.files_notice, self.question, *self._noted])
