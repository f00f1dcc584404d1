"""Reads Word, Excel and PowerPoint files, and their like from other programs."""

from collections.abc import Callable
from functools import partial

from agents.documents.reading import Reading

EXTENSIONS = (
    *("docx", "docm", "dotx", "dotm", "doc", "odt", "ott", "rtf"),
    *("xlsx", "xlsm", "xltx", "xltm", "xls", "xlt", "xlsb", "ods", "ots"),
    *("pptx", "pptm", "potx", "potm", "ppsx", "ppsm", "ppt", "pps", "odp", "otp"),
)


def read(data: bytes, extension: str, max_rows: int | None = None) -> Reading:
    # The libraries are slow to load, and only the child process needs them.
    from agents.documents.office.opening import read_office

    return read_office(data, extension, max_rows)


READERS: dict[str, Callable[[bytes], Reading]] = {
    extension: partial(read, extension=extension) for extension in EXTENSIONS
}
