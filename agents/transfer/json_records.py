"""Walks a JSON file of any size, and hands its records to `json` one at a time.

ijson, json-stream and msgspec each give up on the whole file at some fault in one chat, such as a
lone surrogate, a NaN or a stray byte. This only finds where a value ends, so whatever is wrong
inside one, its size included, is that value's alone.
"""

import codecs
import json
import re
from collections.abc import Iterator
from io import BufferedRandom, BufferedReader
from typing import Any

from agents.errors import Refusal
from agents.transfer import limits
from agents.transfer.limits import BadFile, at_most

CHUNK_BYTES = 2**20

_STRING_BODY = rb'(?:[^"\\]++|\\.)*+'
_UNTIL_QUOTE = re.compile(_STRING_BODY, re.DOTALL)
_UNTIL_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"%b")*+' % _STRING_BODY, re.DOTALL)
_STRING = re.compile(b'"%b"' % _STRING_BODY, re.DOTALL)
_SCALAR = re.compile(rb"[^,:\]}\s]*")
_SPACE = re.compile(rb"\s*")
_SEPARATORS = (b",", b"[", b"{")


class Broken(Exception):
    """Nothing after this place in the file can be read."""

    def __init__(self, position: int, *, is_cut_short: bool) -> None:
        self.position, self.is_cut_short = position, is_cut_short


class RecordTally:
    """What has been read so far of one record, whose fields may be read one by one."""

    bytes = values = 0


Tally = RecordTally  # The name that it was released under.


class Records:
    def __init__(self, file: BufferedReader | BufferedRandom) -> None:
        encoding = json.detect_encoding(file.peek(4)[:4])
        if encoding == "utf-8-sig":
            file.read(len(codecs.BOM_UTF8))
        is_wide = not encoding.startswith("utf-8")
        self._file = codecs.EncodedFile(file, "utf-8", encoding, "replace") if is_wide else file
        self._buffer, self._at, self._before = b"", 0, 0

    @property
    def position(self) -> int:
        return self._before + self._at

    def peek(self) -> bytes:
        """Returns the first character of what comes next, or nothing at the end of the file."""
        while self._pass(_SPACE) == b"" and self._read_on():
            pass
        return self._buffer[self._at : self._at + 1]

    def items(self) -> Iterator[None]:
        """Stops before each item of an array, which the caller must then read."""
        return self._members(b"[", b"]")

    def keys(self) -> Iterator[str]:
        """Stops before each value of an object, which the caller must then read."""
        for _ in self._members(b"{", b"}"):
            if self.peek() != b'"':
                raise self.broken()
            try:
                key = self.value()
            except Refusal:
                raise self.broken() from None
            self._expect(b":")
            yield key

    def value(self, tally: RecordTally | None = None) -> Any:
        """Reads the next value. After a Refusal it has been passed, and reading can go on."""
        tally, data = tally or RecordTally(), bytearray()
        for piece in self._pieces():
            tally.bytes += len(piece)
            if tally.bytes <= limits.MAX_RECORD_BYTES:
                data += piece
        at_most(limits.MAX_RECORD_BYTES, tally.bytes, "bytes in one record")
        tally.values += _values_in(data, limits.MAX_VALUES - tally.values)
        at_most(limits.MAX_VALUES, tally.values, "values in one record")
        return _parse(data)

    def broken(self) -> Broken:
        return Broken(self.position, is_cut_short=not self.peek())

    def _members(self, opening: bytes, closing: bytes) -> Iterator[None]:
        self._expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() == b",":
                self._at += 1
                yield
        self._expect(closing)

    def _expect(self, mark: bytes) -> None:
        if self.peek() != mark:
            raise self.broken()
        self._at += 1

    def _pieces(self) -> Iterator[bytes]:
        """Yields the bytes of the next value, a buffer at a time."""
        if (mark := self.peek()) in b",:]}":
            raise self.broken()
        is_scalar, in_string, depth, start = mark not in b'"[{', False, 0, self._at
        if is_scalar:
            mark = self._pass(_SCALAR)
        while True:
            if mark in {b"", b"\\"}:  # The buffer has ended, perhaps inside an escape.
                yield self._buffer[start : self._at]
                if not self._read_on():
                    raise Broken(self.position, is_cut_short=True)
                start = 0
            elif is_scalar:
                break
            else:
                self._at += 1
                in_string ^= mark == b'"'
                depth += (mark in b"[{") - (mark in b"]}")
                if not (depth or in_string):
                    break
            if is_scalar:
                mark = self._pass(_SCALAR)
            else:
                mark = self._pass(_UNTIL_QUOTE if in_string else _UNTIL_BRACKET)
        yield self._buffer[start : self._at]

    def _pass(self, pattern: re.Pattern[bytes]) -> bytes:
        """Moves past what the pattern matches, and returns the character after it."""
        match = pattern.match(self._buffer, self._at)
        assert match
        self._at = match.end()
        return self._buffer[self._at : self._at + 1]

    def _read_on(self) -> bool:
        more = self._file.read(CHUNK_BYTES)
        self._before += self._at
        self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)


def _values_in(data: bytearray, room: int) -> int:
    """Counts commas and brackets. Those inside text are discounted only if they would not fit."""
    count = 1 + sum(map(data.count, _SEPARATORS))
    if count > room:
        spans = (string.span() for string in _STRING.finditer(data))
        count -= sum(data.count(mark, *span) for span in spans for mark in _SEPARATORS)
    return count


def _parse(data: bytearray) -> Any:
    try:
        return json.loads(data.decode(errors="surrogatepass"))
    except RecursionError:
        raise BadFile("It is nested too deeply.") from None
    except UnicodeDecodeError:
        raise BadFile("Its text is not UTF-8. Export it again, or save it as UTF-8.") from None
    except ValueError as error:
        raise BadFile(
            "It is not valid JSON: {error}.", error=getattr(error, "msg", error)
        ) from None
