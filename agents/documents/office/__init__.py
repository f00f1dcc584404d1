"""Reads Word, Excel and PowerPoint files. The libraries load late, in the child process."""

from collections.abc import Callable
from functools import partial

from agents.documents.markup import read_html
from agents.documents.plain import read_plain
from agents.documents.reading import Reading, unreadable
from agents.errors import Problem
from agents.wording import Wording

# Each kind that is read, with its variants for macros, templates and slide shows.
_READ = {
    "docx": ["docx", "docm", "dotx", "dotm"],
    "xlsx": ["xlsx", "xlsm", "xltx", "xltm", "xls", "xlt"],
    "pptx": ["pptx", "pptm", "potx", "potm", "ppsx", "ppsm"],
}
# The libraries change numbers in these kinds. Each is listed under the kind to save it as.
_REFUSED = {
    "docx": ["doc", "odt", "ott", "rtf"],
    "xlsx": ["xlsb", "ods", "ots"],
    "pptx": ["ppt", "pps", "odp", "otp"],
}
_SAVE_AS = {kind: better for better, kinds in _REFUSED.items() for kind in kinds}
_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_office(data: bytes, extension: str) -> Reading:
    """The content chooses the reader, since programs and people often misname these files."""
    if data.startswith(_ZIP):
        return _read_package(data, extension)
    if data.startswith(_COMPOUND):
        return _read_compound(data, extension)
    if data.startswith(b"{\\rtf"):
        raise _save_as("rtf")
    return _read_text(data, extension)


def _read_package(data: bytes, extension: str) -> Reading:
    from anydoc import format_from_bytes

    from agents.documents.office.package import Package

    package = Package(data)
    match format_from_bytes(data):
        case "docx":
            from agents.documents.office.word import read_word

            return read_word(package)
        case "pptx":
            from agents.documents.office.slides import read_slides

            return read_slides(package)
        case "xlsx" if package.main.endswith(".bin"):
            raise _save_as("xlsb")
        case "xlsx":
            from agents.documents.office.xlsx import read_xlsx

            return read_xlsx(package)
        case kind:
            raise _save_as(kind) if kind in _SAVE_AS else _damaged(extension)


def _read_compound(data: bytes, extension: str) -> Reading:
    from anydoc import format_from_bytes

    if "EncryptedPackage".encode("utf-16-le") in data:
        from agents.documents.office.notes import locked

        raise locked()
    match format_from_bytes(data):
        case "xlsx":
            from agents.documents.office.xls import read_xls

            return read_xls(data)
        case kind:
            raise _save_as(kind) if kind in _SAVE_AS else _damaged(extension)


def _read_text(data: bytes, extension: str) -> Reading:
    """Many web applications export a page or a CSV under the name of an Office file."""
    plain = read_plain(data)
    head = plain.text[:4096].lstrip().lower()
    if head.startswith("mime-version:") or "<?mso-application" in head:
        raise _save_as("mht" if head.startswith("mime") else "xml", extension)
    if extension not in {"doc", "xls", "xlsx"}:
        raise _damaged(extension)
    reading = read_html(data) if head.startswith("<") else plain
    note = Wording(
        "It is named .{extension}, but holds text or a web page, and was read as that.",
        extension=extension,
    )
    return Reading(reading.text, [note, *reading.notes])


def _save_as(kind: str, extension: str = "") -> Problem:
    return unreadable(
        "It is in {kind} format, which cannot be read reliably. Open it, and save it as .{better}.",
        kind=kind.upper(),
        better=_SAVE_AS.get(kind, "xlsx" if extension.startswith("x") else "docx"),
    )


def _damaged(extension: str) -> Problem:
    return unreadable(
        "It is damaged, or is not {kind}. Open it, and save it again.", kind=extension.upper()
    )


READERS: dict[str, Callable[[bytes], Reading]] = {
    extension: partial(read_office, extension=extension)
    for extensions in (*_READ.values(), *_REFUSED.values())
    for extension in extensions
}
