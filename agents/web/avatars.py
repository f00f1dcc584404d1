"""The two letters and the colour by which an agent is told from others at a glance."""

import re
import unicodedata
from functools import lru_cache
from zlib import crc32

from django.utils.html import format_html
from django.utils.safestring import SafeString

from agents.models import Agent

# base.css has a class for each colour.
COLOURS = 8

_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
_MODIFIERS = "[\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
# An emoji may be several code points, which must stay together.
_SIGN = re.compile(f"{_FLAG}|.{_MODIFIERS}(?:\u200d.{_MODIFIERS})*")


def avatar(agent: Agent) -> SafeString:
    """The colour follows the id, so it outlasts a new name. The name must stand beside it."""
    letters = initials(agent.name)
    return format_html(
        '<span class="avatar is-colour-{}{}" aria-hidden="true">{}</span>',
        crc32(str(agent.trial_of_id or agent.pk).encode()) % COLOURS,
        " is-wide" if sum(map(_is_wide, letters)) > 1 else "",
        letters,
    )


@lru_cache(maxsize=1024)
def initials(name: str) -> str:
    """Similar names begin alike, so the second letter is taken from where they tend to part."""
    words = _words(name)
    if not words:
        return name.strip()[:2]
    first, last = words[0], words[-1]
    if last[0].isdecimal() and len(last) > 1:
        return "".join(last[-2:])
    second = last[0] if len(words) > 1 else _second_of(first)
    return "".join(each.upper() if len(each.upper()) == 1 else each for each in (first[0], second))


def _second_of(word: list[str]) -> str:
    if _is_wide(word[0][0]):
        return word[:3][-1] if len(word) > 1 else ""  # As Chinese is shortened: 数据分析 is 数分.
    plain = ((sign, unicodedata.normalize("NFD", sign)[0].lower()) for sign in word[1:])
    return next((sign for sign, base in plain if base not in "aeiou"), "".join(word[1:2]))


def _words(name: str) -> list[list[str]]:
    """A word also ends at a capital, a number or a change of script. Each emoji is a word."""
    words: list[list[str]] = []
    before = ""
    for sign in _SIGN.findall(unicodedata.normalize("NFC", name)):
        kind = _kind(sign[0])
        if kind == "mark":
            if words:
                words[-1][-1] += sign
            continue
        if kind and kind != "emoji" and (kind == before or (before, kind) == ("capital", "small")):
            words[-1].append(sign)
        elif kind:
            words.append([sign])
        before = kind
    return words


def _kind(char: str) -> str:
    category = unicodedata.category(char)
    if category.startswith("L"):
        if _is_wide(char):
            return "wide"
        return "capital" if char.isupper() else "small"
    return {"Nd": "digit", "So": "emoji", "Mn": "mark", "Mc": "mark"}.get(category, "")


def _is_wide(char: str) -> bool:
    return unicodedata.east_asian_width(char) in "WF"
