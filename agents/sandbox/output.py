"""Turns the bytes that code prints into text, and keeps the start and the end of it."""

import codecs


class Output:
    def __init__(self, kept_characters: int) -> None:
        self.size = 0
        self._half = kept_characters // 2
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._head = self._tail = ""
        self._characters = 0

    def add(self, piece: bytes) -> str:
        """Returns the text that the piece completes. An empty piece is the end."""
        self.size += len(piece)
        # PostgreSQL cannot store a NUL.
        text = self._decoder.decode(piece, final=not piece).replace("\0", "\ufffd")
        self._characters += len(text)
        room = self._half - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[room:])[-self._half :]
        return text

    def __str__(self) -> str:
        left_out = self._characters - len(self._head) - len(self._tail)
        gap = f"\n[{left_out:,} characters are left out here.]\n" if left_out else ""
        return self._head + gap + self._tail
