"""What more than one of these readers says about a file."""

from collections.abc import Sequence

from agents.documents.reading import unreadable
from agents.errors import Problem
from agents.wording import Wording

PICTURES = Wording("Its pictures were not read. Attach any that matter as images.")
CHARTS = Wording("It has charts that were not read.")
OBJECTS = Wording("It has embedded files, recordings or old-style equations that were not read.")
HIDDEN_TEXT = Wording("Its hidden text was left out.")
SYMBOLS = Wording("Some characters of a symbol font could not be read. Each appears as �.")


def locked() -> Problem:
    return unreadable("It is protected by a password. Save a copy without one, and use that.")


def listed(names: Sequence[object]) -> str:
    """A note stays short, however many things it is about."""
    return ", ".join(map(str, names[:10])) + (", …" if len(names) > 10 else "")
