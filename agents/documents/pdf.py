"""Reads a PDF."""

import io
import logging

from agents.documents.reading import Reading, unreadable


def read_pdf(data: bytes) -> Reading:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = pypdf.PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise unreadable("It is protected by a password.")
    text = "\n\n".join(page.extract_text() for page in reader.pages)
    if not text.strip():
        raise unreadable("It holds no text. If it is a scan, run OCR on it first.")
    return Reading(text)
