"""Works out which passages a text drew on: by its citations, and by what it repeats."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from agents.searching.common_words import CHINESE_STOP_WORDS, COMMON_WORDS, EVERYDAY_WORDS
from agents.searching.denials import without_denials
from agents.searching.keywords import names_in
from agents.searching.numbers import in_digits
from agents.searching.words import is_unspaced, pairs_in, stem, words_in

# A long page has most words somewhere, so it is compared in overlapping parts.
PART_LENGTH = 1500
PART_STEP = 1200
# The share of a sentence's own terms that a passage must hold.
ENOUGH = 0.4
# An answer of no more terms than this has few chances to share one by accident.
SHORT = 12

_SENTENCE_ENDS = re.compile("(?<=[.!?;])\\s|[\n\u3002\uff01\uff0c\uff1b\uff1f]")
_LIST_NUMBER = re.compile(r"^\W{0,8}\d+[.)]\s")
_ADDRESSES = re.compile(r"https?://[!-~]+")
_YES_OR_NO = re.compile(r"\W*(?:(?:yes|no)[,.!*]|(?:yes|no)$|是的|不?可以)", re.IGNORECASE)
_EVERYDAY = set(map(stem, EVERYDAY_WORDS))
_OPEN_BRACKET = re.compile("[\\[\u3010][^\\]\u3011]*$")


class Offered(NamedTuple):
    """A passage that a model was given."""

    # The file's name or the page's address, by which it is cited.
    name: str
    text: str
    # What was searched for. Repeating that, or the question, shows nothing.
    asked: str = ""


class _Part(NamedTuple):
    passage: int
    terms: set[str]


class Attribution:
    def __init__(
        self,
        question: str,
        passages: Sequence[Offered],
        checkpoint: Callable[[], object] = lambda: None,
    ) -> None:
        """`checkpoint` is called between small pieces of work, and may raise to end it."""
        self._passages, self._checkpoint = passages, checkpoint
        self._question = _terms_in(question)
        self._named = _terms_in(names_in(question))
        self._asked = {asked: _terms_in(asked) for asked in {each.asked for each in passages}}
        self._parts: list[_Part] = []
        self._holders: dict[str, set[int]] = defaultdict(set)
        for number, passage in enumerate(passages):
            for start in range(0, max(len(passage.text) - PART_LENGTH, 0) + PART_STEP, PART_STEP):
                checkpoint()
                self._parts.append(_Part(number, set()))
                text = passage.text[start : start + PART_LENGTH]
                self._add(len(self._parts) - 1, _terms_in(text))

    def read_report(self, text: str) -> None:
        """Adds a delegate's words for a passage to it, since they are all that is passed on."""
        for part, terms in self._uses_in(text):
            self._add(part, terms)

    def drawn_on_by(self, text: str) -> set[int]:
        """Returns the passages' numbers."""
        return {self._parts[part].passage for part, _ in self._uses_in(text)}

    def _add(self, part: int, terms: set[str]) -> None:
        self._parts[part].terms.update(terms)
        for term in terms:
            self._holders[term].add(part)

    def _uses_in(self, text: str) -> list[tuple[int, set[str]]]:
        """Returns each part that is used, with the terms in which the text puts it."""
        text = without_denials(text, self._checkpoint)
        names = _pattern_for({each.name for each in self._passages if each.name in text})
        uses: list[tuple[int, set[str]]] = []
        mentions: list[tuple[re.Match[str], set[str]]] = []
        for line in text.splitlines():
            said = names.sub(" ", _LIST_NUMBER.sub("", line))
            if named := _last_of_each(names, line):
                mentions += product(named, [_terms_in(said)])
            for sentence in _SENTENCE_ENDS.split(said):
                self._checkpoint()
                terms = _terms_in(sentence)
                uses += [(part, terms) for part in self._repeated_in(terms)]
        used = {part for part, _ in uses}
        for found, terms in mentions:
            self._checkpoint()
            uses += [(part, terms) for part in self._meant_by(found, terms, used)]
        return uses or self._behind_short(names.sub(" ", text[:PART_LENGTH]))

    def _repeated_in(self, terms: set[str]) -> list[int]:
        """Each term is credited once, so a passage that only agrees with a better one is not."""
        own, parts = terms - self._question, []
        while holders := {part for term in own for part in self._holders.get(term, ())}:
            backing = {
                part: (len(self._evidence(part, own)), len(terms & self._parts[part].terms))
                for part in holders
                if self._backs(part, own, terms)
            }
            if not backing:
                break
            best = _best_of(backing)
            parts.append(best)
            own -= self._parts[best].terms
        return parts

    def _backs(self, part: int, own: set[str], terms: set[str]) -> bool:
        evidence = self._evidence(part, own)
        if not evidence or len(terms & self._parts[part].terms) < 2:
            return False
        unasked = own - self._asked_for(part)
        is_much = len(evidence) >= max(ENOUGH * len(unasked), min(len(unasked), 2))
        return is_much or any(term[0].isdigit() for term in evidence)

    def _behind_short(self, text: str) -> list[tuple[int, set[str]]]:
        """A short answer may take just one word from a passage, or only agree with it."""
        terms, names = _terms_in(text), _terms_in(names_in(text))
        if len(terms) > SHORT:
            return []
        own, fitting = terms - self._question, {}
        for part in range(len(self._parts)):
            self._checkpoint()
            evidence, share = self._evidence(part, own), self._share_of_question(part)
            words = {term for term in evidence - _EVERYDAY if not term.isdigit()}
            if (
                (evidence and len(evidence) >= ENOUGH * len(own))
                or any(len(term) > 2 for term in evidence & names - _EVERYDAY)
                or (words and share >= 0.5)
                or (share > 0.5 and (evidence or _YES_OR_NO.match(text)))
            ):
                fitting[part] = (len(evidence), share)
        return [(_best_of(fitting), terms)] if fitting else []

    def _share_of_question(self, part: int) -> float:
        """Returns the share of the question's terms that the part holds. Names count twice."""
        held = self._question & self._parts[part].terms
        return (len(held) + len(held & self._named)) / (len(self._question) + len(self._named) or 1)

    def _meant_by(self, mention: re.Match[str], terms: set[str], used: set[int]) -> list[int]:
        """A citation is believed. A file that is merely named may be one that did not help."""
        name, own = mention[0], terms - self._question
        named = [n for n, p in enumerate(self._parts) if self._passages[p.passage].name == name]
        best = _best_of({part: (part in used, len(self._evidence(part, own))) for part in named})
        is_bracketed = _OPEN_BRACKET.search(mention.string[: mention.start()][-300:])
        return [best] if is_bracketed or "://" in name or self._evidence(best, own) else []

    def _evidence(self, part: int, terms: set[str]) -> set[str]:
        return (terms & self._parts[part].terms) - self._asked_for(part)

    def _asked_for(self, part: int) -> set[str]:
        return self._asked[self._passages[self._parts[part].passage].asked]


def _best_of(scores: Mapping[int, tuple[float, float]]) -> int:
    """Returns the part with the highest score. The earlier of two equals wins."""
    return max(sorted(scores), key=scores.__getitem__)


def _terms_in(text: str) -> set[str]:
    terms = set()
    for word in words_in(CHINESE_STOP_WORDS.sub(" ", in_digits(_ADDRESSES.sub(" ", text)))):
        if is_unspaced(word):
            terms.update(set(pairs_in(word)) - COMMON_WORDS)
        elif word not in COMMON_WORDS and (len(word) > 2 or not word.isalpha()):
            terms.add(stem(word))
    return terms


def _pattern_for(names: set[str]) -> re.Pattern[str]:
    """Matches a name, unless it is part of a longer name or address."""
    choices = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
    return re.compile(rf"(?<![\w-])(?:{choices or '(?!)'})(?!/?[\w-])", re.ASCII)


def _last_of_each(names: re.Pattern[str], line: str) -> list[re.Match[str]]:
    return list({found[0]: found for found in names.finditer(line)}.values())
