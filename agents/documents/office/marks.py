"""Spells out, as text, the kinds of formatting that change what the text says."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from lxml.etree import Element

UNKNOWN = "\N{REPLACEMENT CHARACTER}"
# This stands in for a tab, which may part two columns and which anydoc would turn into a space.
TAB = "\N{EM QUAD}"

# These fonts draw other characters in the places of the usual ones.
_SYMBOL = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"  # noqa: RUF001
_SYMBOL += "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"  # noqa: RUF001
_HIGH_SYMBOL = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑"  # noqa: RUF001
_SYMBOL_FONTS = {
    "symbol": {**dict(enumerate(_SYMBOL, 0x20)), **dict(enumerate(_HIGH_SYMBOL, 0xA0)), 0xF2: "∫"},
    "wingdings": dict(zip(b"(*JKLlnoqx\x9f\xa7\xa8", "☎✉☺😐☹●■☐☐☒•▪☐", strict=True))
    | dict(zip(b"\xd8\xdf\xe0\xe1\xe2\xe7\xe8\xfb\xfc\xfd\xfe", "➢←→↑↓←→✗✓☒☑", strict=True)),
    "wingdings 2": dict(zip(b"OPQRST\xa3", "✗✓☒☑☒☒☐", strict=True)),
    "wingdings 3": {},
    "webdings": {},
}


def in_unicode(text: str, font: str | None) -> str:
    """Turns text in a symbol font into the characters that are seen, such as m into μ."""
    if (table := _SYMBOL_FONTS.get((font or "").lower())) is None:
        return text

    def seen(character: str) -> str:
        code = ord(character)
        is_own = code < 0x100 or 0xF000 <= code < 0xF100
        return table.get(code & 0xFF, UNKNOWN) if is_own and not character.isspace() else character

    return "".join(map(seen, text))


def marks_for(height: str | None, is_struck: bool | None) -> str:
    """Returns what goes before such text. The same goes after it, backwards."""
    raised = {"superscript": "^", "subscript": "~"}.get(height or "", "")
    return f"~~{raised}" if is_struck else raised


def marked(text: str, marks: str) -> str:
    return f"{marks}{text}{marks[::-1]}" if text.strip() else text


def mark_runs(runs: Iterable[tuple[Element, Element, str]]) -> None:
    """Takes each text element, its paragraph and its marks. Like neighbours share one pair."""
    for (_, marks), group in groupby((run for run in runs if run[0].text), itemgetter(1, 2)):
        texts = [text for text, _, _ in group]
        if marks and any(text.text.strip() for text in texts):
            texts[0].text = marks + texts[0].text
            texts[-1].text += marks[::-1]
