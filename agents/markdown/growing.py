"""Markdown that is still arriving, as updates whose cost depends on what is new."""

import math
from collections.abc import Callable
from typing import TypedDict

from agents.markdown import edits
from agents.markdown.edits import Edit
from agents.markdown.open_code import OpenCode
from agents.markdown.open_items import OpenItems, open_items_of
from agents.markdown.open_paragraph import OpenParagraph
from agents.markdown.parsed import Parsed, lines_of
from agents.markdown.rendering import to_html


class Update(TypedDict, total=False):
    """Newly finished `blocks` and the unfinished `tail` replace the old tail. `edits` follow."""

    blocks: str
    tail: str
    edits: list[Edit]


class TooLongError(Exception):
    """An update has more to parse than it was allowed. Ask again, with a higher limit."""


def render_growing(text: str) -> tuple[str, str, int]:
    """Splits unfinished text into the blocks that more text cannot change, and the rest.

    Returns the HTML of each, and where in `text` the rest begins.
    """
    parsed = Parsed(text)
    index, offset = parsed.finished_blocks()
    return to_html(parsed.tokens[:index]), to_html(parsed.tokens[index:]), offset


class GrowingText:
    """One viewer's copy of a text that only ever gets longer.

    New text goes to the smallest part that can take it: the paragraph or code at the tip, else
    the open items of a list or a table, else the unfinished blocks.
    """

    def __init__(
        self, start: int = 0, *, as_edits: bool = True, translate: Callable[[str], str] = str
    ) -> None:
        """`translate` is given all HTML that may have a button in it."""
        # Where the unfinished blocks begin, and so where another GrowingText can take over.
        self.start = start
        self._as_edits = as_edits
        self._translate = translate
        self._length_shown = start
        self._tip: OpenParagraph | OpenCode | None = None
        self._items: OpenItems | None = None

    def update(self, text: str, limit: float = math.inf) -> Update:
        """Raises TooLongError rather than parse more than `limit` characters at once."""
        if len(text) < self._length_shown:  # As when its conversation has been deleted.
            self._tip = self._items = None
        update = (
            self._extend_tip(text, limit)
            or self._replace_items(text, limit)
            or self._replace_tail(text, limit)
        )
        self._length_shown = max(self._length_shown, len(text))
        return update

    def _extend_tip(self, text: str, limit: float) -> Update | None:
        if self._tip:
            new = text[self._length_shown :]
            if self._tip.cost(new) > limit:
                raise TooLongError
            if (changes := self._tip.extend(new)) is not None:
                return {"edits": changes}
        self._tip = None
        return None

    def _replace_items(self, text: str, limit: float) -> Update | None:
        if self._items:
            if len(self._items.head) + len(text) - self._items.start > limit:
                raise TooLongError
            if parsed := self._items.parse(text):
                at_tip = self._open_tip(parsed)
                return {"edits": self._items.show(parsed, self._translate) + at_tip}
        self._items = None
        return None

    def _replace_tail(self, text: str, limit: float) -> Update:
        if len(text) - self.start > limit:
            raise TooLongError
        parsed = Parsed(text[self.start :])
        index, offset = parsed.finished_blocks()
        blocks, tail = parsed.tokens[:index], parsed.tokens[index:]
        at_tip = []
        if self._as_edits and tail:
            self._items = open_items_of(parsed, tail, self.start)
            at_tip = self._open_tip(parsed)
        self.start += offset
        return {
            "blocks": self._translate(to_html(blocks)),
            "tail": self._translate(to_html(tail)),
            "edits": at_tip,
        }

    def _open_tip(self, parsed: Parsed) -> list[Edit]:
        """Call it before rendering: it takes the code out of an open block, to send as edits."""
        tokens = parsed.tokens
        index = next(at for at in reversed(range(len(tokens))) if tokens[at].nesting >= 0)
        last = tokens[index]
        if last.type == "inline" and (paragraph := OpenParagraph.at_end_of(parsed, index)):
            self._tip = paragraph
            return [edits.place_tip(paragraph.depth)]
        if last.type == "fence" and (code := OpenCode.opened_by(parsed, last)):
            written = parsed.source[parsed.line_starts[lines_of(last).start + 1] :]
            if (changes := code.extend(written)) is not None:
                self._tip, last.content = code, ""
                return [edits.place_tip(code.depth), *changes]
        return []
