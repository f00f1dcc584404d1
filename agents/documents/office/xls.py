"""Reads a workbook of Excel 97 to 2003 with xlrd."""

import io
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd
from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from agents.documents.office.marks import in_unicode, marked, marks_for
from agents.documents.office.notes import locked
from agents.documents.office.sheets import Row, Sheet, read_sheets
from agents.documents.office.values import shown
from agents.documents.reading import Reading
from agents.wording import Wording

# No later day has a date in both of Excel's calendars.
_LAST_DAY = 2_957_003


def read_xls(data: bytes) -> Reading:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise locked() from None
        raise
    reading = read_sheets(map(_sheet, book.sheets()))
    note = Wording(
        "Only cells, comments and links are read from an .xls file. "
        "If it has charts, pictures or text boxes, save it as .xlsx."
    )
    return Reading(reading.text, [*reading.notes, note])


def _sheet(sheet: Any) -> Sheet:
    comments = (
        f"Comment on {xlrd.cellname(*place)}: {comment.text}"
        for place, comment in sheet.cell_note_map.items()
    )
    links = (
        f"Link in {xlrd.cellname(link.frowx, link.fcolx)}: {link.url_or_path}"
        for link in sheet.hyperlink_list
        if link.type == "url"
    )
    return Sheet(
        sheet.name,
        is_hidden=bool(sheet.visibility),
        rows=_rows(sheet),
        hidden_rows={n + 1 for n, row in sheet.rowinfo_map.items() if row.hidden},
        hidden_columns={n + 1 for n, column in sheet.colinfo_map.items() if column.hidden},
        merged=[
            f"{xlrd.cellname(top, left)}:{xlrd.cellname(bottom - 1, right - 1)}"
            for top, bottom, left, right in sheet.merged_cells
        ],
        extras=[*links, *comments],
    )


def _rows(sheet: Any) -> Iterator[Row]:
    for row in range(sheet.nrows):
        texts = (_text(sheet, row, column) for column in range(sheet.row_len(row)))
        yield row + 1, {column: text for column, text in enumerate(texts, 1) if text.strip()}


def _text(sheet: Any, row: int, column: int) -> str:
    book, cell = sheet.book, sheet.cell(row, column)
    style, value = book.xf_list[cell.xf_index], cell.value
    number_format = getattr(book.format_map.get(style.format_key), "format_str", "") or "General"
    match cell.ctype:
        case xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        case xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code[value]
        case xlrd.XL_CELL_DATE if 0 <= value <= _LAST_DAY:
            epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH
            value = from_excel(value, epoch, timedelta=is_timedelta_format(number_format))
        case xlrd.XL_CELL_DATE:
            number_format = "General"
    text = shown(value, number_format)
    changes = sheet.rich_text_runlist_map.get((row, column), [])
    runs = pairwise([(0, style.font_index), *changes, (len(text), 0)])
    return "".join(_marked(text[at:end], book.font_list[font]) for (at, font), (end, _) in runs)


def _marked(text: str, font: Any) -> str:
    height = {1: "superscript", 2: "subscript"}.get(font.escapement)
    return marked(in_unicode(text, font.name), marks_for(height, font.struck_out))
