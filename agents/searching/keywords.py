"""Picks the terms of a query that say what it is about."""

import re
import unicodedata

from agents.searching.common_words import (
    CHINESE_STOP_WORDS,
    COMMON_WORDS,
    EVERYDAY_WORDS,
    STOP_WORDS,
)
from agents.searching.terms import MAX_QUERY_TERMS, query_terms
from agents.searching.words import fold, is_unspaced

# What a term is worth.
NAME, TELLING, EVERYDAY, COMMON = 2, 1, 0.5, 0.25

# A word with a digit in it, or with a capital where no sentence begins.
_NAME_OR_CODE = re.compile(r"[A-Za-z]*\d[A-Za-z\d]+|(?<=[\w,] )[A-Z]\w+")
# Thai and kana, whose characters are letters or syllables, so that a pair of them is no word.
_SPELLED = re.compile("[\u0e01-\u0e4e\u3041-\u30fc]")


def keywords_of(query: str) -> list[str]:
    words = CHINESE_STOP_WORDS.sub(" ", query.replace("_", " ")).split()
    terms = (term for word in words for term in query_terms(word) if term not in STOP_WORDS)
    return list(dict.fromkeys(terms))[:MAX_QUERY_TERMS]


def weighed_keywords(query: str) -> dict[str, float]:
    names = query_terms(names_in(query))
    return {term: _worth(term, is_name=term in names) for term in keywords_of(query)}


def names_in(text: str) -> str:
    return " ".join(_NAME_OR_CODE.findall(unicodedata.normalize("NFKC", text)))


def _worth(term: str, *, is_name: bool) -> float:
    if fold(term) in COMMON_WORDS:
        return COMMON
    if fold(term) in EVERYDAY_WORDS or len(term) == 1 or _SPELLED.search(term):
        return EVERYDAY
    return NAME if is_name else TELLING


def is_pair(term: str) -> bool:
    """Tells whether it is two neighbouring characters of a script that has no spaces."""
    return len(term) == 2 and is_unspaced(term)
