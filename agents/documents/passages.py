"""Cuts text into passages."""

from collections.abc import Iterator

from agents.documents.readers import read
from agents.documents.terms import query_terms as query_terms
from agents.documents.terms import terms_of as terms_of

PASSAGE_LENGTH = 1000
OVERLAP = 100

_BREAKS = ["\n\n", "\n", "。", ". ", " "]


def passages_in(data: bytes, extension: str) -> list[tuple[str, str]]:
    """Returns each passage of a file, with its search terms."""
    return [(text, " ".join(terms_of(text))) for text in split(read(data, extension))]


def split(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > PASSAGE_LENGTH:
        limit = start + PASSAGE_LENGTH
        cuts = ((text.rfind(mark, start + PASSAGE_LENGTH // 2, limit), mark) for mark in _BREAKS)
        end = next((at + len(mark) for at, mark in cuts if at >= 0), limit)
        if passage := text[start:end].strip():
            yield passage
        # A cut inside a line may part a fact from its subject, so some of it is repeated.
        is_clean = text[end - 1] == "\n"
        start = end if is_clean else max(text.find(" ", end - OVERLAP, end) + 1, end - OVERLAP)
    if passage := text[start:].strip():
        yield passage
