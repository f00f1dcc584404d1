"""How much one import may hold. None of these is below what the app's own export can contain."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from agents.errors import Refusal
from agents.wording import Wording

# This limits a file that is sent.
MAX_FILE_BYTES = 16 * 2**30
# A small file must not fill the disk, by being packed or by repeating a text in many versions. It
# may grow by this factor, or else to this size.
MAX_GROWTH = 100
ALWAYS_ALLOWED_BYTES = 2**30
MAX_ZIP_DEPTH = 3
# A record is held in memory whole. It is another app's chat, or one of our turns or attachments.
MAX_RECORD_BYTES = 256 * 2**20
# A row is written at once, while a Stop's record waits, and must fit in a backup's line of JSON.
MAX_ROW_BYTES = 32 * 2**20
# Each of a record's JSON values becomes an object in memory.
MAX_VALUES = 5_000_000
MAX_CONVERSATIONS = 1_000_000
MAX_TURNS_EACH = 1_000_000
# A run can at most delete a full workspace and fill it again. Pages load all that it changed.
MAX_CHANGES_EACH = 50_000
MAX_NESTING = 200
MAX_AGENT_DEPTH = 40
# This is the processor's time for making sense of one chat of another app's.
MAX_READING_SECONDS = 120

_TIMERS = {signal.SIGPROF: signal.ITIMER_PROF, signal.SIGVTALRM: signal.ITIMER_VIRTUAL}


class BadFile(Refusal):
    def __init__(self, message: str, **values: object) -> None:
        super().__init__(422, "invalid_file", message, **values)


def at_most(limit: int, amount: int, things: str) -> None:
    if amount > limit:
        raise Refusal(
            413,
            "too_large",
            "It has more than {limit:,} {things}, which is the limit.",
            limit=limit,
            things=Wording(things),
        )


@contextmanager
def within(seconds: float, error: Exception, alarm: signal.Signals) -> Iterator[None]:
    """Raises the error after so much of the processor's time, even inside a regular expression.

    One such limit inside another needs the other alarm.
    """

    def give_up(*_: object) -> None:
        raise error

    before = signal.signal(alarm, give_up)
    signal.setitimer(_TIMERS[alarm], seconds)
    try:
        yield
    finally:
        signal.setitimer(_TIMERS[alarm], 0)
        signal.signal(alarm, before)


@dataclass
class ImportBudget:
    """A limit that is spent as things are made, since a turn's versions repeat what they share."""

    limit: int
    things: str
    spent: int = 0

    def spend(self, amount: int) -> None:
        self.spent += amount
        at_most(self.limit, self.spent, self.things)


Budget = ImportBudget  # The name that it was released under.


def growth_budget(file_size: int) -> ImportBudget:
    return ImportBudget(max(file_size * MAX_GROWTH, ALWAYS_ALLOWED_BYTES), "bytes once unpacked")
