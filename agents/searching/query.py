"""What a person's search asks for. The databases, the titles and the highlights all follow it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agents.searching.words import WORD, index_terms, is_unspaced, pairs_in, stem, words_in

# These join the words of a phrase, and the text may have joined them otherwise.
_PARTICLES = "的了和与與及のとはがをに"
# Two letters of Thai or katakana say too little for any pair to be left out.
_SPELLED = re.compile("[\u0e01-\u0e4e]{2}|[\u30a1-\u30fc]{2}")


class Term(NamedTuple):
    text: str
    is_prefix: bool = False


class Query:
    """A text matches if it has one term, at least, of each clause."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text.strip(), words_in(text)
        self.clauses = list(dict.fromkeys(c for word in self.words for c in _clauses_of(word)))
        terms = {term for clause in self.clauses for term in clause}
        self._whole = {term.text for term in terms}
        self._prefixes = tuple(term.text for term in terms if term.is_prefix)

    def matches(self, text: str) -> bool:
        held = " ".join(["", *index_terms(text), ""])
        return bool(self.clauses) and all(
            any((f" {text}" if is_prefix else f" {text} ") in held for text, is_prefix in clause)
            for clause in self.clauses
        )

    def spans_in(self, text: str) -> Iterator[tuple[int, int]]:
        """Yields the start and end of each word, or unspaced stretch, that is asked for."""
        is_asked: dict[str, bool] = {}
        for found in WORD.finditer(text):
            word = found[0]
            if word not in is_asked:
                is_asked[word] = any(map(self._asks_for, index_terms(word)))
            if is_asked[word] and is_unspaced(word):
                yield from self._stretches_in(word, found.start())
            elif is_asked[word]:
                yield found.span()

    def _asks_for(self, term: str) -> bool:
        return term in self._whole or term.startswith(self._prefixes)

    def _stretches_in(self, run: str, offset: int) -> Iterator[tuple[int, int]]:
        def is_asked(at: int) -> bool:
            return not self._whole.isdisjoint((run[at], run[at : at + 2], run[at - 1 : at + 1]))

        flags = "".join("x" if is_asked(at) else " " for at in range(len(run)))
        return ((offset + m.start(), offset + m.end()) for m in re.finditer("x+", flags))


def _clauses_of(word: str) -> Iterator[tuple[Term, ...]]:
    if len(word) == 1:  # As a beginning, one letter would match nearly everything.
        yield (Term(word),)
    elif not is_unspaced(word):
        yield Term(word, is_prefix=True), Term(stem(word))
    else:
        # Each character must be found beside one of its neighbours. So 上海预算 needs 上海 and
        # 预算, but not 海预, and characters that are merely scattered about do not match.
        pairs = pairs_in(word)
        for at, character in enumerate(word):
            if character not in _PARTICLES or at in {0, len(pairs)}:
                yield tuple(map(Term, pairs[max(at - 1, 0) : at + 1]))
        yield from ((Term(pair),) for pair in pairs if _SPELLED.match(pair))
