"""One chat from a file, checked and set aside on disk, so that its size does not matter."""

import hashlib
import json
import math
import os
import pickle
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any, NamedTuple, Self

from agents.llm.events import storable
from agents.transfer import limits
from agents.transfer.formats import own
from agents.transfer.formats.foreign import Former
from agents.transfer.limits import BadFile, at_most
from agents.transfer.mending import mend
from agents.transfer.staged_contents import StagedContents
from agents.transfer.trees import parents_first

NO_TEXT = "[This message had no text.]"
OPENING_LENGTH = 300


class Gist(NamedTuple):
    """Enough of a text to know it again, or a longer text that it began."""

    length: int
    opening: str
    digest: str

    @classmethod
    def of(cls, text: str) -> Self:
        text = storable(text).strip()
        text = "" if text == NO_TEXT else text
        return cls(len(text), text[:OPENING_LENGTH], hashlib.sha256(text.encode()).hexdigest())

    def begins(self, other: "Gist") -> bool:
        return self.length < other.length and other.opening.startswith(self.opening)


@dataclass(slots=True)
class Outline:
    """What stays in memory of a turn."""

    id: str
    parent_id: str | None
    created_at: datetime
    offset: int
    attachment_ids: list[str]
    run_id: str
    question: Gist
    # There is one for each run.
    answers: list[Gist]
    # These are as an earlier release would have stored them.
    former_question: Gist
    former_answer: Gist
    has_gained: bool
    # These are the contents that its runs' changes refer to.
    digests: tuple[str, ...]


class Attached(NamedTuple):
    """Where an attachment is in the spool. Its bytes are among the contents."""

    offset: int
    digest: str


class Staged:
    head: own.Conversation

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        spool.truncate(0)
        self.turns: list[Outline] = []
        # A file is None if the export lacks its bytes.
        self.attachments: dict[str, Attached | None] = {}
        self.contents = StagedContents(spool)
        self.left_out: Counter[str] = Counter()
        # This is how many bytes have been set aside.
        self.size = 0

    @property
    def origin(self) -> str:
        return self.head.origin or f"{own.NAME}:{self.head.id}"

    def add_turn(self, data: Any, former: Former | None = None) -> None:
        turn = own.Turn.model_validate(_storable(data))
        if turn.runs[-1].state == "held":
            self.left_out["queued_messages"] += 1
            return
        _check_row(turn, "runs")
        for run in turn.runs:
            mend(run)
            _check_row(run, "steps", "changes")
            for step in run.steps:
                _check_row(step, "answer")
                _check_row(step.answer)
        question, answers = Gist.of(turn.text), [Gist.of(_answer_of(run)) for run in turn.runs]
        outline = Outline(
            id=turn.id,
            parent_id=turn.parent_id,
            created_at=turn.created_at,
            offset=self._keep(turn),
            attachment_ids=turn.attachment_ids,
            run_id=turn.runs[-1].id,
            question=question,
            answers=answers,
            former_question=Gist.of(former.question) if former else question,
            former_answer=Gist.of(former.answer) if former else answers[-1],
            has_gained=bool(former and former.lacks_a_document),
            digests=tuple(_digests_in(turn)),
        )
        self.turns.append(outline)
        at_most(limits.MAX_TURNS_EACH, len(self.turns), "turns")

    def add_attachment(self, data: Any) -> None:
        file = own.Attachment.model_validate(_storable(data))
        _check_row(file, "text", "data")
        self.left_out["files"] += file.data is None
        self.attachments[file.id] = None
        if file.data is not None:
            digest, file.data = self.contents.add_whole(file.data), None
            self.attachments[file.id] = Attached(self._keep(file), digest)

    def add_piece(self, data: Any) -> None:
        self.contents.add_piece(own.Piece.model_validate(data))
        self.size = self._spool.tell()

    def close(self, head: Any) -> None:
        """Checks the chat as a whole, and puts each turn after the one that it follows."""
        self.head = own.Conversation.model_validate(_storable(head))
        _check_row(self.head)
        self.contents.check()
        self.size += len(self.head.model_dump_json())
        self.turns = parents_first(sorted(self.turns, key=lambda turn: turn.created_at), "turn")
        for turn in self.turns:
            if not self.attachments.keys() >= set(turn.attachment_ids):
                raise BadFile(
                    "The turn {id!r} has an attachment that is not in the file.", id=turn.id
                )
        ids: set[str | None] = {turn.id for turn in self.turns}
        if self.head.leaf_id not in (ids or {None}):
            raise BadFile("Its leafId names none of its turns.")

    def load(self, offset: int) -> Any:
        self._spool.seek(offset)
        return pickle.load(self._spool)  # noqa: S301  This process wrote it.

    def _keep(self, part: own.Part) -> int:
        offset = self._spool.seek(0, os.SEEK_END)
        pickle.dump(part, self._spool)
        self.size = self._spool.tell()
        return offset


def _check_row(part: own.Part | None, *stored_apart: str) -> None:
    row = json.dumps(part and part.model_dump(exclude=set(stored_apart)), default=str)
    at_most(limits.MAX_ROW_BYTES, len(row), "bytes in one record")


def _digests_in(turn: own.Turn) -> set[str]:
    changes = (change for run in turn.runs for change in run.changes)
    return {digest for change in changes for digest in (change.before, change.after) if digest}


def _answer_of(run: own.Run) -> str:
    return "".join(step.answer.text for step in run.steps if step.answer)


def _storable(value: Any, depth: int = 0) -> Any:
    at_most(limits.MAX_NESTING, depth, "levels of nesting")
    match value:
        case str():
            return storable(value)
        case list():
            return [_storable(item, depth + 1) for item in value]
        case dict():
            return {storable(key): _storable(item, depth + 1) for key, item in value.items()}
        case float() if not math.isfinite(value):
            raise BadFile("It holds the number {value}, which JSON does not allow.", value=value)
        case _:
            return value
