"""Writes lines as text, in which phrases that stand under one another keep their column."""

from collections.abc import Iterator
from dataclasses import replace

from agents.documents.pdf.layout import Line
from agents.documents.pdf.words import Word

# Lines that are further apart than this many ems have an empty line between them.
PARAGRAPH_GAP = 1.7
ROW_GAP = 3


def text_of(lines: list[Line]) -> tuple[str, bool]:
    """Also says whether a table has empty cells, whose place had to be worked out."""
    written: list[str] = []
    has_empty_cells = False
    above: Line = []
    for block in _blocks(lines):
        columns = _columns([line for line in block if len(line) > 1])
        is_in_table = False
        for line in block:
            drop = abs(above[0].rise_over(line[0])) if above else 0
            is_in_table = len(line) > 1 or (
                is_in_table and drop < ROW_GAP and _is_lone_cell(line[0], columns, drop)
            )
            if is_in_table:
                cells = _cells(line, columns)
                has_empty_cells = has_empty_cells or not all(cells)
                written.append(f"| {' | '.join(cells)} |")
            else:
                written.append(f"\n{line[0].text}" if drop > PARAGRAPH_GAP else line[0].text)
            above = line
        written.append("")
    return "\n".join(written).replace("\n\n\n", "\n\n").strip(), has_empty_cells


def _blocks(lines: list[Line]) -> Iterator[list[Line]]:
    """A table goes on past a heading or a gap only if the next row lines up with it."""
    block: list[Line] = []
    cells: list[Word] = []
    for line in lines:
        if len(line) > 1:
            is_next = cells and len(block[-1]) > 1 and block[-1][0].rise_over(line[0]) < ROW_GAP
            if block and not is_next and not all(_lines_up(phrase, cells) for phrase in line):
                yield block
                block, cells = [], []
            cells += line
        block.append(line)
    yield block


def _lines_up(phrase: Word, cells: list[Word]) -> bool:
    shifts = ((phrase.left - cell.left, phrase.right - cell.right) for cell in cells)
    return any(min(abs(a), abs(b), abs(a + b) / 2) < phrase.size / 2 for a, b in shifts)


def _columns(rows: list[Line]) -> list[Word]:
    """The fullest rows say where the columns are. A cell that spans two widens neither."""
    columns: list[Word] = []
    for row in sorted(rows, key=len, reverse=True):
        for phrase in row:
            match [column for column in columns if column.gap_to(phrase) < 0]:
                case []:
                    columns.append(replace(phrase))
                case [column]:
                    column.left = min(column.left, phrase.left)
                    column.right = max(column.right, phrase.right)
    return sorted(columns, key=lambda column: column.left)


def _is_lone_cell(phrase: Word, columns: list[Word], drop: float) -> bool:
    under = [column for column in columns if column.gap_to(phrase) < 0]
    return len(under) == 1 and (under[0] is not columns[0] or drop < PARAGRAPH_GAP)


def _cells(line: Line, columns: list[Word]) -> list[str]:
    cells: list[list[str]] = [[] for _ in columns]
    for phrase in line:
        gaps = [max(column.gap_to(phrase), -0.01) for column in columns]
        cells[gaps.index(min(gaps))].append(phrase.text.replace("|", "\\|"))
    return ["; ".join(cell) for cell in cells]
