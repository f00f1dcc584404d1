"""Reads a workbook with openpyxl, a row at a time.

In that mode openpyxl gives only the cells. The rest of a sheet is looked up in its XML.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import openpyxl
from lxml import etree
from lxml.etree import Element
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils import coordinate_to_tuple
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.header_footer import HeaderFooterItem

from agents.documents.office import notes
from agents.documents.office.drawings import text_of
from agents.documents.office.marks import in_unicode, marked, marks_for
from agents.documents.office.package import RELATIONSHIP, Package
from agents.documents.office.sheets import Row, Sheet, read_sheets
from agents.documents.office.values import LOCAL_DATE_FORMATS, shown
from agents.documents.reading import Reading
from agents.wording import Wording

_S = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_SMART_ART_TEXT = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}t"
_TRUE = {"1", "true"}
_SURVEYED = [f"{_S}{tag}" for tag in ("row", "col", "mergeCell", "hyperlink", "headerFooter")]
# openpyxl's copy of this built-in format lacks its semicolons.
_ACCOUNTING = {44: '"$"#,##0.00;("$"#,##0.00);"$"-'}
_UNCALCULATED = Wording(
    "Some formulas have no saved result, so the formula is given instead. "
    "To have the results, open the workbook in Excel and save it."
)


def read_xlsx(package: Package, max_rows: int | None = None) -> Reading:
    # openpyxl warns of each feature that it could not save again.
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(
            io.BytesIO(package.data),
            read_only=True,
            data_only=True,
            keep_links=False,
            rich_text=True,
        )
        with closing(book):
            return read_sheets(_sheets(package, book, max_rows))


def _sheets(package: Package, book: Any, max_rows: int | None) -> Iterator[Sheet]:
    workbook, parts = package.xml(package.main), package.targets(package.main)
    # Programs that cannot calculate save 0 for each formula, and ask Excel to calculate them all.
    is_stale = any(c.get("fullCalcOnLoad") in _TRUE for c in workbook.iter(f"{_S}calcPr"))
    worksheets = set(package.related(package.main, "worksheet"))
    has_cell_pictures = package.related(package.main, "richValueRel", "cellImage")
    for entry in workbook.iter(f"{_S}sheet"):
        sheet = Sheet(entry.get("name"), is_hidden=entry.get("state", "visible") != "visible")
        part = parts.get(entry.get(f"{RELATIONSHIP}id"))
        if part in worksheets:
            survey = _Survey(package, part, sheet, is_stale, max_rows)
            sheet.rows = _rows(book[sheet.name], survey)
        if part:
            _add_comments(package, part, sheet)
            _add_drawings(package, part, sheet)
        if has_cell_pictures:
            sheet.notes.append(notes.PICTURES)
        yield sheet


class _Survey:
    """One pass over a sheet's XML, which adds to the sheet what openpyxl leaves out."""

    def __init__(
        self, package: Package, part: str, sheet: Sheet, is_stale: bool, max_rows: int | None
    ) -> None:
        self._sheet, self._is_stale = sheet, is_stale
        self._addresses = package.targets(part, "hyperlink")
        self._row = 0
        self.last_row = 0
        # What to write for a cell in place of openpyxl's value, by its row and column.
        self.texts: dict[int, dict[int, str]] = {}
        with package.open(part) as xml:
            for _, element in etree.iterparse(xml, tag=_SURVEYED, resolve_entities=False):
                self._take(element)
                if max_rows and self.last_row > max_rows:
                    note = Wording(
                        "Only the first {limit} rows of a sheet are shown.", limit=max_rows
                    )
                    sheet.notes.append(note)
                    self.last_row = max_rows
                    break
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]

    def _take(self, element: Element) -> None:
        sheet, is_hidden = self._sheet, element.get("hidden") in _TRUE
        match element.tag.removeprefix(_S):
            case "row":
                self._row = int(element.get("r", self._row + 1))
                if is_hidden:
                    sheet.hidden_rows.add(self._row)
                self._take_cells(element)
            case "col" if is_hidden:
                sheet.hidden_columns.update(
                    range(int(element.get("min")), int(element.get("max")) + 1)
                )
            case "mergeCell":
                sheet.merged.append(element.get("ref"))
            case "hyperlink" if address := self._addresses.get(element.get(f"{RELATIONSHIP}id")):
                address += f"#{place}" if (place := element.get("location")) else ""
                sheet.extras.append(f"Link in {element.get('ref')}: {address}")
            case "headerFooter":
                items = filter(None, map(HeaderFooterItem.from_tree, element))
                texts = (side.text for i in items for side in (i.left, i.center, i.right))
                sheet.extras += [f"Page header or footer: {text}" for text in texts if text]

    def _take_cells(self, row: Element) -> None:
        if next(row.iter(f"{_S}v", f"{_S}f", f"{_S}is"), None) is not None:
            self.last_row = max(self.last_row, self._row)
        for formula in row.iter(f"{_S}f"):
            cell = formula.getparent()
            saved = cell.findtext(f"{_S}v")
            is_missing = saved is None or (not saved and cell.get("t") != "str")
            if is_missing or (saved == "0" and self._is_stale):
                self._write(cell, f"={formula.text or '…'}")
                if _UNCALCULATED not in self._sheet.notes:
                    self._sheet.notes.append(_UNCALCULATED)
        for string in {run.getparent() for run in row.iter(f"{_S}r")}:
            self._write(string.getparent(), _rich_text(CellRichText.from_tree(string)))

    def _write(self, cell: Element, text: str) -> None:
        place = cell.get("r")
        column = coordinate_to_tuple(place)[1] if place else cell.getparent().index(cell) + 1
        self.texts.setdefault(self._row, {})[column] = text


