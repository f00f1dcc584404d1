"""Has anydoc read a document or a deck, and writes out what it found.

anydoc's own Markdown would escape `2*3` and `$5`, and would part a number that is half in bold.
"""

from collections.abc import Iterable, Iterator
from textwrap import indent

import anydoc
from anydoc import Block, CellSlot, Inline, List

from agents.documents.office import notes
from agents.documents.office.marks import UNKNOWN
from agents.documents.office.package import Package
from agents.documents.office.tables import table_lines
from agents.documents.reading import Reading, unreadable

# anydoc holds a whole file in memory, at many times its size.
MAX_XML_BYTES = 50_000_000

_NUMERALS = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_NUMERALS |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def read_prose(package: Package, remarks: Iterable[str], quote_label: str = "") -> Reading:
    try:
        document = anydoc.to_document(package.repacked())
    except anydoc.ResourceLimitError:
        raise unreadable("It is too large or too intricate. Split it into smaller files.") from None
    writer = _Writer(quote_label)
    parts = [writer.blocks(document.blocks)]
    parts += [f"{writer.mark(note.id)}: {writer.blocks(note.blocks)}" for note in document.notes]
    text = "\n\n".join(parts)
    symbols = [notes.SYMBOLS] if UNKNOWN in text else []
    return Reading(text, list(dict.fromkeys([*remarks, *symbols])))


class _Writer:
    def __init__(self, quote_label: str) -> None:
        self._quote_label = quote_label
        self._marks: dict[str | None, int] = {}

    def mark(self, note_id: str | None) -> str:
        return f"[^{self._marks.setdefault(note_id, len(self._marks) + 1)}]"

    def blocks(self, blocks: Iterable[Block], separator: str = "\n\n") -> str:
        return separator.join(text for block in blocks if (text := self._block(block)).strip())

    def _block(self, block: Block) -> str:
        match block:
            case Block(kind="heading", level=int(level), content=list(content)):
                return f"{'#' * level} {self._inlines(content)}"
            case Block(list=List() as items):
                return "\n".join(self._items(items))
            case Block(table=anydoc.Table(grid=grid)):
                rows = ([self._cell(slot, n) for slot in row] for n, row in enumerate(grid))
                return "\n".join(table_lines(rows))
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
            # A list that resumes at a deeper level comes inside an item with nothing of its own.
            is_wrapper = items.marker == "bullet" and item.blocks and item.blocks[0].list
            label = " " if is_wrapper else item.marker_label or _label(items.marker, number)
            yield f"{label} {text}"

    def _cell(self, slot: CellSlot, row: int) -> str:
        if slot.cell:
            return self.blocks(slot.cell.blocks, "\n")
        return "" if slot.origin_row == row else "(as above)"

    def _inlines(self, inlines: Iterable[Inline]) -> str:
        return "".join(map(self._inline, inlines))

    def _inline(self, inline: Inline) -> str:
        match inline:
            case Inline(content=list(content), target=anydoc.LinkTarget() as target):
                text = self._inlines(content)
                is_plain = target.kind == "anchor" or text == target.value
                return text if is_plain else f"[{text}]({target.value})"
            case Inline(kind="image"):
                return f"[Picture: {inline.alt}]" if inline.alt else "[Picture]"
            case Inline(kind="note_ref"):
                return self.mark(inline.note_id)
            case Inline(kind="line_break"):
                return "\n"
            case Inline(kind="math"):
                return f"${inline.text}$"
        return inline.text or ""


def _label(marker: str, number: int) -> str:
    if marker == "bullet":
        return "-"
    label = str(number)
    if marker.endswith("alpha"):
        repeats, letter = divmod(number - 1, 26)
        label = chr(ord("a") + letter) * (repeats + 1)
    elif marker.endswith("roman"):
        label = ""
        for numeral, worth in _NUMERALS.items():
            count, number = divmod(number, worth)
            label += numeral * count
    return f"{label.upper() if marker.startswith('upper') else label}."
