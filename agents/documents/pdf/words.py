"""Gathers a page's characters into words, each of which knows where it stands."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from ctypes import c_double
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfTextPage

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# Ligatures, and the shapes of Arabic letters and of Chinese radicals that fonts put for the plain.
_SHAPES = re.compile("[\u2e80-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")
_HYPHEN_AT_LINE_END = "\x02"

# The least gap that parts two words, and the least shift that raises or lowers one, in ems.
SPACE = 0.16
SHIFT = 0.05


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def turned(self, angle: int) -> "Box":
        """Returns where it is for one who turns the page to read text that runs at this angle."""
        corners = [_turned(x, y, angle) for x in self[::2] for y in self[1::2]]
        xs, ys = zip(*corners, strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))


@dataclass(slots=True)
class Word:
    """Lengths are in points, along the word's own direction. `size` is its font's, or one em."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    # Whether the file has a space before it, and not only a gap.
    is_spaced: bool = False
    is_struck: bool = False

    def gap_to(self, other: "Word") -> float:
        """Returns the distance in ems, which is negative if the two overlap."""
        return max(other.left - self.right, self.left - other.right) / max(self.size, other.size)

    def rise_over(self, other: "Word") -> float:
        return (self.baseline - other.baseline) / max(self.size, other.size)


def words_by_angle(text: PdfTextPage, rules: list[Box]) -> dict[int, list[Word]]:
    """Text that runs another way, such as a watermark, is kept apart from the rest."""

    @cache
    def strikes(angle: int, baseline: float, size: float) -> list[Box]:
        low, high = baseline + 0.1 * size, baseline + 0.5 * size
        turned = (rule.turned(angle) for rule in rules) if angle else rules
        return [rule for rule in turned if low < rule.bottom and rule.top < high]

    groups: dict[int, list[list[Word]]] = defaultdict(list)
    for angle, letter in _letters(text):
        # Strikes go by letters, since a redline sets the new figure right against the old.
        for rule in strikes(angle, letter.baseline, letter.size):
            letter.is_struck |= rule.left < (letter.left + letter.right) / 2 < rule.right
        words = groups[angle]
        if words and _goes_on(words[-1][-1], letter):
            words[-1].append(letter)
        else:
            words.append([letter])
    return {angle: _with_scripts([*map(_word, words)]) for angle, words in groups.items()}


def _letters(text: PdfTextPage) -> Iterator[tuple[int, Word]]:
    box, matrix, x, y = pdfium.FS_RECTF(), pdfium.FS_MATRIX(), c_double(), c_double()
    handle, is_spaced = text.raw, False
    for index in range(text.count_chars()):
        letter = chr(pdfium.FPDFText_GetUnicode(handle, index))
        if letter.isspace():
            is_spaced = is_spaced or not pdfium.FPDFText_IsGenerated(handle, index)
            continue
        pdfium.FPDFText_GetLooseCharBox(handle, index, box)
        pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
        pdfium.FPDFText_GetMatrix(handle, index, matrix)
        size = abs(pdfium.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
        angle = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 5) * 5 % 360
        left, right, baseline = box.left, box.right, y.value
        if angle:
            left, _, right, _ = Box(left, box.bottom, right, box.top).turned(angle)
            _, baseline = _turned(x.value, y.value, angle)
        letter = "-" if letter == _HYPHEN_AT_LINE_END else letter
        yield angle, Word(letter, left, right, baseline, size or 1, is_spaced)
        is_spaced = False


def _turned(x: float, y: float, angle: int) -> tuple[float, float]:
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos + y * sin, y * cos - x * sin


def _goes_on(last: Word, letter: Word) -> bool:
    is_reversed = bool(RIGHT_TO_LEFT.match(letter.text))
    return (
        not letter.is_spaced
        and letter.is_struck == last.is_struck
        and abs(letter.rise_over(last)) < SHIFT
        and last.gap_to(letter) < (1.6 * SPACE if is_reversed else SPACE)
        and bool(RIGHT_TO_LEFT.match(last.text)) == is_reversed
    )


def _word(letters: list[Word]) -> Word:
    first = letters[0]
    if RIGHT_TO_LEFT.match(first.text):  # Files store these in either order.
        letters = sorted(letters, key=lambda letter: -letter.left - letter.right)
    # PDFium gives a character beyond 16 bits as two halves.
    halves = "".join(letter.text for letter in letters).encode("utf-16", "surrogatepass")
    text = _SHAPES.sub(
        lambda shapes: unicodedata.normalize("NFKC", shapes[0]), halves.decode("utf-16", "replace")
    )
    left, right = min(each.left for each in letters), max(each.right for each in letters)
    size = min(each.size for each in letters)
    text = f"~~{text}~~" if first.is_struck else text
    return Word(text, left, right, first.baseline, size, first.is_spaced)


def _with_scripts(words: list[Word]) -> list[Word]:
    """Marks ^raised^ and ~lowered~ words, and moves them to the line that they belong to."""
    for before, after in pairwise(words):
        small, base = (before, after) if before.size < 0.9 * after.size else (after, before)
        rise, gap, scale = small.rise_over(base), small.gap_to(base), small.size / base.size
        # A drop capital is too large to be a base, and an asterisk is often shifted at full size.
        is_script = 0.45 < scale < 0.9 or (small.text.isdigit() and rise > 0.2 and gap < SPACE)
        if is_script and SHIFT <= abs(rise) < 0.7 and -0.3 < gap < 0.5:
            mark = "^" if rise > 0 else "~"
            small.text = f"{mark}{small.text}{mark}"
            small.baseline, small.size = base.baseline, base.size
    return words
