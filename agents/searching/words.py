"""Reduces text to words that can be compared, whatever their case, accents or script."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from Stemmer import Stemmer

MAX_WORD_LENGTH = 64

# Thai, kana, Han and Hangul, where spaces do not mark off the words that people search for.
UNSPACED = (
    "\u0e01-\u0e4e\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003134f"
)
# To `re`, a vowel sign such as Hindi's is no part of a word.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
WORD = re.compile(rf"[{UNSPACED}]+|(?:[^\W_{UNSPACED}][{_MARKS}]*)+")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
# Accents, and the vowel points that writers of Hebrew and Arabic mostly leave out.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u05c1\u05c2\u064b-\u0652]")
_STROKED = str.maketrans("øłđ\u0131", "oldi")
# Where a name such as Q3BudgetFinal2024 has the ends of words.
_SEAMS = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[a-z])")


def fold(text: str) -> str:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", plain).translate(_STROKED)


def words_in(text: str) -> list[str]:
    """Returns the folded words. A run of an unspaced script counts as one."""
    found: list[str] = WORD.findall(fold(text))
    return [word if is_unspaced(word) else word[:MAX_WORD_LENGTH] for word in found]


def is_unspaced(word: str) -> bool:
    return bool(_IS_UNSPACED.match(word))


def pairs_in(run: str) -> list[str]:
    """Overlapping pairs of characters stand in for words, since no dictionary is at hand."""
    return [run[at : at + 2] for at in range(len(run) - 1)]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    return str(Stemmer("english", 0).stemWord(word))  # Threads may not share a stemmer.


def index_terms(text: str) -> Iterator[str]:
    """Yields all that a text can be found by. Some terms come more than once."""
    for word in dict.fromkeys(words_in(text)):
        yield from (*pairs_in(word), *word) if is_unspaced(word) else (word, stem(word))


def with_parts(file_name: str) -> str:
    """KestrelLease2024.pdf is found by that, and by "kestrel lease 2024" too."""
    return f"{file_name} {_SEAMS.sub(' ', file_name)}"
