"""Writes each sheet of a workbook as a table, with the row numbers and column letters of Excel."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from openpyxl.utils import get_column_letter

from agents.documents.office.notes import listed
from agents.documents.office.tables import table_lines
from agents.documents.reading import MAX_TEXT_LENGTH, Reading
from agents.wording import Wording

# A row's number, and the text of each cell that has any, by its column. Both count from 1.
Row = tuple[int, dict[int, str]]

# After this long a workbook is cut, since its beginning is worth more than a refusal for time.
MAX_SECONDS = 75


@dataclass
class Sheet:
    name: str
    is_hidden: bool
    rows: Iterable[Row] = ()
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged: list[str] = field(default_factory=list)
    # Lines for what is not in a cell, such as comments, links and text boxes.
    extras: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_sheets(sheets: Iterable[Sheet]) -> Reading:
    """Stops once it has more text than is kept, or has taken too long."""
    lines: list[str] = []
    notes: list[str] = []
    with_hidden: list[str] = []
    room, deadline = MAX_TEXT_LENGTH, time.monotonic() + MAX_SECONDS
    has_content = False
    for sheet in sheets:
        rows = list(_rows_within(sheet.rows, room, deadline))
        is_late = time.monotonic() > deadline
        columns = sorted({column for _, cells in rows for column in cells})
        for line in _lines(sheet, rows, columns):
            lines.append(line)
            if (room := room - len(line) - 1) < -1:
                break
        has_content = has_content or bool(rows or sheet.extras)
        notes += sheet.notes
        hidden_rows = sheet.hidden_rows.intersection(number for number, _ in rows)
        if sheet.is_hidden or hidden_rows or sheet.hidden_columns.intersection(columns):
            with_hidden.append(sheet.name)
        if is_late:
            note = Wording(
                "It took too long, so nothing after row {row} of {sheet} was read. "
                "Split it, or save it as CSV, to use the rest.",
                row=rows[-1][0] if rows else 0,
                sheet=sheet.name,
            )
            notes.append(note)
        if is_late or room < -1:
            break
    if with_hidden:
        note = Wording(
            "Hidden sheets, rows or columns were read too, and are marked as hidden: see {sheets}.",
            sheets=listed(with_hidden),
        )
        notes.append(note)
    return Reading("\n".join(lines) if has_content else "", list(dict.fromkeys(notes)))


def _rows_within(rows: Iterable[Row], room: int, deadline: float) -> Iterator[Row]:
    for number, cells in rows:
        if cells:
            yield number, cells
            room -= len(" | ".join(["", *cells.values()]))
            if room < 0 or time.monotonic() > deadline:
                return


def _lines(sheet: Sheet, rows: list[Row], columns: list[int]) -> Iterator[str]:
    yield f"## Sheet: {_label(sheet.name, sheet.is_hidden)}\n"
    if rows:
        letters = [_label(get_column_letter(n), n in sheet.hidden_columns) for n in columns]
        body = (
            [_label(number, number in sheet.hidden_rows), *(cells.get(n, "") for n in columns)]
            for number, cells in rows
        )
        yield from table_lines(chain([["Row", *letters]], body))
        yield ""
    if sheet.merged:
        yield f"Merged cells: {', '.join(sheet.merged)}\n"
    yield from (f"{extra}\n" for extra in sheet.extras)


def _label(name: object, is_hidden: bool) -> str:
    return f"{name} (hidden)" if is_hidden else str(name)
