"""The first part of a file, as tables and stretches of text, for a person to look at."""

import codecs
import csv
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from io import StringIO
from itertools import groupby, islice
from typing import Any, TypeVar

from agents.documents.plain import read_plain
from agents.documents.readers import read_file
from agents.documents.reading import Reading

T = TypeVar("T")

MAX_LENGTH = 50_000
MAX_ROWS = 100
MAX_COLUMNS = 30

_BETWEEN_CELLS = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"\|( ?:?-+:? ?\|)+")
_HEADING = re.compile(r"#{1,6} ")


@dataclass(frozen=True)
class Part:
    """A part is a heading, a stretch of text or a table, so only one field is filled."""

    heading: str = ""
    text: str = ""
    rows: list[list[str]] = field(default_factory=list)


@dataclass(frozen=True)
class Glimpse:
    parts: list[Part]
    notes: list[str]
    is_cut: bool


def read_head(head: bytes, *, is_whole: bool) -> Reading:
    """Reads the first bytes of a text, which may end within a character."""
    if b"\0" not in head:
        with suppress(UnicodeDecodeError):
            return Reading(codecs.getincrementaldecoder("utf-8-sig")().decode(head, is_whole))
    return read_plain(head)


def of_table(reading: Reading, *, is_whole: bool) -> Glimpse:
    """The separator that splits most rows wins. A comma loses a tie, as it may mark decimals."""
    by_separator = {each: _first_rows(reading.text, each, is_whole) for each in "\t;,"}
    rows = max(by_separator.values(), key=_share_parted)
    if _share_parted(rows) <= 0.5:  # It has one column, and a semicolon here and there.
        rows = by_separator[","]
    table, is_cut = _table(rows if is_whole else _without_unfinished(rows))
    return Glimpse([table], reading.notes, is_cut or not is_whole)


def of_document(data: bytes, name: str) -> Glimpse:
    """This parses the file, so it is for a child process."""
    return of_reading(read_file(data, name, max_rows=MAX_ROWS))


def of_reading(reading: Reading) -> Glimpse:
    """Finds a reader's headings and tables. As Markdown, a cell's `*` or `$` would be misread."""
    text, is_cut = reading.text[:MAX_LENGTH], len(reading.text) > MAX_LENGTH
    lines = text.split("\n")
    if is_cut:
        lines = _without_unfinished(lines)
    parts = []
    for kind, group in groupby(lines, _kind_of_line):
        if kind == "row":
            table, is_table_cut = _table(map(_cells, _without_rule(list(group))))
            parts.append(table)
            is_cut |= is_table_cut
        elif kind == "heading":
            parts += (Part(heading=line.partition(" ")[2]) for line in group)
        elif stretch := "\n".join(group).strip("\n"):
            parts.append(Part(text=stretch))
    return Glimpse(parts, reading.notes, is_cut)


def _without_unfinished(lines: list[T]) -> list[T]:
    """The last line of a text that was cut may be incomplete. It stays if there is no other."""
    return lines[:-1] or lines


def _first_rows(text: str, separator: str, is_whole: bool) -> list[list[str]]:
    """Many a TSV is written without quoting, so one whose quotes do not pair up keeps them."""
    source = StringIO(text, newline="")

    def rows(**dialect: Any) -> list[list[str]]:
        source.seek(0)
        return list(islice(csv.reader(source, delimiter=separator, **dialect), MAX_ROWS + 2))

    try:
        return rows(strict=separator == "\t")
    except csv.Error:
        is_cut_in_a_cell = not is_whole and source.tell() == len(text)
        return rows() if is_cut_in_a_cell else rows(quoting=csv.QUOTE_NONE)


def _share_parted(rows: list[list[str]]) -> float:
    return sum(len(row) > 1 for row in rows) / (sum(map(bool, rows)) or 1)


def _kind_of_line(line: str) -> str:
    if line.startswith("| ") and line.endswith(" |"):
        return "row"
    return "heading" if _HEADING.match(line) else "text"


def _without_rule(lines: list[str]) -> list[str]:
    return [line for at, line in enumerate(lines) if at != 1 or not _RULE.fullmatch(line)]


def _cells(line: str) -> list[str]:
    cells = _BETWEEN_CELLS.split(line)[1:-1]
    return [cell.strip().replace("\\|", "|").replace("<br>", "\n") for cell in cells]


def _table(rows: Iterable[list[str]]) -> tuple[Part, bool]:
    """Returns the heading row and those that fit, and whether any cell was left out."""
    whole = list(rows)
    shown = [row[:MAX_COLUMNS] for row in whole[: MAX_ROWS + 1]]
    return Part(rows=shown), shown != whole
