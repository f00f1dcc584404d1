"""Live text in the database. It is appended as rows, so that saving costs only what is new."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TypedDict
from uuid import UUID

from django.db import connection, transaction

from agents.llm.think_tags import CLOSE
from agents.models import Message, Piece, Run, Step
from agents.models.base import for_sql
from agents.models.run import lock_runs

# The ORM's bulk_update would build a CASE of every live stream, every second.
_SAVE_COUNT = (
    "UPDATE agents_step SET completion_tokens = %s, cost = %s WHERE id = %s AND ended_at IS NULL"
)


class Written(TypedDict):
    text: str
    reasoning: str


@dataclass
class Draft:
    """A step as its worker knows it, which is ahead of the database."""

    step: Step
    # Those of the message that the step writes, if it writes one.
    text: str = ""
    reasoning: str = ""
    # How much of its text and of its reasoning has been saved as pieces.
    saved: tuple[int, int] = (0, 0)
    # How much of its text turned out to be reasoning. Viewers count on the text only growing.
    thought_length: int = 0

    @property
    def settled(self) -> Written:
        """The fields of its message, with any such reasoning where it belongs."""
        thought = self.text[: self.thought_length].rstrip().removesuffix(CLOSE)
        # An answer that was at first taken for reasoning has come as both.
        reasoning = "" if self.reasoning == self.text else self.reasoning + thought
        return {"text": self.text[self.thought_length :], "reasoning": reasoning}

    @property
    def length(self) -> int:
        return len(self.text) + len(self.reasoning)


def save_drafts(drafts: Collection[Draft], worker: UUID) -> None:
    """Saves what each open call has written and spent, if its run is still this worker's."""
    with transaction.atomic(), connection.cursor() as cursor:
        lock_runs({draft.step.run_id for draft in drafts})
        running = Run.objects.filter(worker=worker, state=Run.State.RUNNING)
        run_ids = set(running.values_list("pk", flat=True))
        drafts = [draft for draft in drafts if draft.step.run_id in run_ids]
        pieces = [_unsaved_piece(draft) for draft in drafts]
        Piece.objects.bulk_create(piece for piece in pieces if piece.text or piece.reasoning)
        calls = [draft.step for draft in drafts if not draft.step.is_tool]
        counts = [(call.completion_tokens, call.cost, for_sql(call.pk)) for call in calls]
        cursor.executemany(_SAVE_COUNT, counts)
    for draft, piece in zip(drafts, pieces, strict=True):
        draft.saved = (
            piece.text_offset + len(piece.text),
            piece.reasoning_offset + len(piece.reasoning),
        )


def add_saved_text(steps: Iterable[Step], messages: Iterable[Message]) -> None:
    """Brings the steps that are open, or their messages, up to their last piece."""
    open_calls = {step.pk: step for step in steps if not step.ended_at}
    answers = {message.step_id: message for message in messages}
    for piece in Piece.objects.filter(step__in=open_calls):
        if answer := answers.get(piece.step_id):
            answer.text = _extended(answer.text, piece.text_offset, piece.text)
            answer.reasoning = _extended(answer.reasoning, piece.reasoning_offset, piece.reasoning)
        elif not (step := open_calls[piece.step_id]).writes_message:
            step.live_text = _extended(step.live_text, piece.text_offset, piece.text)


def _extended(text: str, offset: int, more: str) -> str:
    return text + more[len(text) - offset :] if offset <= len(text) else text


def _unsaved_piece(draft: Draft) -> Piece:
    text_offset, reasoning_offset = draft.saved
    return Piece(
        run_id=draft.step.run_id,
        step_id=draft.step.pk,
        text=(draft.text or draft.step.live_text)[text_offset:],
        text_offset=text_offset,
        reasoning=draft.reasoning[reasoning_offset:],
        reasoning_offset=reasoning_offset,
    )
