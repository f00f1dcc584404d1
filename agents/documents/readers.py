"""Chooses a file's reader. Each imports its parser late, since it runs only in a child process."""

from collections.abc import Callable
from functools import partial

from agents.documents import office
from agents.documents.checks import (
    KINDS_BY_TYPE,
    UNKNOWN_TYPE,
    extension_of,
    media_type_of,
    unsupported,
)
from agents.documents.markup import read_html
from agents.documents.notebooks import read_notebook
from agents.documents.pdf import read_pdf
from agents.documents.plain import read_plain
from agents.documents.reading import MAX_TEXT_LENGTH, BeyondReading, Reading, damaged, unreadable
from agents.errors import Problem
from agents.llm.events import storable
from agents.wording import Wording

READERS: dict[str, Callable[[bytes], Reading]] = {
    **dict.fromkeys(["txt", "md", "markdown", "csv", "tsv"], read_plain),
    **dict.fromkeys(["html", "htm", "xhtml"], read_html),
    "pdf": read_pdf,
    "ipynb": read_notebook,
    **office.READERS,
}
# What the first bytes show of an Office file of any kind, or of a PDF with something before it.
_CONTAINERS = {"application/zip", UNKNOWN_TYPE}

NOT_READ = Wording("It was not read. An agent that can run code can open it.")


def kind_of(head: bytes, name: str) -> str:
    """Returns the key of the file's reader, or raises a Refusal that says what to do.

    `head` is the file's first `checks.HEAD_BYTES`, or more. Text of any other kind is "txt".
    """
    media_type, extension = media_type_of(head), extension_of(name)
    if (kind := KINDS_BY_TYPE.get(media_type, "")) in READERS:
        return kind
    if media_type in _CONTAINERS and extension in {"pdf", *office.READERS}:
        return extension
    if not media_type.startswith("text/"):
        raise unsupported(media_type, name)
    return extension if extension in READERS else "txt"


def read_file(
    data: bytes,
    name: str,
    *,
    html_as_source: bool = False,
    charset: str | None = None,
    url: str | None = None,
    max_rows: int | None = None,
) -> Reading:
    """Gives a reading that can be stored, or raises a Problem.

    A fetched file has `charset` and `url`. `max_rows` spares the rest of each sheet of a workbook.
    """
    reader = READERS[kind := kind_of(data, name)]
    if reader is read_html and not html_as_source:
        reader = partial(read_html, charset=charset, url=url)
    elif reader in {read_html, read_plain}:
        reader = partial(read_plain, charset=charset)
    elif kind in office.READERS:
        reader = partial(office.read, extension=kind, max_rows=max_rows)
    try:
        reading = reader(data)
    except (Problem, MemoryError):
        raise
    except Exception as error:  # Parsers raise all kinds of things on a damaged file.
        raise damaged(kind) from error
    if not reading.text or reading.text.isspace():
        raise unreadable("It holds no text.")
    notes = list(reading.notes)
    if len(reading.text) > MAX_TEXT_LENGTH:
        notes.append(
            Wording(
                "Only its first {limit:,} characters were read. Split it to use the rest.",
                limit=MAX_TEXT_LENGTH,
            )
        )
    return Reading(storable(reading.text[:MAX_TEXT_LENGTH]), notes)


def read_attachment(data: bytes, name: str, part_length: int) -> tuple[list[str], list[str]]:
    """Returns its text in parts, and its notes. One long string would hold the server's GIL."""
    try:
        reading = read_file(data, name, html_as_source=True)
    except BeyondReading as why:
        return [], [NOT_READ, why.message]
    starts = range(0, len(reading.text), part_length)
    return [reading.text[start : start + part_length] for start in starts], reading.notes
