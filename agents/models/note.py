"""What a person tells a live run. It waits on the run, and moves to the model call that reads it.

It is kept on those two rows, so whatever copies, shows or deletes them has the notes too.
"""

from typing import TypedDict


class Note(TypedDict):
    id: str
    # A username.
    author: str
    text: str
    # For a redirect, the position of the `delegate` call, which a continuation's copy keeps.
    call: int | None
    # For a redirect, a model's id. None changes nothing, and "" goes back to the usual model.
    model: str | None
    created_at: str
