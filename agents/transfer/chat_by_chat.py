"""An import itself: each chat of a file is read, checked and stored before the next is read.

This runs in the command's process or in a child, since parsing holds the GIL and would delay Stop.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DataError, IntegrityError

from agents import db
from agents.errors import Refusal
from agents.transfer import limits
from agents.transfer.formats import own
from agents.transfer.limits import BadFile, at_most
from agents.transfer.outcome import Outcome
from agents.transfer.reading import UNKNOWN, Found, chats_in
from agents.transfer.rows import Importer
from agents.transfer.unpacking import Upload
from agents.transfer.writing import store
from agents.wording import Wording
from stopproject import full_disk


def move_in(upload: Upload, importer: Importer, outcome: Outcome) -> Iterator[float]:
    """Yields how much is done after each chat, and the caller may end the import there.

    It passes over the chats that the outcome has counted already. It raises a Refusal if it cannot
    go on, or if nothing in the file was of use.
    """
    to_pass = outcome.read
    with refusing_on_failure():
        for found in chats_in(upload):
            if isinstance(found, Refusal):
                if found.status != 422 and not outcome.read:
                    raise found
                outcome.note(found.message)
            elif to_pass:
                to_pass -= 1
            else:
                at_most(limits.MAX_CONVERSATIONS, outcome.read + 1, "conversations")
                _take(found, importer, outcome)
                yield found.progress
    if outcome.read == outcome.skipped_count:
        raise BadFile(_why_nothing(outcome))


def import_file(upload: Upload, importer: Importer) -> Outcome:
    outcome = Outcome()
    for _ in move_in(upload, importer, outcome):
        pass
    return outcome


def _take(found: Found, importer: Importer, outcome: Outcome) -> None:
    is_empty = found.source != own.NAME and not found.chat.turns
    stored = None
    if not (found.fault or is_empty):
        with found.noting_fault():
            try:
                stored = store(found.chat, importer)
            except (DataError, IntegrityError):
                raise BadFile("The database refused part of it.") from None
    outcome.read += 1
    outcome.source = found.source or outcome.source
    if found.fault:
        outcome.skip(found.title, found.fault)
    elif not stored:
        outcome.left_out["empty_conversations"] += 1
    elif stored.is_new:
        outcome.imported += 1
        outcome.conversation_ids.append(stored.id)
    else:
        outcome.already_here += 1
        outcome.updated += bool(stored.new_messages)
        outcome.added_messages += stored.new_messages
    if stored and (stored.is_new or stored.new_messages):
        outcome.left_out += found.chat.left_out


def _why_nothing(outcome: Outcome) -> str:
    if outcome.problems:
        return outcome.problems[0]
    if not outcome.skipped:
        return Wording("The file holds no conversations.")
    return UNKNOWN if outcome.skipped[0].reason == UNKNOWN else outcome.skipped[0].in_words


@contextmanager
def refusing_on_failure() -> Iterator[None]:
    try:
        yield
    except db.OUTAGE as error:
        raise db.refusal_for(error) from None
    except OSError as error:
        if not full_disk.is_cause_of(error):
            raise
        raise Refusal(full_disk.STATUS, full_disk.CODE, full_disk.MESSAGE) from None
