"""What every reader gives back, or raises."""

from dataclasses import dataclass, field

from agents.errors import Problem

# A reader may stop once it has more than this. `read_file` cuts the text, and says so.
MAX_TEXT_LENGTH = 25_000_000


@dataclass(frozen=True)
class Reading:
    text: str
    # What was guessed or left out. Each is a Wording, which the person and the model both get.
    notes: list[str] = field(default_factory=list)


class BeyondReading(Problem):
    """The file may well be sound, but it is not text, or is more than a reader can take."""

    def __init__(self, reason: str, **values: object) -> None:
        super().__init__("unreadable", reason, **values)


def unreadable(reason: str, **values: object) -> Problem:
    """The reason names the cause, and says what to do about it."""
    return Problem("unreadable", reason, **values)


def damaged(kind: str) -> Problem:
    return unreadable(
        "It is damaged, or is not {kind}. Open it, and save it again.", kind=kind.upper()
    )
