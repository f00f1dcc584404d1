"""The terms of a document's passages, which the database goes on to part and stem."""

import re
import unicodedata
from collections.abc import Iterator

from agents.searching.words import pairs_in, with_parts

MAX_QUERY_TERMS = 64

# Han, kana, Hangul and Thai. Stored passages were cut by these very ranges, so they cannot change.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\s{_UNSPACED}]+)")


def terms_of(text: str, *, as_query: bool = False) -> Iterator[str]:
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFKC", text).casefold()):
        if unspaced:
            yield from pairs_in(unspaced)
            if len(unspaced) == 1 or not as_query:
                yield from unspaced
        elif as_query:
            yield from re.split("[^\\w\u0300-\u0dff]+", word)
        else:
            yield word


def terms_of_name(name: str) -> str:
    return " ".join(dict.fromkeys(terms_of(with_parts(name))))


def query_terms(query: str) -> list[str]:
    return list(dict.fromkeys(filter(None, terms_of(query, as_query=True))))[:MAX_QUERY_TERMS]
