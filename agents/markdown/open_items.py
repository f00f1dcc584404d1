"""Adds to a list or a table that is being written, without parsing its finished items or rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from markdown_it.token import Token

from agents.markdown import edits
from agents.markdown.edits import Edit
from agents.markdown.parsed import Parsed, begins_block, lines_of
from agents.markdown.rendering import rows_to_html, to_html


class OpenItems(ABC):
    """Blocks may follow them for a while, since the "2" of an item "2." is a paragraph at first."""

    # Of the items' parent, which is also their level among the tokens.
    depth: int
    item_type: str
    # What the items have to follow in order to be parsed as items.
    head = ""

    def __init__(self) -> None:
        # Where the open items begin in the whole text.
        self.start = 0
        self._items_shown = self._blocks_shown = 0

    def parse(self, text: str) -> Parsed | None:
        """None if the whole block has to be parsed again, as when it has ended."""
        parsed = Parsed(self.head + text[self.start :])
        return parsed if parsed.finished_blocks() == (0, 0) and self._fit(parsed) else None

    def show(self, parsed: Parsed, translate: Callable[[str], str]) -> list[Edit]:
        block, following = _split_first_block(parsed.tokens)
        html = self._to_html(block[self._item_indexes(block)[0] : -self.depth])
        changes = [edits.replace_last(self.depth, self._items_shown, translate(html))]
        if self._blocks_shown:
            changes.insert(0, edits.replace_last(0, self._blocks_shown, ""))
        if following:
            changes.append(edits.replace_last(0, 0, translate(to_html(following))))
        self.move_on(parsed, parsed.tokens, self.start - len(self.head))
        return changes

    def move_on(self, parsed: Parsed, shown: Sequence[Token], offset: int) -> bool:
        """To the last item that is sure to remain one, if any. The source begins at `offset`."""
        block, following = _split_first_block(shown)
        self._blocks_shown = sum(map(begins_block, following))
        for count, index in enumerate(reversed(self._item_indexes(block)), start=1):
            line = lines_of(block[index]).start
            if parsed.is_decided(line) or parsed.line(line).startswith("|"):
                self.start, self._items_shown = offset + parsed.line_starts[line], count
                return True
        return False

    def _item_indexes(self, block: Sequence[Token]) -> list[int]:
        kind = self.item_type, self.depth
        return [index for index, token in enumerate(block) if (token.type, token.level) == kind]

    @abstractmethod
    def _fit(self, parsed: Parsed) -> bool:
        """Makes the items what they would be after the finished ones. False if it cannot."""

    @abstractmethod
    def _to_html(self, items: Sequence[Token]) -> str: ...


class OpenList(OpenItems):
    depth, item_type = 1, "list_item_open"

    def __init__(self, *, is_loose: bool) -> None:
        super().__init__()
        self._is_loose = is_loose

    def _fit(self, parsed: Parsed) -> bool:
        if parsed.tokens[0].tag not in ("ul", "ol"):
            return False
        paragraphs = _paragraphs_of_list(parsed.tokens)
        if self._is_loose:
            for paragraph in paragraphs:
                paragraph.hidden = False
            return True
        # A blank line among these items may change the spacing of all that came before.
        if paragraphs:
            return paragraphs[0].hidden
        return all(parsed.line(number).strip() for number in lines_of(parsed.tokens[0]))

    def _to_html(self, items: Sequence[Token]) -> str:
        return to_html(items)


class OpenTable(OpenItems):
    depth, item_type = 2, "tr_open"

    def __init__(self, head: str) -> None:
        super().__init__()
        self.head = head

    def _item_indexes(self, block: Sequence[Token]) -> list[int]:
        """Without the row in its head."""
        return super()._item_indexes(block)[1:]

    def _fit(self, parsed: Parsed) -> bool:
        return True

    def _to_html(self, items: Sequence[Token]) -> str:
        return rows_to_html(items)


def open_items_of(parsed: Parsed, tail: Sequence[Token], offset: int) -> OpenItems | None:
    """Those of the first of the unfinished blocks. The source begins at `offset`."""
    items: OpenItems
    if tail[0].tag == "table":
        line = lines_of(tail[0]).start
        items = OpenTable(parsed.line(line) + parsed.line(line + 1))
    elif tail[0].tag in ("ul", "ol") and (paragraphs := _paragraphs_of_list(tail)):
        is_loose = not paragraphs[0].hidden
        if is_loose and not parsed.is_decided(parsed.last_line):
            return None  # A half-written line can make a list loose for a moment.
        items = OpenList(is_loose=is_loose)
    else:
        return None
    return items if items.move_on(parsed, tail, offset) else None


def _split_first_block(tokens: Sequence[Token]) -> tuple[Sequence[Token], Sequence[Token]]:
    end = next(index for index, token in enumerate(tokens) if index and not token.level) + 1
    return tokens[:end], tokens[end:]


def _paragraphs_of_list(tokens: Sequence[Token]) -> list[Token]:
    """Their opening and closing tokens, which a tight list hides."""
    block, _ = _split_first_block(tokens)
    return [token for token in block if token.tag == "p" and token.level == 2]
