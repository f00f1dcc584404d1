"""Adds to the line of a paragraph that is being written, without parsing what came before."""

import re
from collections.abc import Sequence
from typing import Self

from markdown_it.token import Token

from agents.markdown import edits
from agents.markdown.edits import Edit
from agents.markdown.parsed import LETTER, Parsed
from agents.markdown.rendering import parse_inline, to_html

# These show only once something follows them.
_BLANKS = " \n"
_OPENER = re.compile(r"[*_~`\[<&\\\0]")
# These mean something only after an opener: they end a link, a definition or an entity.
_CLOSER = re.compile(r"[\])>:;]")
# What these mean depends on the character that follows.
_UNDECIDED = "*_~`\\"


class OpenParagraph:
    """The draft is the end of the line, from where markup began that more text could change."""

    def __init__(self, depth: int, last: str, blanks: str, *, is_pending: bool) -> None:
        self.depth = depth
        self._last = last
        self._blanks = blanks
        self._is_pending = is_pending
        # Its source, after the character before it. None if it began before this object did.
        self._draft: str | None = None

    @classmethod
    def at_end_of(cls, parsed: Parsed, index: int) -> Self | None:
        opening, inline = parsed.tokens[index - 1 : index + 1]
        shown = parsed.source.rstrip(_BLANKS)
        line = shown[max(shown.rfind("\n"), shown.rfind("\r")) + 1 :]
        may_define_link = "]:" in shown
        if opening.tag != "p" or may_define_link or not LETTER.search(line) or line[-1].isspace():
            return None
        depth = opening.level if opening.hidden else inline.level
        is_pending = _is_pending(inline.children or [], line[-1])
        return cls(depth, line[-1], parsed.source[len(shown) :], is_pending=is_pending)

    def cost(self, new: str) -> int:
        """At most how many characters `extend` would parse."""
        return len(new) + (len(self._draft) if self._draft and not self._is_inert(new) else 0)

    def extend(self, new: str) -> list[Edit] | None:
        """None if the paragraph has to be parsed again."""
        new = self._blanks + new
        text = new.rstrip(_BLANKS)
        self._blanks = new[len(text) :]
        if not text:
            return []
        if "\n" in text or "\r" in text or text[-1].isspace():
            return None
        changes = self._append(text) if self._is_inert(text) else self._redraft(text)
        self._last = text[-1]
        return changes

    def _is_inert(self, text: str) -> bool:
        may_close = self._is_pending and (self._last in _UNDECIDED or _CLOSER.search(text))
        return not (may_close or _OPENER.search(text))

    def _append(self, text: str) -> list[Edit]:
        if self._draft:
            self._draft += text
        return [edits.append_text(text)]

    def _redraft(self, text: str) -> list[Edit] | None:
        changes = []
        if not self._is_pending:
            if self._last + text[0] == "![":
                return None
            self._draft = self._last
            changes.append(edits.keep_draft())
        if self._draft is None:
            return None
        self._draft += text
        tokens = parse_inline(self._draft)
        # The first character is on the page already, and only tells emphasis what it follows.
        tokens[0].content = tokens[0].content[1:]
        self._is_pending = _is_pending(tokens, text[-1])
        return [*changes, edits.replace_draft(to_html(tokens))]


def _is_pending(tokens: Sequence[Token], last: str) -> bool:
    """Whether more text could change how these are shown. An opener left as text may close yet."""
    texts = (token.content for token in tokens if token.type != "code_inline")
    return last in _UNDECIDED or any(map(_OPENER.search, texts))
