"""The names and bytes of the files in an MCP result."""

import binascii
import hashlib
import mimetypes
import re
from urllib.parse import unquote

from agents.llm.events import storable

NAME_LENGTH = 80
# A multiple of four, and little enough that decoding it holds Python's lock only briefly.
PIECE_LENGTH = 1024 * 1024

_EXTENSION = re.compile(r".\.(?:[a-z][a-z0-9]{0,9}|7z)\Z", re.IGNORECASE | re.DOTALL)
_OFFICE = "application/vnd.openxmlformats-officedocument"
# Python's own table lacks these, and not every system has another.
_EXTENSIONS = {
    "application/gzip": ".gz",
    "application/xml": ".xml",
    "application/yaml": ".yaml",
    f"{_OFFICE}.presentationml.presentation": ".pptx",
    f"{_OFFICE}.spreadsheetml.sheet": ".xlsx",
    f"{_OFFICE}.wordprocessingml.document": ".docx",
    "audio/flac": ".flac",
    "audio/mp3": ".mp3",
    "audio/mp4": ".m4a",
    "audio/ogg": ".ogg",
    "audio/wav": ".wav",
    "audio/webm": ".webm",
    "image/jpg": ".jpg",
    "image/webp": ".webp",
    "text/markdown": ".md",
}


def decode(encoded: str) -> bytes:
    """Takes either alphabet of base64, wrapped or unpadded. Raises ValueError for anything else."""
    plain = "".join(encoded.split()).replace("-", "+").replace("_", "/")
    plain += "=" * (-len(plain) % 4)
    pieces = (plain[at : at + PIECE_LENGTH] for at in range(0, len(plain), PIECE_LENGTH))
    return b"".join(binascii.a2b_base64(piece, strict_mode=True) for piece in pieces)


def extension_of(mime_type: str | None, otherwise: str) -> str:
    kind = (mime_type or "").partition(";")[0].strip().lower()
    return _EXTENSIONS.get(kind) or mimetypes.guess_extension(kind) or otherwise


def name_for_content(tool: str, data: bytes, extension: str) -> str:
    """No other content has this name, so a result's text can refer to the file by it."""
    return f"{_plain(tool)}-{hashlib.sha256(data).hexdigest()[:6]}{extension}"


def name_for_resource(tool: str, uri: str, given: str, extension: str) -> str:
    """Prefers a file's name, from the resource's link or else from the end of its URI."""
    path = re.split("[?#]", uri[:2000])[0].partition("://")[2].rstrip("/")
    names = [re.split(r"[/\\]", each)[-1] for each in (given[:2000], unquote(path))]
    if named := next(filter(_EXTENSION.search, names), ""):
        stem, _, own = named.rpartition(".")
        return f"{_plain(stem)}.{own}"
    return _plain(names[0] or f"{tool}-{names[1]}".rstrip("-")) + extension


def _plain(name: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f/\\]", "_", storable(name[:NAME_LENGTH]))
