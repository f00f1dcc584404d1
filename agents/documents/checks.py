"""What is checked of a file before it is read. The cost is the same for a file of any size."""

from pathlib import PurePath

import chardet

from agents.errors import Refusal
from agents.wording import Wording

HEAD_BYTES = 4096
UNKNOWN_TYPE = "application/octet-stream"
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")

_WIDE_ENCODINGS = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_IWORK = ("pages", "numbers", "key")
_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
KINDS_BY_TYPE = {
    "application/pdf": "pdf",
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls",
    "application/vnd.ms-powerpoint": "ppt",
    f"{_OFFICE}.wordprocessingml.document": "docx",
    f"{_OFFICE}.spreadsheetml.sheet": "xlsx",
    f"{_OFFICE}.presentationml.presentation": "pptx",
    f"{_OPEN_DOCUMENT}.text": "odt",
    f"{_OPEN_DOCUMENT}.spreadsheet": "ods",
    f"{_OPEN_DOCUMENT}.presentation": "odp",
}


def check_size(size: int | None, limit: int) -> None:
    if not size:
        raise Refusal(422, "empty_file", "The file is empty.")
    if size > limit:
        raise Refusal(
            413, "too_large", "The file is over the limit of {limit} MiB.", limit=limit // 2**20
        )


def media_type_of(data: bytes) -> str:
    """Returns the media type that the first bytes of a file show."""
    head = data[:HEAD_BYTES]
    media_type = _detected(head)
    # Some signatures are plain letters: a list of cars that starts with BMW is no bitmap.
    if b"\0" not in head and media_type not in {"application/pdf", *IMAGE_TYPES}:
        return "text/plain"
    # Wide encodings are tried last, since the zeros in a small PNG can pass for one of them.
    return _detected(head, *_WIDE_ENCODINGS) if media_type == UNKNOWN_TYPE else media_type


def _detected(head: bytes, *encodings: str) -> str:
    found = chardet.detect(head, include_encodings=["utf-8", *encodings], no_match_encoding="utf-8")
    return found["mime_type"] or UNKNOWN_TYPE


def image_type_of(data: bytes) -> str:
    """Returns the media type of an image that providers take, or else an empty string."""
    return media_type if (media_type := media_type_of(data)) in IMAGE_TYPES else ""


def extension_of(name: str) -> str:
    return PurePath(name).suffix.lower().removeprefix(".")


def names_a_table(name: str) -> bool:
    return extension_of(name) in {"csv", "tsv"}


def is_meant_to_be_seen(media_type: str, name: str) -> bool:
    """Tells whether people would expect a model to take in a file of this type by itself."""
    return media_type.startswith(("image/", "audio/", "video/")) or extension_of(name) in _IWORK


def unsupported(media_type: str, name: str) -> Refusal:
    """Says what a file is that no reader takes, and what to do about it."""
    family, _, subtype = media_type.partition("/")
    match family, subtype.removeprefix("x-"):
        case _ if extension_of(name) in _IWORK:
            why = Wording("It is an Apple iWork file. Export it as PDF, Word, Excel or PowerPoint.")
        case _ if media_type in IMAGE_TYPES:
            why = Wording("It is a picture. Attach it to a message, for a model that sees images.")
        case "image", kind:
            why = Wording(
                "It is a picture in {kind} format. Save it as JPEG or PNG, and attach that.",
                kind=kind.rpartition(".")[2].upper(),
            )
        case "audio", _:
            why = Wording("It is a sound recording. Use a transcript of it.")
        case "video", _:
            why = Wording("It is a video. Use a transcript of it, or some screenshots.")
        case _, "zip" | "gzip" | "tar" | "bzip2" | "xz" | "7z-compressed" | "vnd.rar" | "zstd":
            why = Wording("It is an archive. Unpack it, and use the files that it holds.")
        case _, kind if kind.endswith(("elf", "executable", "binary", "-archive", "-vm", "wasm")):
            why = Wording("It is a program. Use its source code.")
        case _, "sqlite3" | "vnd.apache.parquet" | "vnd.apache.arrow.file":
            why = Wording("It is a database or a data file. Export its tables as CSV.")
        case _:
            why = Wording("It is not a kind of file that can be read. Save it as PDF or as text.")
    return Refusal(422, "unsupported_file", why)
