"""Shapes, charts and SmartArt, which Word, Excel and PowerPoint all store in the same way."""

from collections.abc import Iterator

from lxml.etree import Element
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from agents.documents.office import notes
from agents.documents.office.marks import LOWERED, RAISED, STRUCK, in_unicode, mark_runs
from agents.documents.office.package import Package
from agents.documents.office.values import shown
from agents.wording import Wording

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"


def text_of(body: Element) -> str:
    spell_out_runs(body)
    lines = (
        "".join(piece.text or " " for piece in paragraph.iter(f"{A}t", f"{A}br"))
        for paragraph in body.iter(f"{A}p")
    )
    return "\n".join(lines).strip()


def spell_out_runs(root: Element) -> None:
    runs = []
    for style in root.iterfind(f".//{A}r/{A}rPr"):
        text = style.getparent().find(f"{A}t")
        if (font := style.find(f"{A}latin")) is not None:
            text.text = in_unicode(text.text or "", font.get("typeface"))
        if (font := style.find(f"{A}sym")) is not None:
            pieces = (
                in_unicode(c, font.get("typeface")) if c >= "\uf000" else c for c in text.text or ""
            )
            text.text = "".join(pieces)
    for text in root.iter(f"{A}t"):
        style = text.getparent().find(f"{A}rPr")
        attributes = {} if style is None else style.attrib
        height = float(attributes.get("baseline", "0").removesuffix("%"))
        marks = "" if attributes.get("strike", "noStrike") == "noStrike" else STRUCK
        marks += RAISED if height > 0 else LOWERED if height < 0 else ""
        runs.append((text, text.getparent().getparent(), marks))
    mark_runs(runs)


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
    if chart.find(f".//{_C}xVal") is not None or chart.find(f".//{_C}numCache") is None:
        yield notes.CHARTS
    is_1904 = any(flag.get("val", "1") in {"1", "true"} for flag in chart.iter(f"{_C}date1904"))
    for numbers in chart.iter(f"{_C}numCache"):
        number_format = numbers.findtext(f"{_C}formatCode") or "General"
        for point in numbers.iter(f"{_C}v"):
            try:
                value: object = float(point.text or "")
            except ValueError:  # It is an error, such as #N/A.
                continue
            if is_date_format(number_format):
                value = from_excel(value, MAC_EPOCH if is_1904 else WINDOWS_EPOCH)
            point.text = shown(value, number_format)
