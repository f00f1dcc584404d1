"""Reads a PDF page by page, and notes on which pages something was left out or is in doubt."""

import ctypes
import re
from collections import defaultdict
from contextlib import closing
from itertools import groupby

import pypdfium2.raw as pdfium
from pypdfium2 import PdfDocument, PdfiumError, PdfTextPage

from agents.documents.pdf.annotations import annotations_of
from agents.documents.pdf.drawings import drawings_of
from agents.documents.pdf.layout import has_overprinted_figures, lines_of
from agents.documents.pdf.tables import text_of
from agents.documents.pdf.words import RIGHT_TO_LEFT, Box, words_by_angle
from agents.documents.reading import MAX_TEXT_LENGTH, Reading, unreadable
from agents.wording import Wording

SCANNED = Wording(
    "These pages are pictures, such as scans, and were not read: {pages}. Run OCR on the file, "
    "or attach them as images."
)
PICTURES = Wording("Pictures or drawings were left out of these pages: {pages}.")
GARBLED = Wording(
    "Some text may be garbled on these pages, whose fonts do not name their letters: {pages}."
)
TABLES = Wording(
    "Tables were rebuilt from where their text stands, so a value beside an empty or merged cell "
    "may be in the wrong column, on these pages: {pages}."
)
REVERSED = Wording("Text that runs from right to left may be out of order on these pages: {pages}.")
OVERPRINTED = Wording(
    "Figures are printed over one another, and all were read, though one may be covered up, "
    "on these pages: {pages}."
)
EQUATIONS = Wording("Equations were flattened, and may read wrongly, on these pages: {pages}.")
BLANK = Wording("These pages are blank, or too damaged to read: {pages}.")

# A picture that covers less of its page is taken for a logo or an icon.
PICTURE_SHARE = 0.01
# A page that is mostly picture, with no more text than a scanner's stamp, is a scan.
STAMP_LENGTH = 100
GARBLED_SHARE = 0.02
MAX_RANGES = 20
# Looking into a shape costs a pass over the page's letters, so only this many are looked into.
MAX_SHAPES = 100
_MATH_FONT = re.compile(rb"CMMI|CMEX|Math(?!ematicalPi)|MTMI|MT-?Extra")
_NO_LETTER = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")


def read_pages(data: bytes) -> Reading:
    texts: list[str] = []
    doubts: dict[str, list[int]] = defaultdict(list)
    length = 0
    with closing(_opened(data)) as document:
        notes = _notes_on_whole(document)
        for index in range(len(document)):
            text, templates = _read_page(document, index)
            for template in templates:
                doubts[template].append(index + 1)
            if text:
                texts.append(f"{_heading(document, index)}\n{text}")
            if (length := length + len(text)) > MAX_TEXT_LENGTH:
                break
    if not texts:
        raise unreadable("It holds no text. If it is a scan, run OCR on it first.")
    notes += [Wording(template, pages=_ranges(pages)) for template, pages in doubts.items()]
    return Reading("\n\n".join(texts), notes)


def _opened(data: bytes) -> PdfDocument:
    try:
        document = PdfDocument(data)
    except PdfiumError as error:
        if error.err_code in {pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY}:
            raise unreadable("It is protected by a password. Save a copy without one.") from None
        raise
    document.init_forms()
    return document


def _notes_on_whole(document: PdfDocument) -> list[str]:
    notes: list[str] = []
    if document.get_formtype() in {pdfium.FORMTYPE_XFA_FULL, pdfium.FORMTYPE_XFA_FOREGROUND}:
        notes.append(
            Wording(
                "It is an XFA form, whose fields may be missing. "
                "Print it to PDF from Adobe Reader to include them."
            )
        )
    if count := document.count_attachments():
        notes.append(Wording("Files that are embedded in it were not read: {count}.", count=count))
    return notes


def _heading(document: PdfDocument, index: int) -> str:
    number, label = str(index + 1), document.get_page_label(index)
    return f"[Page {number}]" if label in {"", number} else f"[Page {number}, labelled {label}]"


def _read_page(document: PdfDocument, index: int) -> tuple[str, list[str]]:
    """Returns its text, and the templates of the notes that it needs."""
    try:
        page = document[index]
    except PdfiumError:
        return "", [BLANK]
    with closing(page):
        letters = page.get_textpage()
        annotations, drawings = annotations_of(page, letters), drawings_of(page)
        angles = words_by_angle(letters, drawings.rules) or {0: []}
        parts: list[tuple[str, bool]] = []
        for angle in sorted(angles, key=lambda angle: -len(angles[angle])):
            fields = [] if parts else annotations.fields
            rules = [rule.turned(angle) for rule in drawings.rules] if angle else drawings.rules
            parts.append(text_of(lines_of(angles[angle], fields, rules)))
        text = "\n\n".join([*(part for part, _ in parts), "\n".join(annotations.remarks)]).strip()
        has_pictures = drawings.share > PICTURE_SHARE or annotations.has_drawings
        length = letters.count_chars()
        is_scan = length < STAMP_LENGTH if drawings.share > 0.5 else has_pictures and not length
        applies = {
            SCANNED: is_scan,
            PICTURES: (has_pictures or _has_bare_shapes(letters, drawings.shapes)) and not is_scan,
            BLANK: not length and not has_pictures,
            GARBLED: _is_garbled(letters, text),
            TABLES: any(has_empty_cells for _, has_empty_cells in parts),
            OVERPRINTED: any(map(has_overprinted_figures, angles.values())),
            EQUATIONS: _has_equations(letters),
            REVERSED: bool(RIGHT_TO_LEFT.search(text)),
        }
    return text, [template for template, is_so in applies.items() if is_so]


def _has_bare_shapes(letters: PdfTextPage, shapes: list[Box]) -> bool:
    """A shape with no text in it says something by itself, as a bar or a tick does."""
    bare = (not letters.get_text_bounded(*shape).strip() for shape in shapes[:MAX_SHAPES])
    return bool(letters.count_chars()) and any(bare)


def _has_equations(letters: PdfTextPage) -> bool:
    """Goes by the fonts of every third letter, in which TeX and Word set their formulas."""
    name = ctypes.create_string_buffer(256)
    return any(
        pdfium.FPDFText_GetFontInfo(letters.raw, index, name, len(name), None)
        and _MATH_FONT.search(name.value)
        for index in range(0, letters.count_chars(), 3)
    )


def _is_garbled(letters: PdfTextPage, text: str) -> bool:
    indexes = range(letters.count_chars())
    unnamed = sum(pdfium.FPDFText_HasUnicodeMapError(letters.raw, index) for index in indexes)
    return bool(max(unnamed, len(_NO_LETTER.findall(text))) > GARBLED_SHARE * len(text))


def _ranges(pages: list[int]) -> str:
    """Writes 2, 3, 4, 5 and 9 as "2-5, 9"."""
    runs = groupby(enumerate(pages), lambda pair: pair[1] - pair[0])
    ranges = []
    for _, pairs in runs:
        run = [str(page) for _, page in pairs]
        ranges.append(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(run))
    return ", ".join(ranges[:MAX_RANGES]) + (", …" if len(ranges) > MAX_RANGES else "")
