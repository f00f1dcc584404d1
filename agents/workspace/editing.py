"""Replaces one stretch of a text file, and keeps every other byte as it is."""

import codecs

from agents.errors import ToolError

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKED = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def replace_once(data: bytes, old: str, new: str) -> bytes:
    """A model is shown every line's end as \\n, so that matches CRLF too, and is written as it."""
    text, encoding = _decoded(data)
    plain, old, new = (each.replace("\r\n", "\n") for each in (text, old, new))
    if (at := plain.find(old)) < 0:
        raise ToolError("`old` is not in the file. Read the file, and copy the text exactly.")
    if plain.find(old, at + 1) >= 0:
        raise ToolError("`old` is in the file more than once. Add some of the text around it.")
    start, end = (_offset_in(text, plain, each) for each in (at, at + len(old)))
    line_end = text.find("\n", start) if "\n" in text[start:] else text.rfind("\n")
    if text[: line_end + 1].endswith("\r\n"):
        new = new.replace("\n", "\r\n")
    return f"{text[:start]}{new}{text[end:]}".encode(encoding)


def _decoded(data: bytes) -> tuple[str, str]:
    """A byte order mark stays in the text. No encoding is guessed, as a wrong one does damage."""
    encoding = next((name for mark, name in _MARKED.items() if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ToolError(
            "It is not text in UTF-8, or in UTF-16 with a byte order mark, so an edit could "
            "damage it. Change it with code, or write it anew."
        )
    return text, encoding


def _offset_in(text: str, plain: str, offset: int) -> int:
    """Finds in the text a place in `plain`, which is that text with \\n for each CRLF."""
    line, column = plain.count("\n", 0, offset), offset - plain.rfind("\n", 0, offset) - 1
    return len(text) - len(text.split("\n", line)[-1]) + column
