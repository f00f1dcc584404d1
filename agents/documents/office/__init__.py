"""Reads Word, Excel and PowerPoint files."""

from collections.abc import Callable
from functools import partial

from agents.documents.office.kinds import READ, SAVE_AS
from agents.documents.reading import Reading


def _read(data: bytes, extension: str) -> Reading:
    # The libraries are slow to load, and only the child process needs them.
    from agents.documents.office.opening import read_office

    return read_office(data, extension)


READERS: dict[str, Callable[[bytes], Reading]] = {
    extension: partial(_read, extension=extension) for extension in (*READ, *SAVE_AS)
}
