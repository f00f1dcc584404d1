"""Cuts texts and queries into the terms that are searched."""

import re
import unicodedata
from collections.abc import Iterator

MAX_QUERY_TERMS = 64

# Han, kana, Hangul and Thai, where spaces do not mark off the words that people search for.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\s{_UNSPACED}]+)")


def terms_of(text: str, *, as_query: bool = False) -> Iterator[str]:
    """Unspaced scripts become overlapping pairs of characters, since no dictionary is at hand."""
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFKC", text).casefold()):
        if word:
            yield from re.split("[^\\w\u0300-\u0dff]+", word) if as_query else [word]
            continue
        yield from (unspaced[at : at + 2] for at in range(len(unspaced) - 1))
        if len(unspaced) == 1 or not as_query:
            yield from unspaced


def query_terms(query: str) -> list[str]:
    return list(dict.fromkeys(filter(None, terms_of(query, as_query=True))))[:MAX_QUERY_TERMS]
