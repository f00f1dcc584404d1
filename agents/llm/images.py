"""A prompt's images: how many it may hold, and which to try without after a refusal."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from agents.llm.dialect import IMAGES, ChatMessage
from agents.llm.endpoint import Endpoint
from agents.llm.presets import PRESETS
from agents.llm.refusals import ProviderFailure
from agents.llm.window import TOKENS_PER_IMAGE, prompt_budget
from agents.wording import Wording

MAX_IMAGES = 10
MAX_IMAGES_AT_GROQ = 5
# Images may fill this share of the room for a prompt.
IMAGES_SHARE = 0.75

NOT_SHOWN = "[You are not shown the image {name}.]"

_TOO_MANY = re.compile(r"too many|(at most|up to|maximum of|more than) \d+ image", re.IGNORECASE)


class Image(str):
    """A data URL that knows its file. A client's image may be an address instead."""

    name: str
    key: object
    detail: str

    def __new__(cls, data_url: str, name: str = "", key: object = None, detail: str = "") -> Self:
        image = super().__new__(cls, data_url)
        image.name, image.key, image.detail = name, key, detail
        return image


def most_images(endpoint: Endpoint) -> int:
    most = MAX_IMAGES_AT_GROQ if endpoint.preset == PRESETS["groq"] else MAX_IMAGES
    room = prompt_budget(endpoint.context_tokens, None) * IMAGES_SHARE
    return max(int(min(most, room / TOKENS_PER_IMAGE)), 1)


def images_in(messages: Sequence[ChatMessage]) -> list[Any]:
    return [image for message in messages for image in message.get(IMAGES, ())]


def suspects(images: list[Image], failure: ProviderFailure) -> Iterator[list[Image]]:
    """Yields the images to leave out of each further request. Few refusals name the one at fault.

    Each is tried alone, unless their number or sum is the fault, and then more and more together.
    """
    count = len(images)
    if count > 2 and (failure.code == "request_too_large" or _TOO_MANY.search(failure.body)):
        yield from (images[:end] for end in range(1, count))
    elif count > 1:
        yield from ([image] for image in images)
        yield from (images[:-kept] for kept in (5, 2, 1) if kept < count - 1)
    yield images


def with_images(message: ChatMessage, shown: Callable[[Any], Image | None]) -> ChatMessage:
    """Replaces each image by what is to be shown of it, and tells the model of any that is lost."""
    if IMAGES not in message:
        return message
    pairs = [(image, shown(image)) for image in message[IMAGES]]
    notices = (NOT_SHOWN.format(name=image.name) for image, kept in pairs if not kept)
    plain = {name: value for name, value in message.items() if name != IMAGES}
    plain["content"] = "\n\n".join([*notices, message["content"]])
    return plain | {IMAGES: kept} if (kept := [each for _, each in pairs if each]) else plain


def refusal_note(names: list[str]) -> str:
    note = Wording(
        "The model's server refused {names}, so the model goes without.", names=", ".join(names)
    )
    return note if names else ""
