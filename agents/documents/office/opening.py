"""Chooses the reader by a file's content, since programs and people often misname these files."""

from anydoc import format_from_bytes

from agents.documents.markup import read_html
from agents.documents.office.kinds import SAVE_AS
from agents.documents.office.notes import locked
from agents.documents.office.package import Package
from agents.documents.office.slides import read_slides
from agents.documents.office.word import read_word
from agents.documents.office.xls import read_xls
from agents.documents.office.xlsx import read_xlsx
from agents.documents.plain import read_plain
from agents.documents.reading import Reading, unreadable
from agents.errors import Problem
from agents.wording import Wording

_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PACKAGE_READERS = {"docx": read_word, "xlsx": read_xlsx, "pptx": read_slides}


def read_office(data: bytes, extension: str) -> Reading:
    package = Package(data) if data.startswith(_ZIP) else None
    kind = format_from_bytes(data)
    if kind and kind in SAVE_AS:
        raise _save_as(kind.upper(), SAVE_AS[kind])
    if package and kind and kind in _PACKAGE_READERS:
        if package.main.endswith(".bin"):
            raise _save_as("XLSB", "xlsx")
        if package.is_strict:
            raise _save_as("Strict Open XML", kind)
        return _PACKAGE_READERS[kind](package)
    if data.startswith(_COMPOUND):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise locked()
        if kind == "xlsx":
            return read_xls(data)
    elif not package and extension in {"doc", "xls", "xlsx"}:
        return _read_export(data, extension)
    raise unreadable(
        "It is damaged, or is not {kind}. Open it, and save it again.", kind=extension.upper()
    )


def _read_export(data: bytes, extension: str) -> Reading:
    """Many web applications export a page or a CSV under the name of an Office file."""
    plain = read_plain(data)
    head = plain.text[:4096].lstrip().lower()
    better = SAVE_AS.get(extension, "xlsx")
    if "mime-version:" in head:
        raise _save_as("MHTML", better)
    if "<?mso-application" in head or "<workbook" in head:
        raise _save_as("Office 2003 XML", better)
    reading = read_html(data) if head.startswith("<") else plain
    note = Wording(
        "It is named .{extension}, but holds text or a web page, and was read as that.",
        extension=extension,
    )
    return Reading(reading.text, [note, *reading.notes])


def _save_as(kind: str, better: str) -> Problem:
    return unreadable(
        "It is in {kind} format, which cannot be read reliably. Open it, and save it as .{better}.",
        kind=kind,
        better=better,
    )
