"""Reads what lies on top of a page: a form's fields, comments and links."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfPage, PdfTextPage

from agents.documents.pdf.words import Word

FIELD_FONT_SIZE = 12
_MARKS = {
    pdfium.FPDF_ANNOT_HIGHLIGHT: "Highlighted",
    pdfium.FPDF_ANNOT_UNDERLINE: "Underlined",
    pdfium.FPDF_ANNOT_SQUIGGLY: "Underlined",
    pdfium.FPDF_ANNOT_STRIKEOUT: "Struck out",
}


@dataclass
class Annotations:
    # A form's field takes its place among the page's words, beside its label.
    fields: list[Word] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    has_drawings: bool = False


def annotations_of(page: PdfPage, text: PdfTextPage) -> Annotations:
    found = Annotations()
    for each in _visible(page):
        kind, box = pdfium.FPDFAnnot_GetSubtype(each), pdfium.FS_RECTF()
        pdfium.FPDFAnnot_GetRect(each, box)
        if kind == pdfium.FPDF_ANNOT_WIDGET and (value := _field(page.formenv, each)):
            baseline = max((box.top + box.bottom) / 2 - 3, box.top - 1.5 * FIELD_FONT_SIZE)
            found.fields.append(Word(value, box.left, box.right, baseline, FIELD_FONT_SIZE))
        elif kind == pdfium.FPDF_ANNOT_LINK and (address := _address(page, each)):
            found.remarks.append(f"[{_text_under(each, box, text)}]({address})")
        elif kind in _MARKS:
            found.remarks.append(f"[{_MARKS[kind]}: {_text_under(each, box, text)}]")
        elif kind in {pdfium.FPDF_ANNOT_INK, pdfium.FPDF_ANNOT_STAMP}:
            found.has_drawings = True
        comment = _string(pdfium.FPDFAnnot_GetStringValue, each, b"Contents")
        if comment and kind not in {pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_LINK}:
            author = _string(pdfium.FPDFAnnot_GetStringValue, each, b"T")
            by = f" by {author}" if author else ""
            found.remarks.append(f"[Comment{by}: {comment}]")
    return found


def _visible(page: PdfPage) -> Iterator[Any]:
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        if not pdfium.FPDFAnnot_GetFlags(annotation) & pdfium.FPDF_ANNOT_FLAG_HIDDEN:
            yield annotation
        pdfium.FPDFPage_CloseAnnot(annotation)


def _field(form: Any, widget: Any) -> str:
    match pdfium.FPDFAnnot_GetFormFieldType(form, widget):
        case pdfium.FPDF_FORMFIELD_PUSHBUTTON:
            return ""
        case pdfium.FPDF_FORMFIELD_CHECKBOX | pdfium.FPDF_FORMFIELD_RADIOBUTTON:
            value = "☒" if pdfium.FPDFAnnot_IsChecked(form, widget) else "☐"
        case -1:  # Merging PDFs often keeps the fields, and loses the form that lists them.
            state = _string(pdfium.FPDFAnnot_GetStringValue, widget, b"AS")
            value = _string(pdfium.FPDFAnnot_GetStringValue, widget, b"V")
            value = {"": value, "Off": "☐"}.get(state, "☒")
        case _:
            chosen = (
                _string(pdfium.FPDFAnnot_GetOptionLabel, form, widget, option)
                for option in range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
                if pdfium.FPDFAnnot_IsOptionSelected(form, widget, option)
            )
            value = ", ".join(chosen) or _string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)
    label = _string(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    return f"[{label}: {value}]" if label and value else f"[{value}]"


def _address(page: PdfPage, link: Any) -> str:
    action = pdfium.FPDFLink_GetAction(pdfium.FPDFAnnot_GetLink(link))
    buffer = ctypes.create_string_buffer(pdfium.FPDFAction_GetURIPath(page.pdf, action, None, 0))
    pdfium.FPDFAction_GetURIPath(page.pdf, action, buffer, len(buffer))
    return buffer.value.decode(errors="replace")


def _text_under(annotation: Any, box: Any, text: PdfTextPage) -> str:
    """A mark that runs over several lines has a box for each."""
    boxes, quad = [], pdfium.FS_QUADPOINTSF()
    for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        boxes.append((min(xs), min(ys), max(xs), max(ys)))
    boxes = boxes or [(box.left, box.bottom, box.right, box.top)]
    return " ".join(word for each in boxes for word in text.get_text_bounded(*each).split())


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """PDFium is asked once for a string's length, and again for the string."""
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), len(buffer))
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
