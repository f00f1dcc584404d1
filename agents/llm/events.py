"""What a model's stream says."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    # How many of the stream's pieces were joined into it.
    pieces: int = field(default=1, compare=False)


@dataclass(frozen=True, slots=True)
class Reasoning:
    text: str
    pieces: int = field(default=1, compare=False)


@dataclass(frozen=True, slots=True)
class Usage:
    prompt_tokens: int
    completion_tokens: int
    cost: Decimal | None = None
    # The first two are parts of the prompt's tokens, and the third of the completion's.
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    # Anthropic reports the prompt's tokens before the model has begun.
    is_of_prompt_only: bool = False


@dataclass(frozen=True, slots=True)
class Declining:
    """The text that follows is the model's refusal, in place of the answer that was asked for."""


@dataclass(frozen=True, slots=True)
class Finish:
    reason: str


@dataclass(frozen=True, slots=True)
class ToolCallPiece:
    index: int | None
    id: str
    name: str
    arguments: str
    # Gemini's signature, which it wants back.
    extra: Any = None


@dataclass(frozen=True, slots=True)
class ReasoningDetail:
    """A piece of OpenRouter's record of the reasoning, which it wants back."""

    detail: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Landmark:
    """The end of one part of a reply, with what its server wants back of that part."""

    kind: Literal["reasoning", "text", "call"]
    kept: dict[str, Any]
    # Of a text, in characters.
    length: int = 0


Event = Text | Reasoning | ReasoningDetail | Landmark | ToolCallPiece | Usage | Declining | Finish

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def joined(events: Iterable[Event]) -> Iterator[Event]:
    """Makes one event of each row of texts or of reasoning. Those before an error come first."""
    gathered: list[Event] = []
    try:
        gathered += events
    except Exception:
        yield from joined(gathered)
        raise
    for kind, alike in groupby(gathered, type):
        if kind is Text or kind is Reasoning:
            texts = [event.text for event in alike if isinstance(event, Text | Reasoning)]
            yield kind("".join(texts), len(texts))
        else:
            yield from alike


def storable(text: str) -> str:
    """Databases refuse NUL, and UTF-8 cannot hold half of a surrogate pair."""
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def storable_json(value: Any) -> Any:
    match value:
        case str():
            return storable(value)
        case list():
            return [storable_json(item) for item in value]
        case dict():
            return {storable(key): storable_json(item) for key, item in value.items()}
        case _:
            return value
