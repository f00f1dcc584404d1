"""Unfinished Markdown, parsed, and how much of it more text cannot change."""

import re

from markdown_it.token import Token

from agents.markdown.rendering import parse

_LINE_END = re.compile(r"\r\n?|\n")
# No marker of a block has a letter in it, so a line's markers end before its first letter.
LETTER = re.compile(r"[^\W\d_]")


class Parsed:
    def __init__(self, source: str) -> None:
        self.source = source
        self.tokens = parse(source)
        self.line_starts = [0, *(match.end() for match in _LINE_END.finditer(source))]
        self.last_line = len(self.line_starts) - 1

    def line(self, number: int) -> str:
        end = self.line_starts[number + 1] if number < self.last_line else None
        return self.source[self.line_starts[number] : end]

    def is_decided(self, line: int) -> bool:
        """Whether its markers are all there. A "2" may yet become "2.", and a "-" become "---"."""
        return line < self.last_line or bool(LETTER.search(self.line(line)))

    def finished_blocks(self) -> tuple[int, int]:
        """Where they end, among the tokens and in the source."""
        if self.tokens and self._is_closed_fence(self.tokens[-1]):
            return len(self.tokens), self.line_starts[lines_of(self.tokens[-1]).stop]
        for index in range(len(self.tokens) - 1, 0, -1):
            token = self.tokens[index]
            if begins_block(token) and self._stays_apart(line := lines_of(token).start):
                return index, self.line_starts[line]
        return 0, 0

    def _stays_apart(self, line: int) -> bool:
        """Whether the block that begins here can no longer become a part of the one above."""
        text = self.line(line)
        if "|" in text:  # It is a table only if all of the next line agrees.
            return line + 1 < self.last_line
        if "```" in text:  # Another backtick would make it ordinary text.
            return line < self.last_line
        return self.is_decided(line)

    def _is_closed_fence(self, token: Token) -> bool:
        if token.type != "fence":
            return False
        lines = lines_of(token)
        return lines.stop <= self.last_line and len(lines) == token.content.count("\n") + 2


def begins_block(token: Token) -> bool:
    return token.level == 0 and token.nesting >= 0


def lines_of(token: Token) -> range:
    assert token.map
    return range(*token.map)
