"""How a model is told of people's notes."""

from collections.abc import Sequence

from agents.llm.dialect import NOTE_OPENING, ChatMessage
from agents.models.note import Note

LET_ME_READ = "[I will read the note that has just come.]"
GO_ON_WITH_IT = "[Go on with the request, taking this into account.]"
GO_ON_REDIRECTED = (
    "[You were interrupted for this. Go on with your task from what you have, taking this into "
    "account. Only your last message is passed on, so make it a whole answer.]"
)
ANOTHER_MODEL = "(No words: it hands the task to another model.)"


def exchange(said: str, notes: Sequence[Note]) -> list[ChatMessage]:
    """Returns what the agent had said, and the notes. The user may speak only after it."""
    told = [f"{NOTE_OPENING}{n['author']}:]\n{n['text'].strip() or ANOTHER_MODEL}" for n in notes]
    closing = GO_ON_WITH_IT if notes[0]["call"] is None else GO_ON_REDIRECTED
    return [
        {"role": "assistant", "content": said if said.strip() else LET_ME_READ},
        {"role": "user", "content": "\n\n".join([*told, closing])},
    ]


def told_to_parent(note: Note) -> str:
    words = f"[The user {note['author']} redirected this agent while it worked"
    words += f", and had it go on with the model {note['model']}" if note["model"] else ""
    return f"{words}. They told it: {note['text']}]" if note["text"].strip() else f"{words}.]"
