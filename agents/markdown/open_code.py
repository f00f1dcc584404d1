"""Adds to a code block that is being written: as plain text, then highlighted in batches."""

from typing import Self

from markdown_it.token import Token

from agents.markdown import edits
from agents.markdown.edits import Edit
from agents.markdown.parsed import Parsed, lines_of
from agents.markdown.rendering import lines_to_html

# In characters. The lexer sees one batch at a time, so a batch is let grow to take in the end of
# a string or a comment. What it still gets wrong is put right when the block is finished.
BATCH_LENGTH = 200
MAX_BATCH_LENGTH = 1200


class OpenCode:
    """The draft is the code that has not been highlighted."""

    def __init__(self, fence: Token, indent: str) -> None:
        # Inside the block's <div>, its <pre> and its <code>.
        self.depth = fence.level + 3
        self._fence = fence
        self._indent = indent
        self._batch = ""
        self._batch_is_due_at = BATCH_LENGTH
        # The source of the unfinished line, and how many characters are shown for it.
        self._line = ""
        self._line_shown = 0

    @classmethod
    def opened_by(cls, parsed: Parsed, fence: Token) -> Self | None:
        """None if its first line is unfinished, or has the marker of a quote or an item on it."""
        line = lines_of(fence).start
        indent = parsed.line(line).partition(fence.markup)[0]
        is_plain = not indent.strip(" ") and parsed.line(line).endswith("\n")
        return cls(fence, indent) if is_plain else None

    def cost(self, new: str) -> int:
        """At most how many characters `extend` would highlight."""
        return len(new) + (len(self._batch) + len(self._line) if "\n" in new else 0)

    def extend(self, new: str) -> list[Edit] | None:
        """None if the block may have ended, and has to be parsed again."""
        lines = new.split("\n")
        lines[0] = self._line + lines[0]
        if "\r" in new or "\0" in new or not all(map(self._is_code, lines)):
            return None
        self._line = lines.pop()
        finished = "".join(f"{line[len(self._indent) :]}\n" for line in lines)
        unfinished = self._line[len(self._indent) :] if self._line.lstrip(" \t") else ""
        text = (finished + unfinished)[self._line_shown :]
        self._line_shown = len(unfinished)
        self._batch += finished
        if html := self._take_batch():
            return [edits.replace_draft_with_lines(html), edits.append_text(unfinished)]
        return [edits.append_text(text)]

    def _is_code(self, line: str) -> bool:
        if line.lstrip(" \t").startswith(self._fence.markup):
            return False
        return line.startswith(self._indent) or not line.strip(" ")

    def _take_batch(self) -> str | None:
        if len(self._batch) < self._batch_is_due_at:
            return None
        html, is_cut_off = lines_to_html(self._batch, self._fence)
        if is_cut_off and len(self._batch) < MAX_BATCH_LENGTH:
            self._batch_is_due_at = len(self._batch) + BATCH_LENGTH
            return None
        self._batch, self._batch_is_due_at = "", BATCH_LENGTH
        return html
