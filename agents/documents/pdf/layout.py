"""Puts a page's words into lines. A PDF has no columns or cells, but only places for words."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise

from agents.documents.pdf.words import RIGHT_TO_LEFT, SPACE, Box, Word

# A line is its phrases from left to right. A phrase is words with no wide gap, joined as one.
Line = list[Word]

# A phrase that is this many ems wide is taken for running text.
PROSE_WIDTH = 11
# A gap of this many ems parts two cells.
CELL_GAP = 0.7
# In a file that writes its spaces, so does this much of a gap that has no space in it.
BARE_GAP = 0.18
LIST_INDENT = 2.5
CELL_HEIGHT = 6
_FIGURE = re.compile(r"[^\d^~]*\d[^^~]*")
_LIST_MARKER = re.compile(r"[•◦▪‣●○■\uf000-\uf0ff]|\(?(\d{1,3}|[a-z]|[ivx]+)[.)]")


def lines_of(words: list[Word], fields: list[Word], rules: list[Box]) -> list[Line]:
    """A page is read from top to bottom, or each of its columns of text is, in the file's order."""
    rows = list(_rows(words))
    # TeX and Chrome leave gaps for spaces. In a file that writes them, a bare gap parts two cells.
    writes_spaces = any(word.is_spaced for word in words) and not any(
        _word_space(row) and not any(word.is_spaced for word in row) for row in rows
    )
    lines = [_phrases(row, rules, writes_spaces) for row in rows]
    flows = _flows(lines) if _has_columns(lines) and not fields else [[*lines, fields]]
    return [
        row
        for flow in flows
        for row in _rows(sorted(chain(*flow), key=lambda phrase: -phrase.baseline))
    ]


def has_overprinted_figures(words: list[Word]) -> bool:
    """A figure that was whited out and typed over is still in the file, under the new one."""
    figures = [word for word in words if _FIGURE.fullmatch(word.text)]
    rows = _rows(sorted(figures, key=lambda word: -word.baseline))
    return any(a.text != b.text and a.gap_to(b) < -0.3 for row in rows for a, b in pairwise(row))


def _rows(words: Iterable[Word]) -> Iterator[list[Word]]:
    row: list[Word] = []
    for word in words:
        if row and abs(word.baseline - row[0].baseline) > min(word.size, row[0].size) / 2:
            yield sorted(row, key=lambda word: word.left)
            row = []
        row.append(word)
    if row:
        yield sorted(row, key=lambda word: word.left)


def _word_space(row: list[Word]) -> float:
    """Returns the gap that all its words share, however far they are stretched, or else 0."""
    gaps = [a.gap_to(b) for a, b in pairwise(row) if a.text[-1] not in ".,:;?!"]
    # A table's widest cells are as evenly spaced, but they begin with capitals and figures.
    is_sentence = sum(w.text[0].isalpha() and not w.text[0].isupper() for w in row) * 2 >= len(row)
    return gaps[0] if len(gaps) > 1 and max(gaps) - min(gaps) < 0.05 and is_sentence else 0


def _phrases(row: list[Word], rules: list[Box], writes_spaces: bool) -> Line:
    middle, stretched = row[0].baseline + row[0].size / 3, 4 * _word_space(row)
    walls = [(rule.left + rule.right) / 2 for rule in rules if rule.bottom < middle < rule.top]
    groups = [[row[0]]]
    for before, word in pairwise(row):
        if before is row[0] and _LIST_MARKER.fullmatch(before.text):
            widest = LIST_INDENT
        elif writes_spaces and not word.is_spaced and (before.text + word.text).isascii():
            widest = BARE_GAP
        else:
            widest = max(stretched, CELL_GAP)
        if before.gap_to(word) > widest or any(before.right <= x <= word.left for x in walls):
            groups.append([])
        groups[-1].append(word)
    return [_joined(group) for group in groups]


def _joined(words: list[Word]) -> Word:
    left, right = words[0].left, max(word.right for word in words)
    if len(words) > 1:
        words = _in_reading_order(words)
    text = words[0].text
    for before, word in pairwise(words):
        # Text that is printed over other text must not run into it.
        text += word.text if -0.3 < before.gap_to(word) < SPACE else f" {word.text}"
    return Word(text, left, right, words[0].baseline, words[0].size)


def _in_reading_order(words: list[Word]) -> list[Word]:
    """Arabic and Hebrew run from the right, while numbers and Latin words within them do not."""
    runs = []
    for is_reversed, group in groupby(words, lambda word: bool(RIGHT_TO_LEFT.search(word.text))):
        run = list(group)
        runs.append((is_reversed, run[::-1] if is_reversed else run))
    if sum(len(run) for is_reversed, run in runs if is_reversed) * 2 >= len(words):
        runs.reverse()
    return [word for _, run in runs for word in run]


def _is_prose(line: Line) -> bool:
    return len(line) == 1 and line[0].right - line[0].left > PROSE_WIDTH * line[0].size


def _has_columns(lines: list[Line]) -> bool:
    """Says whether three lines of running text have other running text to their left."""
    prose = [line[0] for line in lines if _is_prose(line)]
    beside = (
        any(other.right < phrase.left and abs(other.rise_over(phrase)) < 1 for other in prose)
        for phrase in prose
    )
    return sum(beside) >= 3


def _flows(lines: list[Line]) -> list[list[Line]]:
    """A column begins where the text goes back up, further than from one cell to the next."""
    flows = [[lines[0]]]
    for above, line in pairwise(lines):
        if line[0].rise_over(above[0]) > (1 if _is_prose(line) else CELL_HEIGHT):
            flows.append([])
        flows[-1].append(line)
    return flows
