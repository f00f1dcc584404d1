"""Keeps a client's images and instructions once for a conversation, however often they come."""

import re
from collections.abc import Iterable, Iterator, Sequence
from uuid import UUID
from zlib import crc32

from agents.gateway.digests import digest_of
from agents.llm.dialect import IMAGES, ChatMessage
from agents.llm.images import Image
from agents.models import ClientText

# In characters. A piece is longer than this, unless it is the last.
SHORTEST_PIECE = 500
MAX_PIECES = 200
# About one sentence in so many ends a piece.
SENTENCES_IN_PIECE = 16

_SENTENCE = re.compile(r"[^.\n]*[.\n]+|[^.\n]+")


class NewTexts:
    """Gathers the texts that one request is to store, and gives their digests in exchange."""

    def __init__(self) -> None:
        self._by_digest: dict[str, str] = {}

    def of_instructions(self, text: str) -> list[str]:
        return [*map(self._add, _pieces_of(text))]

    def of_images(self, message: ChatMessage) -> list[str]:
        return [*map(self._add, message.get(IMAGES, ()))]

    def to_store(self, messages: Iterable[ChatMessage]) -> list[ChatMessage]:
        return [m | {IMAGES: self.of_images(m)} if IMAGES in m else m for m in messages]

    def save(self, conversation_id: UUID, stored: Iterable[str]) -> None:
        rows = [
            ClientText(conversation_id=conversation_id, digest=digest, text=self._by_digest[digest])
            for digest in self._by_digest.keys() - stored
        ]
        ClientText.objects.bulk_create(rows, ignore_conflicts=True)

    def _add(self, text: str) -> str:
        self._by_digest[digest := digest_of(text)] = text
        return digest


def read_texts(conversation_id: UUID, digests: Iterable[str]) -> dict[str, str]:
    rows = ClientText.objects.filter(conversation=conversation_id, digest__in={*digests})
    return dict(rows.values_list("digest", "text"))


def with_their_images(conversation_id: UUID, stored: Sequence[ChatMessage]) -> list[ChatMessage]:
    urls = read_texts(conversation_id, (d for each in stored for d in each.get(IMAGES, ())))
    images = {digest: Image(url, "image") for digest, url in urls.items()}
    return [m | {IMAGES: [images[d] for d in m[IMAGES]]} if IMAGES in m else m for m in stored]


def _pieces_of(text: str) -> Iterator[str]:
    """A sentence's own words say whether a piece ends there, so a change moves no later piece."""
    start, shortest = 0, max(SHORTEST_PIECE, len(text) // MAX_PIECES)
    for sentence in _SENTENCE.finditer(text):
        is_long_enough = sentence.end() - start > shortest
        if is_long_enough and crc32(sentence[0].encode()) % SENTENCES_IN_PIECE == 0:
            yield text[start : sentence.end()]
            start = sentence.end()
    if start < len(text):
        yield text[start:]
