"""Finds places in the texts of a workspace's files, a block at a time, so a Stop ends it."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from agents import db
from agents.searching.terms import query_terms
from agents.workspace.texts import Text

BLOCK_LENGTH = 50_000
# A block is read with this much on either side, so that its edges cut no phrase or row.
MARGIN = 2000
# Of a line that is longer, a place shows only what is around its match.
LONGEST_LINE = 1000
CONTEXT = 150
MAX_PLACES = 30
MAX_TERMS = 16

# A table's heading and first lines. A sheet names its columns in the third, under their letters.
_TABLE_HEAD = re.compile(r"^(?:#+ .*\n+)?(?<!\|\n)(\|.*(?:\n\|.*){0,2})", re.MULTILINE)


@dataclass(frozen=True)
class Place:
    file: Text
    offset: int
    text: str
    # What may name the columns, if the place is a row of a table.
    columns: str


@dataclass(frozen=True)
class Found:
    places: list[Place]
    count: int
    # Otherwise no place has the whole query, and these have the most of its words.
    is_exact: bool


@dataclass
class _Search:
    """Collects places by their merits, such as which of the query's words they hold."""

    pattern: re.Pattern[str]
    merits_of: Callable[[str], frozenset[str]]
    places: dict[frozenset[str], list[Place]] = field(default_factory=dict)
    counts: Counter[frozenset[str]] = field(default_factory=Counter)
    # Where the last place ended, and the head of the last table, in the file that is being read.
    _end: int = 0
    _head: str = ""

    async def through(self, files: Sequence[Text], offset: int) -> None:
        for file in files:
            self._end, self._head = offset, await db.read(first_line_of, file)
            for start in range(0, file.text_length, BLOCK_LENGTH):
                await db.read(self._scan, file, start)

    def best(self) -> list[Place]:
        """A rare merit counts for more than a common one."""
        total = self.counts.total()
        having = Counter[str]()
        for held, count in self.counts.items():
            having.update(dict.fromkeys(held, count))
        ranked = sorted(
            self.places, key=lambda held: -sum(math.log(1 + total / having[t]) for t in held)
        )
        return list(chain.from_iterable(self.places[held] for held in ranked))[:MAX_PLACES]

    def _scan(self, file: Text, start: int) -> None:
        base = max(start - MARGIN, 0)
        text = file.read_text(base, start - base + BLOCK_LENGTH + MARGIN)
        stop = start - base + BLOCK_LENGTH
        heads = [] if file.is_table else list(_TABLE_HEAD.finditer(text))
        heads = [head for head in heads if start - base <= head.start(1) < stop]
        for begin, end in self._spans(text, max(self._end, start) - base, stop):
            while heads and heads[0].start(1) <= begin:
                self._head = heads.pop(0)[0]
            is_row = file.is_table or text.startswith("|", text.rfind("\n", 0, begin) + 1)
            self._add(Place(file, base + begin, text[begin:end], self._head if is_row else ""))
            self._end = base + end
        self._head = heads[-1][0] if heads else self._head

    def _spans(self, text: str, at: int, stop: int) -> Iterator[tuple[int, int]]:
        """Yields the lines, or the part of a long one, around each match."""
        while (match := self.pattern.search(text, at)) and match.start() < stop:
            begin = text.rfind("\n", 0, match.start()) + 1
            at = end = len(text) if (found := text.find("\n", match.end())) < 0 else found
            if end - begin > LONGEST_LINE:
                begin, end = max(begin, match.start() - CONTEXT), min(end, match.end() + CONTEXT)
                # The search goes on early enough to find a match that this place has halved.
                at = max(match.end(), end - len(match[0]) + 1)
            yield begin, end

    def _add(self, place: Place) -> None:
        held = self.merits_of(place.text)
        self.counts[held] += 1
        if self.counts[held] <= MAX_PLACES:
            self.places.setdefault(held, []).append(place)


async def find_places(files: Sequence[Text], query: str, offset: int = 0) -> Found:
    """Looks for the query as a phrase, in any case and spacing, and failing that for its words."""
    words = unicodedata.normalize("NFC", query).strip().strip('"“”').split() or [query]
    search = _for_phrase(words)
    await search.through(files, offset)
    is_exact = bool(search.counts)
    if not is_exact and len(terms := query_terms(query)) > 1:
        # Terms are folded, as in "strasse", so the words are looked for as they are written too.
        search = _for_any([*dict.fromkeys([*terms, *map(str.lower, words)])][:MAX_TERMS])
        await search.through(files, offset)
    return Found(await db.read(search.best), search.counts.total(), is_exact)


def _for_phrase(words: list[str]) -> _Search:
    """Whole words come first, or "row 7" would be lost among "row 70" and the like."""
    # A Mac may store ü as u and its dots.
    written = r"\s+".join(map(re.escape, words))
    phrase = "|".join(dict.fromkeys([written, unicodedata.normalize("NFD", written)]))
    whole = re.compile(rf"(?<!\w)(?:{phrase})(?!\w)", re.IGNORECASE)
    return _Search(
        re.compile(phrase, re.IGNORECASE),
        lambda text: frozenset([phrase] if whole.search(text) else []),
    )


def _for_any(terms: list[str]) -> _Search:
    def held_by(text: str) -> frozenset[str]:
        lower = text.lower()
        return frozenset(term for term in terms if term in lower)

    return _Search(re.compile("|".join(map(re.escape, terms)), re.IGNORECASE), held_by)


def first_line_of(file: Text) -> str:
    """Returns a table's first line, which may name its columns, and nothing for other files."""
    return file.read_text(0, MARGIN).partition("\n")[0] if file.is_table else ""
