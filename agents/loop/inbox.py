"""The notes that a run in progress has been sent, and which of its agents is to read each."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agents import db
from agents.models import Run, Step
from agents.models.note import Note
from agents.runs.pieces import Draft
from agents.runs.unread import unread_in


class Inbox:
    """Each agent is named by the `delegate` call that it works under, or None for the run's own."""

    def __init__(self, run: Run, drafts: list[Draft]) -> None:
        self._run_id, self._drafts = run.pk, drafts
        self._notes: dict[str, Note] = {note["id"]: note for note in run.unread_notes}
        self._prompted: dict[int | None, list[Note]] = {}
        self._listeners: dict[int | None, Callable[[], None]] = {}

    async def refresh(self) -> None:
        for note in await db.look_up(unread_in, self._run_id):
            if note["id"] not in self._notes:
                self._notes[note["id"]] = note
                if listener := self._listeners.get(note["call"]):
                    listener()

    @contextmanager
    def listening(self, call: Step, on_note: Callable[[], None]) -> Iterator[None]:
        self._listeners[call.position] = on_note
        try:
            yield
        finally:
            del self._listeners[call.position]

    def unread_by(self, call: Step | None) -> list[Note]:
        return self._unread([n for n in self._notes.values() if n["call"] == _position_of(call)])

    def read_by(self, call: Step) -> list[Note]:
        own = (draft.step for draft in self._drafts if draft.step.parent_id == call.pk)
        return [note for step in own for note in step.read_notes]

    def take(self, call: Step | None) -> list[Note]:
        """Returns the notes for the agent's next prompt."""
        notes = self._prompted[_position_of(call)] = self.unread_by(call)
        return notes

    def for_next_step(self, call: Step | None) -> list[Note]:
        """Returns those taken that no step holds yet. A note is read once its step is written."""
        return self._unread(self._prompted.get(_position_of(call), []))

    def _unread(self, notes: list[Note]) -> list[Note]:
        if not notes:
            return []
        read = {note["id"] for draft in self._drafts for note in draft.step.read_notes}
        return [note for note in notes if note["id"] not in read]


def _position_of(call: Step | None) -> int | None:
    return call.position if call else None
