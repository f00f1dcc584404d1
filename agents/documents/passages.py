"""Cuts a file into passages, each of which can be understood by itself."""

import json
import re
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from agents.documents.checks import names_a_table
from agents.documents.readers import read_file
from agents.searching.terms import query_terms as query_terms
from agents.searching.terms import terms_of as terms_of
from agents.searching.terms import terms_of_name

PASSAGE_LENGTH = 1000
OVERLAP = 100
# A batch is stored in one transaction, which a Stop's record may be waiting for.
BATCH = 100
# This stands for whatever lies between a repeated heading or row and the passage itself.
GAP = "[…]"
MAX_HEADING_LENGTH = 200
# A title, a blank row or a row that groups columns may come before a table's first full row.
MAX_OPENING_ROWS = 5
# The splitter's time grows with the square of a line's length, so it is given this much at once.
WINDOW = 20 * PASSAGE_LENGTH

# A fenced block is matched so that the comments in it are not taken for headings.
_HEADING = re.compile(r"^```(?s:.*?)(?:^```|\Z)|^(#{1,6}) .*", re.MULTILINE)
_TABLE = re.compile(r"(?:^\|.*\n?)++", re.MULTILINE)
_QUOTED_CELL = re.compile(r'(?<![^,;\t|\n])"(?:[^"]++|"")*+"')
_FILLED_CELL = re.compile(r"\w[^,;\t|]*")
_EMPTY_CELL = re.compile(r"[,;\t|] *[,;\t|]|[,;\t]$")
_ROW = re.compile(r".+")


@dataclass(frozen=True)
class Cut:
    """A file's passages. They are packed, since unpickling them all would hold the event loop."""

    batches: list[bytes]
    count: int
    notes: list[str]


def passages_in(data: bytes, name: str) -> Cut:
    reading, name_terms = read_file(data, name), terms_of_name(name)
    texts = in_context(reading.text, is_table=names_a_table(name))
    passages = ((text, " ".join([*terms_of(text), name_terms])) for text in texts)
    batches, count = [], 0
    while batch := list(islice(passages, BATCH)):
        batches.append(zlib.compress(json.dumps(batch, ensure_ascii=False).encode(), level=1))
        count += len(batch)
    return Cut(batches, count, reading.notes)


def unpacked(batch: bytes) -> list[tuple[str, str]]:
    """Returns each passage with its search terms."""
    return [(text, terms) for text, terms in json.loads(zlib.decompress(batch))]


def in_context(text: str, *, is_table: bool = False) -> Iterator[str]:
    """Each passage follows the headings above it and, within a table, that table's first row.

    They are repeated as they stand, so nothing claims that a first row is a header.
    """
    # Here a row is one line, although its cells may hold several. The offsets stay the same.
    flat = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", " "), text) if is_table else text
    tables = [(0, len(text))] if is_table else [table.span() for table in _TABLE.finditer(text)]
    headings = (found for found in _HEADING.finditer("" if is_table else text) if found[1])
    upcoming = next(headings, None)
    above: dict[int, str] = {}
    for start, end in _spans(flat):
        while upcoming and upcoming.start() <= start:
            depth = len(upcoming[1])
            above = {level: line for level, line in above.items() if level < depth}
            if upcoming.start() == start:
                break
            above[depth] = upcoming[0][:MAX_HEADING_LENGTH]
            upcoming = next(headings, None)
        lines, passage = list(above.values()), text[start:end]
        begun = bisect_right(tables, (start, 0))
        if begun and start < tables[begun - 1][1]:
            first = tables[begun - 1][0]
            # Spaces and tabs at the start of a row are cells, which the splitter has trimmed.
            before = flat[max(start - PASSAGE_LENGTH, first) : start]
            row = start - len(before) + len(before.rstrip(" \t"))
            is_whole_row = row == first or flat[row - 1] == "\n"
            lines.append(text[first : min(_end_of_opening(flat, first), row)].rstrip())
            passage = text[row:end] if is_whole_row else f"{GAP} {passage}"
        yield "\n".join([*lines, GAP, passage]) if any(lines) else passage


def _end_of_opening(text: str, start: int) -> int:
    """Finds where a table's first full row ends, or else the fullest of its first few."""
    rows = islice(_ROW.finditer(text, start, start + PASSAGE_LENGTH), MAX_OPENING_ROWS)
    filled = {row: len(_FILLED_CELL.findall(row[0])) for row in rows}
    full = (row for row in filled if filled[row] > 1 and not _EMPTY_CELL.search(row[0]))
    last = next(full, None) or max(filled, key=filled.__getitem__, default=None)
    return last.end() if last else start


def _spans(text: str) -> Iterator[tuple[int, int]]:
    from semantic_text_splitter import TextSplitter  # Late, since only a child process splits.

    splitter, start = TextSplitter(PASSAGE_LENGTH, overlap=OVERLAP), 0
    while start < len(text):
        chunks = splitter.chunk_indices(text[start : start + WINDOW])
        # The window's end may have cut the last one short, so the next window begins with it.
        is_cut = start + WINDOW < len(text) and chunks and chunks[-1][0]
        step = chunks.pop()[0] if is_cut else WINDOW
        yield from ((start + at, start + at + len(chunk)) for at, chunk in chunks)
        start += step
