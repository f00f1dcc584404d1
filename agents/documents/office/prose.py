"""Has anydoc read a document or a deck, and writes out what it found.

anydoc's own Markdown would escape `2*3` and `$5`, and would part a number that is half in bold.
"""

import re
from collections.abc import Iterable, Iterator
from textwrap import indent

import anydoc
from anydoc import Block, CellSlot, Inline, List, Note

from agents.documents.numerals import numeral
from agents.documents.office import notes
from agents.documents.office.marks import TAB, UNKNOWN, marked
from agents.documents.office.tables import table_lines
from agents.documents.reading import BeyondReading, Reading

# anydoc holds a whole file in memory, at over 20 times the size of its XML.
MAX_XML_BYTES = 35_000_000


def read_prose(
    data: bytes, remarks: Iterable[str], *, is_deck: bool = False, is_prepared: bool = True
) -> Reading:
    """A prepared file is one that a reader has rewritten, which has marked its struck text."""
    try:
        document = anydoc.to_document(data)
    except anydoc.ResourceLimitError:
        raise BeyondReading(
            "It is too large or too intricate. Split it into smaller files."
        ) from None
    except anydoc.EncryptedError:
        raise notes.locked() from None
    writer = _Writer(document.notes, "Speaker notes: " if is_deck else "", not is_prepared)
    parts = [writer.blocks(document.blocks)]
    parts += [f"{writer.marks[n.id]}: {writer.blocks(n.blocks).strip()}" for n in document.notes]
    text = re.sub(f"{TAB} ?", "\t", "\n\n".join(parts))
    symbols = [notes.SYMBOLS] if UNKNOWN in text else []
    return Reading(text, list(dict.fromkeys([*remarks, *symbols])))


class _Writer:
    def __init__(self, footnotes: list[Note], quote_label: str, marks_struck: bool) -> None:
        self._quote_label, self._marks_struck = quote_label, marks_struck
        self.marks: dict[str | None, str] = {
            note.id: f"[^{numeral(number, style)}]"
            for kind, style in (("footnote", "decimal"), ("endnote", "lowerRoman"))
            for number, note in enumerate((n for n in footnotes if n.kind == kind), 1)
        }

    def blocks(self, blocks: Iterable[Block], separator: str = "\n\n") -> str:
        return separator.join(text for block in blocks if (text := self._block(block)).strip())

    def _block(self, block: Block) -> str:
        match block:
            case Block(kind="heading", level=int(level), content=list(content)):
                return f"{'#' * level} {self._inlines(content).strip()}"
            case Block(list=List() as items):
                return "\n".join(self._items(items))
            case Block(table=anydoc.Table(grid=grid)):
                rows = [[self._cell(slot, n) for slot in row] for n, row in enumerate(grid)]
                width = max(map(len, rows), default=0)
                return "\n".join(table_lines(row + [""] * (width - len(row)) for row in rows))
            case Block(blocks=list(quoted)):
                return indent(self._quote_label + self.blocks(quoted, "\n"), "> ")
            case Block(kind="math"):
                return f"$${block.text}$$"
            case Block(kind="code_block"):
                return f"```\n{block.text}\n```"
        return self._inlines(block.content or [])

    def _items(self, items: List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            text = self.blocks(item.blocks, "\n").replace("\n", "\n  ")
            if items.marker != "bullet":
                label = item.marker_label or f"{numeral(number, items.marker)}."
                yield f"{label} {text}"
            else:
                # A list that starts at a deeper level comes inside an item with no text.
                yield f"  {text}" if item.blocks and item.blocks[0].list else f"- {text}"

    def _cell(self, slot: CellSlot, row: int) -> str:
        if slot.cell:
            return self.blocks(slot.cell.blocks, "\n").strip()
        return "" if slot.origin_row == row else "(as above)"

    def _inlines(self, inlines: Iterable[Inline]) -> str:
        text = "".join(map(self._inline, inlines))
        return text.replace("~~~~", "") if self._marks_struck else text

    def _inline(self, inline: Inline) -> str:
        match inline:
            case Inline(content=list(content), target=anydoc.LinkTarget() as target):
                text = self._inlines(content)
                is_plain = target.kind == "anchor" or text == target.value
                return text if is_plain else f"[{text}]({target.value})"
            case Inline(kind="image"):
                return f"[Picture: {inline.alt}]" if inline.alt else "[Picture]"
            case Inline(kind="note_ref"):
                return self.marks.get(inline.note_id, "")
            case Inline(kind="line_break"):
                return "\n"
            case Inline(kind="math"):
                return f"${inline.text}$"
            case Inline(kind="checkbox"):
                return "☒" if inline.checked else "☐"
        is_struck = self._marks_struck and inline.style and inline.style.strike
        return marked(inline.text or "", "~~" if is_struck else "")
