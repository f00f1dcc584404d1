"""Reads a PDF with PDFium, which is Chrome's engine."""

from agents.documents.reading import Reading


def read_pdf(data: bytes) -> Reading:
    from agents.documents.pdf.pages import read_pages

    return read_pages(data)
