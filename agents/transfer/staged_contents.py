"""The bytes of a chat's workspace files, checked against their digests and set aside on disk."""

import hashlib
import os
from dataclasses import dataclass, field
from typing import IO, Any

from django.core.files import File

from agents.models.storage import PART_BYTES, file_in_pieces
from agents.transfer.formats import own
from agents.transfer.limits import BadFile


@dataclass
class _Span:
    start: int
    size: int = 0
    hashed: Any = field(default_factory=hashlib.sha256)


class StagedContents:
    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._spans: dict[str, _Span] = {}

    def __contains__(self, digest: str | None) -> bool:
        return digest in self._spans

    def add_piece(self, piece: own.Piece) -> None:
        """A content's pieces must follow one another. Otherwise `check` finds it damaged."""
        end = self._spool.seek(0, os.SEEK_END)
        span = self._spans.get(piece.digest)
        if not span or span.start + span.size != end:
            span = self._spans[piece.digest] = _Span(end)
        span.size += self._spool.write(piece.data)
        span.hashed.update(piece.data)

    def add_whole(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        if digest not in self._spans:
            self.add_piece(own.Piece.model_construct(digest=digest, data=data))
        return digest

    def check(self) -> None:
        for digest, span in self._spans.items():
            if span.hashed.hexdigest() != digest:
                raise BadFile(
                    "One of its files is damaged: its bytes do not have the digest {digest}. "
                    "Export it again.",
                    digest=digest,
                )

    def size_of(self, digest: str) -> int:
        return self._spans[digest].size if digest in self._spans else 0

    def open(self, digest: str) -> "File[Any]":
        span = self._spans[digest]

        def piece_at(offset: int) -> bytes:
            self._spool.seek(span.start + offset)
            return self._spool.read(PART_BYTES)

        return file_in_pieces(span.size, piece_at)
