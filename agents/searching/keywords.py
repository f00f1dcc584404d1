"""Picks the terms of a query that say what it is about."""

import re
import unicodedata

from agents.searching.common_words import CHINESE_STOP_WORDS, STOP_WORDS
from agents.searching.terms import MAX_QUERY_TERMS, query_terms
from agents.searching.words import is_unspaced

# A word with a digit in it, or with a capital where no sentence begins.
_NAME_OR_CODE = re.compile(r"[A-Za-z]*\d[A-Za-z\d]+|(?<=[\w,] )[A-Z]\w+")


def keywords_of(query: str) -> list[str]:
    words = CHINESE_STOP_WORDS.sub(" ", query.replace("_", " ")).split()
    terms = (term for word in words for term in query_terms(word) if term not in STOP_WORDS)
    return list(dict.fromkeys(terms))[:MAX_QUERY_TERMS]


def weighed_keywords(query: str) -> dict[str, float]:
    """Says how many ordinary words each is worth: a name or a code is worth two."""
    stressed = query_terms(" ".join(_NAME_OR_CODE.findall(unicodedata.normalize("NFKC", query))))
    return {term: 2 if term in stressed else _worth(term) for term in keywords_of(query)}


def _worth(term: str) -> float:
    """A single letter or character says little by itself."""
    return 0.5 if len(term) == 1 and not term.isdigit() else 1


def is_pair(term: str) -> bool:
    """Tells whether it is two neighbouring characters of a script that has no spaces."""
    return len(term) == 2 and is_unspaced(term)
