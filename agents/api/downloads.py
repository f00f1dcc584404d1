"""Sends a stored file in pieces, so that a large one holds neither memory nor a thread."""

from collections.abc import AsyncIterator
from pathlib import PurePosixPath
from typing import IO, Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from agents import db
from agents.documents.checks import image_type_of

PIECE_BYTES = 1024 * 1024
DOWNLOAD_REPLY: dict[str, Any] = {
    "responses": {200: {"description": "The file.", "content": {"*/*": {}}}}
}
# Whatever a browser makes of the file, it runs nothing, and no other site may embed it.
INERT = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
}


async def download(file: IO[bytes], path: str, size: int) -> StreamingHttpResponse:
    """An image is shown as the type that its bytes have. Anything else is only ever downloaded."""
    first, image_type = await db.read(_opening, file)
    name = PurePosixPath(path).name
    # An <img> needs the type of an SVG, and runs none of its scripts.
    other_type = "image/svg+xml" if name.lower().endswith(".svg") else "application/octet-stream"

    async def pieces(piece: bytes) -> AsyncIterator[bytes]:
        with file:
            while piece:
                yield piece
                piece = await db.read(file.read, PIECE_BYTES)

    disposition = content_disposition_header(not image_type, name)
    headers = {**INERT, "Content-Disposition": disposition, "Content-Length": size}
    return StreamingHttpResponse(pieces(first), image_type or other_type, headers=headers)


def _opening(file: IO[bytes]) -> tuple[bytes, str]:
    first = file.read(PIECE_BYTES)
    return first, image_type_of(first)
