"""The readable text of a file. Parsers are imported late: these run only in a child process."""

import csv
import io
import logging
import re
import statistics
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import Any

from agents.documents.checks import KINDS_BY_TYPE, extension_of, media_type_of, unsupported
from agents.documents.plain import read_plain
from agents.documents.reading import Reading, unreadable
from agents.errors import Problem
from agents.llm.events import storable

MAX_TEXT_LENGTH = 5_000_000
MAX_UNZIPPED_BYTES = 200_000_000

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_NOT_PROSE = ["script", "style", "noscript", "template", "svg", "nav"]
_BLOCKS = re.compile("^(p|div|br|li|tr|h[1-6]|title|pre|blockquote|section|article|dt|dd|table)$")


def read_text(data: bytes, charset: str | None = None) -> str:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=[charset or "utf-8"]).unicode_markup
    if text is None or "\0" in text:
        raise unreadable("It is not text: it holds NUL bytes. If it should be, save it as UTF-8.")
    return text


def read_html(data: bytes, charset: str | None = None) -> str:
    from bs4 import BeautifulSoup
    from bs4.element import NavigableString, Tag

    pieces: list[str] = []
    # A stack, since pages nest deeper than Python recurses. A plain string on it is finished text.
    stack: list[tuple[Any, bool]] = [(BeautifulSoup(data, "lxml", from_encoding=charset), False)]
    while stack:
        node, is_verbatim = stack.pop()
        if type(node) is str:
            pieces.append(node)
        elif type(node) is NavigableString:
            pieces.append(node if is_verbatim else re.sub(r"\s+", " ", node))
        elif isinstance(node, Tag) and node.name not in _NOT_PROSE:
            edge = "\n" if _BLOCKS.match(node.name) else ""
            pieces.append(edge)
            stack.append((" | " if node.name in {"td", "th"} else edge, False))
            stack += [(child, is_verbatim or node.name == "pre") for child in node.contents[::-1]]
    lines = (line.rstrip().removesuffix(" |") for line in "".join(pieces).splitlines())
    return "\n".join(line.strip() if line[:2] != "  " else line for line in lines if line.strip())


def read_csv(data: bytes, charset: str | None = None) -> str:
    """Each row names its columns, so that it makes sense in a passage of its own."""
    text = re.sub(r"\A\"?sep=.\"?\s*", "", read_text(data, charset))
    csv.field_size_limit(MAX_TEXT_LENGTH)

    def rows_by(separator: str) -> list[list[str]]:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows if "".join(row).strip()]

    def usual_width(rows: list[list[str]]) -> int:
        return statistics.median_high([len(row) for row in rows[:200]] or [0])

    rows = max(map(rows_by, "\t;,|"), key=usual_width)
    start = _header_index(rows[:20])
    if start is None:
        return "\n".join(" | ".join(row) for row in rows)
    lines = [" ".join(filter(None, row)) for row in rows[:start]]
    header, *records = rows[start:] or [[]]
    for record in records or [header]:
        named = zip_longest(header if records else [], record, fillvalue="")
        lines.append(
            "; ".join(f"{name}: {cell}".removeprefix(": ") for name, cell in named if cell)
        )
    return "\n".join(lines)


def _header_index(rows: list[list[str]]) -> int | None:
    """Finds the header below any title rows. Returns None if either of two rows could be it."""
    filled = [sum(map(bool, row[1:])) for row in rows]
    start = next((index for index, count in enumerate(filled) if count * 2 >= max(filled)), 0)
    is_next_fuller = start + 1 < len(rows) and filled[start + 1] > filled[start]
    return None if is_next_fuller else start


def read_pdf(data: bytes, charset: str | None = None) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = pypdf.PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise unreadable("It is protected by a password.")
    text = "\n\n".join(page.extract_text() for page in reader.pages)
    if not text.strip():
        raise unreadable("It holds no text. If it is a scan, run OCR on it first.")
    return text


def read_docx(data: bytes, charset: str | None = None) -> str:
    import docx

    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise unreadable("It is protected by a password, or is an old .doc. Save it as .docx.")
    entries = zipfile.ZipFile(io.BytesIO(data)).filelist
    if sum(entry.file_size for entry in entries) > MAX_UNZIPPED_BYTES:
        raise unreadable("It unpacks to more than {limit} MB.", limit=MAX_UNZIPPED_BYTES // 10**6)
    return "\n".join(_docx_lines(docx.Document(io.BytesIO(data)).element.body))


def _docx_lines(element: Any) -> Iterator[str]:
    """Reads the XML, since python-docx's own text skips tracked insertions and content controls."""
    for child in element:
        if child.tag == f"{_WORD}p":
            pieces = child.iter(*(f"{_WORD}{name}" for name in ("t", "tab", "br")))
            yield "".join((p.text or "") if p.tag == f"{_WORD}t" else " " for p in pieces).strip()
        elif child.tag == f"{_WORD}tr":
            yield " | ".join(" ".join(_docx_lines(cell)) for cell in child.findall(f"{_WORD}tc"))
        else:
            yield from _docx_lines(child)


READERS: dict[str, Callable[[bytes, str | None], str]] = {
    "txt": read_text,
    "md": read_text,
    "markdown": read_text,
    "html": read_html,
    "htm": read_html,
    "csv": read_csv,
    "tsv": read_csv,
    "pdf": read_pdf,
    "docx": read_docx,
}


def read(data: bytes, extension: str, charset: str | None = None) -> str:
    try:
        text = READERS[extension](data, charset)
    except Problem:
        raise
    except Exception as error:  # Parsers raise all kinds of things on a damaged file.
        raise unreadable(
            "It is damaged, or is not {kind}: {error}", kind=extension.upper(), error=error
        ) from error
    if len(text) > MAX_TEXT_LENGTH:
        raise unreadable(
            "Its text is over the limit of {limit:,} characters.", limit=MAX_TEXT_LENGTH
        )
    if not text.strip():
        raise unreadable("It holds no text.")
    return storable(unicodedata.normalize("NFC", "\n".join(text.strip().splitlines())))


def kind_of(head: bytes, name: str) -> str:
    """Returns the extension whose reader suits the file, or raises a Refusal that says what to do.

    `head` is the file's first `checks.HEAD_BYTES`, or more.
    """
    media_type, extension = media_type_of(head), extension_of(name)
    if (kind := KINDS_BY_TYPE.get(media_type)) in READERS:
        return kind
    if extension in READERS and media_type in {"application/zip", "application/octet-stream"}:
        return extension
    if not media_type.startswith("text/"):
        raise unsupported(media_type, name)
    return extension if extension in READERS else "txt"


def read_file(data: bytes, name: str, *, html_as_source: bool = False) -> Reading:
    """A kind of file that has no reader of its own is read as plain text."""
    kind = kind_of(data, name)
    if kind in {"pdf", "docx"} or (kind in {"html", "htm"} and not html_as_source):
        return Reading(read(data, kind))
    return read_plain(data)
