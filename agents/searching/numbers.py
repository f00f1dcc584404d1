"""Writes numbers in one way, so that "twenty-seven" is 27, and £86,000 is 86000."""

import re

_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
    ninety"""
_SMALL, _TENS = _WORDS.split()[:20], _WORDS.split()[20:]
_VALUES = {word: n for n, word in enumerate(_SMALL)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
# "One" by itself is seldom a number.
_IN_WORDS = re.compile(
    rf"\b(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(_SMALL[2:])})\b"
)
# With their separators, 1,250 and 3.5 would be cut into small numbers that match by chance.
_SEPARATORS = re.compile(r"(?<=\d)[.,](?=\d)")


def in_digits(text: str) -> str:
    return _IN_WORDS.sub(_value_of, _SEPARATORS.sub("", text.lower()))


def _value_of(words: re.Match[str]) -> str:
    return str(sum(_VALUES[word] for word in re.split("[- ]", words[0])))
