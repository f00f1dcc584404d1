"""Looks at what is drawn on a page besides its text: pictures, and the rules of tables."""

from dataclasses import dataclass, field

import pypdfium2.raw as pdfium
from pypdfium2 import PdfObject, PdfPage

from agents.documents.pdf.words import Box

# A line or a box, even one with round corners, has no more segments than this.
PLAIN_SEGMENTS = 20
RULE_WIDTH = 3


@dataclass
class Drawings:
    # How much of the page its pictures cover, where 1 is all of it.
    share: float = 0
    rules: list[Box] = field(default_factory=list)
    # Plain shapes, such as the shading of a cell, the bar of a chart or a tick.
    shapes: list[Box] = field(default_factory=list)


def drawings_of(page: PdfPage) -> Drawings:
    found, page_area = Drawings(), page.get_width() * page.get_height()
    for each in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_PATH]):
        box = _place_on_page(each)
        width, height = box.right - box.left, box.top - box.bottom
        is_image = each.type == pdfium.FPDF_PAGEOBJ_IMAGE
        if is_image or pdfium.FPDFPath_CountSegments(each) > PLAIN_SEGMENTS:
            found.share += width * height / page_area
        elif min(width, height) <= RULE_WIDTH:
            found.rules.append(box)
        else:
            found.shapes.append(box)
    return found


def _place_on_page(drawn: PdfObject) -> Box:
    box = drawn.get_bounds()
    while drawn := drawn.container:
        box = drawn.get_matrix().on_rect(*box)
    return Box(*box)
