"""The notes that wait on a run, until the model call that reads them is written."""

from collections.abc import Collection
from uuid import UUID

from agents.models import Run, Step
from agents.models.note import Note

MAX_NOTE_LENGTH = 10_000
MAX_UNREAD = 10


def unread_in(run_id: UUID) -> list[Note]:
    return Run.objects.filter(pk=run_id).values_list("unread_notes", flat=True).first() or []


def mark_read(run_id: UUID, steps: Collection[Step]) -> None:
    """Takes from the run what these new steps hold. Call it with the conversation locked."""
    if read := {note["id"] for step in steps for note in step.read_notes}:
        left = [note for note in unread_in(run_id) if note["id"] not in read]
        Run.objects.filter(pk=run_id).update(unread_notes=left)


def notes_of(run: Run) -> list[Note]:
    """Returns those that have been read, in that order, and then the others."""
    read = [note for step in run.all_steps for note in step.read_notes]
    return list({note["id"]: note for note in (*read, *run.unread_notes)}.values())
