"""Reads the images that a client has sent, for people to see. An address is never fetched."""

import io
import re
from base64 import b64decode
from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Left

from agents.documents.checks import HEAD_BYTES, image_type_of
from agents.gateway.digests import LENGTH
from agents.models import ClientText, Exchange

# In characters. Decoding holds Python's global lock, so a large image is decoded in pieces.
PIECE_LENGTH = 2**18

_DIGEST = re.compile(f"[0-9a-f]{{{LENGTH}}}")


class ImageFile(NamedTuple):
    name: str
    media_type: str
    size: int
    content: io.BytesIO


def images_of_questions(conversation_id: UUID) -> dict[UUID, list[str]]:
    """Returns the digests of the images of each question that has any, by its message's id."""
    exchanges = Exchange.objects.filter(run__conversation=conversation_id).exclude(images=[])
    return dict(exchanges.values_list("run__question", "images"))


def addresses_among(conversation_id: UUID, digests: Iterable[str]) -> dict[str, str]:
    """Returns the address of each image that was given by one, and loads no other image."""
    rows = _texts_opening("http", conversation_id).filter(digest__in={*digests})
    return dict(rows.values_list("digest", "text"))


def digests_of_addresses(conversation_id: UUID) -> set[str]:
    return set(_texts_opening("http", conversation_id).values_list("digest", flat=True))


def open_image(conversation_id: UUID, digest: str) -> ImageFile | None:
    """Returns None unless its bytes are an image's, since nothing checked them when they came."""
    if not _DIGEST.fullmatch(digest):
        return None
    rows = _texts_opening("data:image/", conversation_id).filter(digest=digest)
    try:
        content = _decoded(rows.values_list("text", flat=True).get())
    except (ClientText.DoesNotExist, ValueError):
        return None
    size = content.tell()
    content.seek(0)
    if not (media_type := image_type_of(content.read(HEAD_BYTES))):
        return None
    content.seek(0)
    name = f"image-{digest[:8]}.{media_type.removeprefix('image/')}"
    return ImageFile(name, media_type, size, content)


def _texts_opening(opening: str, conversation_id: UUID) -> QuerySet[ClientText]:
    rows = ClientText.objects.filter(conversation=conversation_id)
    return rows.alias(opening=Left("text", len(opening))).filter(opening=opening)


def _decoded(data_url: str) -> io.BytesIO:
    """Some programs break their Base64 into lines, or leave out its padding."""
    content, rest = io.BytesIO(), ""
    for start in range(data_url.index(",") + 1, len(data_url), PIECE_LENGTH):
        piece = rest + "".join(data_url[start : start + PIECE_LENGTH].split()).rstrip("=")
        end = len(piece) - len(piece) % 4
        content.write(b64decode(piece[:end], validate=True))
        rest = piece[end:]
    content.write(b64decode(rest + "=" * (-len(rest) % 4), validate=True))
    return content
