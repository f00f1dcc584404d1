"""Reads Word, Excel and PowerPoint files."""

from collections.abc import Callable
from functools import partial
from typing import Any

from agents.documents.reading import Reading


def _read(kind: Any, data: bytes) -> Reading:
    from html_to_markdown import ConversionOptions, convert
    from office_oxide import Document

    options = ConversionOptions(sup_symbol="^", sub_symbol="~")
    return Reading(convert(Document.from_bytes(data, kind).to_html(), options).content or "")


READERS: dict[str, Callable[[bytes], Reading]] = {
    kind: partial(_read, kind) for kind in ("docx", "xlsx", "pptx", "doc", "xls", "ppt")
}
