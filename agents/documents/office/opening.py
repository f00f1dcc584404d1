"""Chooses the reader by a file's content, since programs and people often misname these files."""

import email
import email.policy

from anydoc import format_from_bytes

from agents.documents.markup import read_html
from agents.documents.office.notes import locked
from agents.documents.office.package import Package
from agents.documents.office.prose import read_prose
from agents.documents.office.slides import read_slides
from agents.documents.office.word import read_word
from agents.documents.office.xls import read_xls
from agents.documents.office.xlsx import read_xlsx
from agents.documents.plain import read_plain
from agents.documents.reading import Reading, damaged
from agents.wording import Wording

_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PACKAGE_READERS = {"docx": read_word, "xlsx": read_xlsx, "pptx": read_slides}
_SAVE_AS = {
    **dict.fromkeys(["doc", "odt", "rtf"], "docx"),
    **dict.fromkeys(["ppt", "odp"], "pptx"),
    "ods": "xlsx",
}


def read_office(data: bytes, extension: str, max_rows: int | None = None) -> Reading:
    kind = format_from_bytes(data) or ""
    if kind in _SAVE_AS:
        return _read_roughly(data, kind.upper(), _SAVE_AS[kind])
    if data.startswith(_ZIP) and kind in _PACKAGE_READERS:
        package = Package(data)
        if package.main.endswith(".bin"):
            return _read_roughly(data, "XLSB", kind)
        if package.is_strict:
            return _read_roughly(data, "Strict Open XML", kind)
        return read_xlsx(package, max_rows) if kind == "xlsx" else _PACKAGE_READERS[kind](package)
    if data.startswith(_COMPOUND):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise locked()
        if kind == "xlsx":
            return read_xls(data)
    if data.startswith((_ZIP, _COMPOUND)):
        raise damaged(extension)
    reading = _read_export(data)
    note = Wording(
        "It is named .{extension}, but holds text or a web page, and was read as that.",
        extension=extension,
    )
    return Reading(reading.text, [note, *reading.notes])


def _read_roughly(data: bytes, kind: str, better: str) -> Reading:
    """anydoc reads these by itself, so nothing makes up for what it passes over."""
    note = Wording(
        "It is in {kind} format, which is read only roughly. Raised digits join their number, so "
        "10⁶ becomes 106. Headers, comments, pictures and hidden parts may be missing or run into "
        "the text, and list numbers and table cells may be off. Save it as .{better} to be sure.",
        kind=kind,
        better=better,
    )
    return read_prose(data, [note], is_deck=better == "pptx", is_prepared=False)


def _read_export(data: bytes) -> Reading:
    """Many web applications export a page or a CSV under the name of an Office file."""
    plain = read_plain(data)
    head = plain.text[:4096].lstrip().lower()
    if "mime-version:" in head:
        message = email.message_from_bytes(data, policy=email.policy.default)
        if page := message.get_body(["html"]):
            return read_html(page.get_payload(decode=True), page.get_content_charset())  # type: ignore[arg-type]
    # The XML of Office 2003 stays as it is, since its attributes place its cells.
    is_xml = "<?mso-application" in head or "<workbook" in head
    return read_html(data) if head.startswith("<") and not is_xml else plain
