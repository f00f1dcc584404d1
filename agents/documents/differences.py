"""Compares two texts line by line. difflib can take quadratic time, so a child process runs it."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from io import BytesIO
from itertools import islice, takewhile
from typing import Literal, NamedTuple

from agents.errors import Problem
from agents.wording import Wording

CONTEXT = 3
MAX_LINES = 1000
MAX_LINE_LENGTH = 2000

Kind = Literal["same", "removed", "added", "gap"]


class Line(NamedTuple):
    kind: Kind
    # These are the line's numbers in the earlier text and in the later one.
    before: int | None = None
    after: int | None = None
    text: str = ""
    # These flags are set only where they may be what differs.
    has_byte_order_mark: bool = False
    ends_in_crlf: bool = False
    lacks_newline: bool = False


@dataclass(frozen=True)
class Differences:
    lines: list[Line]
    notes: list[str]


def differences(before: bytes, after: bytes) -> Differences:
    """Raises a Problem if either is not text."""
    if b"\0" in before or b"\0" in after:
        raise Problem("not_text", "It is not plain text, so its lines cannot be compared.")
    old, new = BytesIO(before).readlines(), BytesIO(after).readlines()
    endings = {line.endswith(b"\r\n") for line in old + new if line.endswith(b"\n")}
    rows = list(islice(_rows(old, new), MAX_LINES + 1))
    lines = [_line(*row, shows_crlf=len(endings) > 1) for row in rows[:MAX_LINES]]
    notes: list[str] = []
    if rows[MAX_LINES:]:
        notes.append(Wording("Only the first {limit:,} lines are shown.", limit=MAX_LINES))
    if any(len(line.text) > MAX_LINE_LENGTH for line in lines):
        notes.append(Wording("Lines are cut after {limit:,} characters.", limit=MAX_LINE_LENGTH))
    if any(_decoded(data).encode() != data for *_, data in rows):
        notes.append(Wording("Bytes that are not UTF-8 are shown by their codes."))
    return Differences(lines, notes)


def _rows(
    old: list[bytes], new: list[bytes]
) -> Iterator[tuple[Kind, int | None, int | None, bytes]]:
    # Leaving out what both begin and end with makes one edit of a long file quick.
    head = _common_prefix_length(old, new)
    tail = _common_prefix_length(old[head:][::-1], new[head:][::-1])
    start, spare = max(head - CONTEXT, 0), max(tail - CONTEXT, 0)
    old, new = old[start : len(old) - spare], new[start : len(new) - spare]
    first = start + 1
    for number, group in enumerate(SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT)):
        if number:
            yield "gap", None, None, b"\n"
        for tag, old_from, old_to, new_from, new_to in group:
            olds, news = range(old_from, old_to), range(new_from, new_to)
            if tag == "equal":
                pairs = zip(olds, news, strict=True)
                yield from (("same", first + i, first + j, old[i]) for i, j in pairs)
            else:
                yield from (("removed", first + i, None, old[i]) for i in olds)
                yield from (("added", None, first + j, new[j]) for j in news)


def _common_prefix_length(old: list[bytes], new: list[bytes]) -> int:
    return sum(takewhile(bool, map(bytes.__eq__, old, new)))


def _line(kind: Kind, before: int | None, after: int | None, data: bytes, shows_crlf: bool) -> Line:
    whole, is_crlf = _decoded(data), data.endswith(b"\r\n")
    text = whole.removeprefix("\ufeff").removesuffix("\r\n" if is_crlf else "\n")
    text = text.replace("\r", "\N{SYMBOL FOR CARRIAGE RETURN}")
    return Line(
        kind,
        before,
        after,
        f"{text[:MAX_LINE_LENGTH]}…" if text[MAX_LINE_LENGTH:] else text,
        has_byte_order_mark=kind != "same" and whole.startswith("\ufeff"),
        ends_in_crlf=kind != "same" and is_crlf and shows_crlf,
        lacks_newline=kind != "same" and not data.endswith(b"\n"),
    )


def _decoded(data: bytes) -> str:
    return data.decode(errors="backslashreplace")
