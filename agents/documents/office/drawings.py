"""Shapes, charts and SmartArt, which Word, Excel and PowerPoint all store in the same way."""

from collections.abc import Iterator
from contextlib import suppress

from lxml.etree import Element, SubElement
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from agents.documents.office import notes
from agents.documents.office.marks import in_unicode, mark_runs, marks_for
from agents.documents.office.package import Package
from agents.documents.office.values import shown
from agents.wording import Wording

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
_POINT_LISTS = [f"{_C}{tag}" for tag in ("numCache", "numLit", "strCache", "strLit", "lvl")]


def text_of(body: Element) -> str:
    spell_out_runs(body)
    lines = (
        "".join(piece.text or " " for piece in paragraph.iter(f"{A}t", f"{A}br"))
        for paragraph in body.iter(f"{A}p")
    )
    return "\n".join(lines).strip()


def spell_out_runs(root: Element) -> None:
    mark_runs((t, t.getparent().getparent(), _spell_out(t)) for t in root.iter(f"{A}t"))


def _spell_out(text: Element) -> str:
    """Puts a run's symbols into Unicode, and returns its marks."""
    if (style := text.getparent().find(f"{A}rPr")) is None:
        return ""
    fonts = {font.tag: font.get("typeface") for font in style}
    text.text = "".join(
        in_unicode(character, fonts.get(f"{A}sym" if character >= "\uf000" else f"{A}latin"))
        for character in text.text or ""
    )
    shift = float(style.get("baseline", "0").removesuffix("%"))
    height = "superscript" if shift > 0 else "subscript" if shift < 0 else None
    return marks_for(height, style.get("strike", "noStrike") != "noStrike")


def prepare_drawings(package: Package, part: str) -> Iterator[str]:
    """Readies the charts and SmartArt of a part for anydoc, and yields notes on its drawings."""
    root = package.xml(part)
    if root.find(".//{*}pic") is not None or root.find(".//{*}imagedata") is not None:
        yield notes.PICTURES
    if package.related(part, "oleObject", "package", "aFChunk", "control", "video", "audio"):
        yield notes.OBJECTS
    if package.related(part, "chartEx"):
        yield notes.CHARTS
    for name in package.related(part, "chart"):
        yield from _prepare_chart(package.xml(name))
    for name in package.related(part, "diagramData"):
        spell_out_runs(package.xml(name))
        yield Wording("Its SmartArt was read as a list of words, without the arrows and layout.")


def _prepare_chart(chart: Element) -> Iterator[str]:
    # anydoc reads a chart only if it has saved values and categories, as a scatter chart has not.
    has_table = all(chart.find(f".//{_C}{axis}//{_C}pt") is not None for axis in ("cat", "val"))
    if has_table:
        yield Wording("Its charts were read as tables of their values, without axes or labels.")
    if not has_table or chart.find(f".//{_C}xVal") is not None:
        yield notes.CHARTS
    for levels in chart.iter(f"{_C}multiLvlStrCache"):
        _join_levels(levels)
    for points in list(chart.iter(*_POINT_LISTS)):
        _fill_gaps(points)
    is_1904 = any(flag.get("val", "1") in {"1", "true"} for flag in chart.iter(f"{_C}date1904"))
    epoch = MAC_EPOCH if is_1904 else WINDOWS_EPOCH
    for numbers in chart.iter(f"{_C}numCache"):
        number_format = numbers.findtext(f"{_C}formatCode") or "General"
        for point in numbers.iter(f"{_C}v"):
            # An error such as #N/A stays as it is, and so does a number too large for a date.
            with suppress(ValueError, OverflowError):
                number = float(point.text or "")
                value = from_excel(number, epoch) if is_date_format(number_format) else number
                point.text = shown(value, number_format)


def _fill_gaps(points: Element) -> None:
    """anydoc takes no notice of a point's index, so a gap would move each later value up."""
    expected = 0
    for point in points.findall(f"{_C}pt"):
        for index in range(expected, int(point.get("idx"))):
            point.addprevious(gap := Element(f"{_C}pt", idx=str(index)))
            SubElement(gap, f"{_C}v").text = " "
        expected = int(point.get("idx")) + 1


def _join_levels(categories: Element) -> None:
    """Turns Q1 under 2024 into "2024 Q1". anydoc would list the year as one more category."""
    for outer in categories.findall(f"{_C}lvl")[1:]:
        names, name = {point.get("idx"): point.findtext(f"{_C}v") for point in outer}, ""
        for point in categories.find(f"{_C}lvl"):
            name = names.get(point.get("idx"), name)
            point.find(f"{_C}v").text = f"{name} {point.findtext(f'{_C}v')}"
        categories.remove(outer)
