"""What a model is told of an undo, whose changes its earlier results still speak of.

A note is part of one question, so that later turns leave the prompt's prefix as it is.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from uuid import UUID

from agents.workspace.listing import Listing
from agents.workspace.paths import some_of

AFTER_ANSWER = (
    "[The user has undone the changes that the previous answer made to these files: {paths}. Each "
    "is as it was before that answer, or is gone if the answer created it.]"
)
BEFORE_CONTINUING = (
    "[The answer below was interrupted, and then continued. The user has undone the changes that "
    "it made before that to these files: {paths}. Do not rely on those changes.]"
)


class UndoNote(NamedTuple):
    # The run of the turn whose question it opens.
    turn: UUID
    text: str
    paths: list[str]
    # Whether the changes were made in the thread's last turn, which is being continued.
    is_of_last_turn: bool = False


def undo_notes(listing: Listing, thread: Sequence[UUID]) -> Iterator[UndoNote]:
    for turn, following in zip(thread, [*thread[1:], None], strict=False):
        for run in listing.undone.get(turn, ()):
            paths = list(run.contents)
            if run.id == turn and following:
                yield UndoNote(following, AFTER_ANSWER.format(paths=some_of(paths)), paths)
            else:
                text = BEFORE_CONTINUING.format(paths=some_of(paths))
                yield UndoNote(turn, text, paths, is_of_last_turn=not following)
