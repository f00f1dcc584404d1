"""Reads what a message or a result holds: a string, or parts of text and images."""

import re
from typing import NamedTuple

from agents.api.v1.errors import Invalid, Unsupported
from agents.api.v1.fields import checked_text
from agents.llm.images import Image

MAX_URL_LENGTH = 8000
_DATA_URL = re.compile("data:image/(png|jpeg|gif|webp);base64,(?=[A-Za-z0-9+/])")
_DETAILS = ("low", "high")


class Content(NamedTuple):
    text: str
    images: list[Image]


def read_content(content: object, place: str) -> Content:
    if content is None or isinstance(content, str):
        return Content(content or "", [])
    if not isinstance(content, list):
        raise Invalid(place, "must be a string or a list of parts")
    texts, images = [], []
    for part in content:
        match part:
            case {"type": "text" | "input_text" | "output_text", "text": str(text)}:
                texts.append(text)
            case {"type": "refusal", "refusal": str(text)}:
                texts.append(text)
            case {"type": "image_url", "image_url": {"url": str(url)} as image}:
                images.append(_image(url, image.get("detail"), place))
            case {"type": "input_image" | "image_url", "image_url": str(url)}:
                images.append(_image(url, part.get("detail"), place))
            case _:
                raise Unsupported(place, "Each part must be a text, or an image with its URL.")
    return Content("\n".join(texts), images)


def _image(url: str, detail: object, place: str) -> Image:
    """The image itself is the provider's to judge. It is neither decoded nor fetched here."""
    if url.startswith("data:image/jpg;"):
        url = url.replace("jpg", "jpeg", 1)
    is_address = url.startswith(("https://", "http://")) and len(url) <= MAX_URL_LENGTH
    if not (is_address or _DATA_URL.match(url)):
        why = "An image must be a PNG, JPEG, GIF or WebP as a base64 data URL, or a web address."
        raise Unsupported(place, why)
    detail = "high" if detail == "original" else detail
    return Image(
        checked_text(url, place), "image", detail=str(detail) if detail in _DETAILS else ""
    )