def _rows(worksheet: Any, survey: _Survey) -> Iterator[Row]:
    # The size that a sheet claims is often wrong, either way.
    worksheet.reset_dimensions()
    for number, row in enumerate(worksheet.iter_rows(max_row=survey.last_row or 1), 1):
        texts = ((cell.column, _text(cell)) for cell in row if cell.value is not None)
        cells = {column: text for column, text in texts if text.strip()}
        yield number, cells | survey.texts.pop(number, {})


def _text(cell: Any) -> str:
    value, font = cell.value, cell.font
    if isinstance(value, CellRichText):
        return _rich_text(value)
    if value == "#VALUE!" and is_date_format(cell.number_format):
        return f"{value} (or a number that is too large for a date)"  # openpyxl gives both alike.
    if isinstance(value, str):
        return _marked(unescape(value), font.name, font)
    format_id = cell.style_array.numFmtId
    if format_id in LOCAL_DATE_FORMATS and cell.data_type == "n":
        value = from_excel(value, cell.parent.parent.epoch)
    return _marked(shown(value, _ACCOUNTING.get(format_id) or cell.number_format), None, font)


def _rich_text(runs: CellRichText) -> str:
    return unescape(
        "".join(
            _marked(run.text, run.font.rFont, run.font) if isinstance(run, TextBlock) else run
            for run in runs
        )
    )


def _marked(text: str, font_name: str | None, font: Any) -> str:
    return marked(in_unicode(text, font_name), marks_for(font.vertAlign, font.strike))


def _add_comments(package: Package, part: str, sheet: Sheet) -> None:
    """A thread of comments has a plain copy among these, for older versions of Excel."""
    for name in package.related(part, "comments"):
        for comment in package.xml(name).iter(f"{_S}comment"):
            text = "".join(piece.text or "" for piece in comment.iter(f"{_S}t"))
            sheet.extras.append(f"Comment on {comment.get('ref')}: {unescape(text)}")


def _add_drawings(package: Package, part: str, sheet: Sheet) -> None:
    for drawing in package.related(part, "drawing"):
        for name in (drawing, *package.related(drawing, "diagramData")):
            texts = map(text_of, package.xml(name).iter("{*}txBody", _SMART_ART_TEXT))
            sheet.extras += [f"Text box: {text}" for text in texts if text]
        if package.related(drawing, "chart", "chartEx"):
            sheet.notes.append(notes.CHARTS)
        if package.related(drawing, "image"):
            sheet.notes.append(notes.PICTURES)
    if package.related(part, "oleObject", "package"):
        sheet.notes.append(notes.OBJECTS)
    if package.related(part, "ctrlProp", "control"):
        sheet.notes.append(Wording("Its check boxes and other form controls were not read."))
