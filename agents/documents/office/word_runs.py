"""Spells out what a run of Word's text shows beyond its letters: height, symbols, form fields."""

import re
from collections.abc import Iterator

from lxml.etree import Element

from agents.documents.office.marks import TAB, in_unicode, mark_runs, marks_for
from agents.documents.office.notes import HIDDEN_TEXT
from agents.documents.office.wordml import Styles, W, is_on, lineage, new_run, new_text, value_of
from agents.wording import Wording

# Text that is shifted by fewer half-points than this was only nudged into line.
_LEAST_SHIFT = 4
_DRAWN_FIELD = re.compile(r"\s*(EQ|SYMBOL|LISTNUM|AUTONUM\w*|MACROBUTTON)\b", re.IGNORECASE)


def spell_out(root: Element, styles: Styles) -> Iterator[str]:
    """Yields notes on what it could not spell out, or left out."""
    yield from _show_field_codes(root)
    texts = []
    for run in list(root.iter(f"{W}r")):
        paragraph = next(run.iterancestors(f"{W}p"), run)
        look = _look(run, paragraph, styles)
        font = look[f"{W}rFonts"].get(f"{W}ascii") if f"{W}rFonts" in look else None
        for child in list(run):
            if child.tag == f"{W}t":
                text = child
                text.text = in_unicode(text.text or "", font)
            elif seen := _seen(child):
                text = new_text(seen)
                child.addprevious(text)
            else:
                continue
            if not is_on(look.get(f"{W}vanish")):
                texts.append((text, paragraph, _marks(look, text.text)))
                continue
            run.remove(text)
            if text.text.strip():
                yield HIDDEN_TEXT
    mark_runs(texts)


def _show_field_codes(root: Element) -> Iterator[str]:
    """Word saves no result for a few kinds of field, and draws them from their codes."""
    start, code = None, ""
    for part in list(root.iter(f"{W}fldChar", f"{W}instrText")):
        if part.tag == f"{W}instrText":
            code += part.text or ""
            continue
        if start is not None and _DRAWN_FIELD.match(code):
            start.getparent().addprevious(new_run(f"{{{code.strip()}}}"))
            yield Wording("Some fields have no saved result, so their codes are given in braces.")
        start = part if part.get(f"{W}fldCharType") == "begin" else None
        code = ""


def _look(run: Element, paragraph: Element, styles: Styles) -> dict[str, Element]:
    """Returns a run's properties by their tags. Its own outrank those of its styles."""
    layers = [
        run,
        *lineage(run.find(f"{W}rPr/{W}rStyle"), styles),
        *lineage(paragraph.find(f"{W}pPr/{W}pStyle"), styles),
    ]
    return {
        item.tag: item
        for layer in reversed(layers)
        for properties in layer.iterchildren(f"{W}rPr")
        for item in properties
    }


def _marks(look: dict[str, Element], text: str) -> str:
    height = value_of(look.get(f"{W}vertAlign"))
    # Letters are shifted for looks, as a drop capital is. Digits are shifted to make a power.
    if (shift := value_of(look.get(f"{W}position"))) and not any(map(str.isalpha, text)):
        half_points = float(shift.removesuffix("pt")) * (2 if shift.endswith("pt") else 1)
        if abs(half_points) >= _LEAST_SHIFT:
            height = "superscript" if half_points > 0 else "subscript"
    return marks_for(height, is_on(look.get(f"{W}strike")) or is_on(look.get(f"{W}dstrike")))


def _seen(element: Element) -> str:
    """Returns the text that a person sees for a part of a run that anydoc would drop."""
    match element.tag.removeprefix(W):
        case "tab" | "ptab":
            return TAB
        case "noBreakHyphen":
            return "-"
        case "sym":
            return in_unicode(chr(int(element.get(f"{W}char"), 16)), element.get(f"{W}font"))
        case "pict":
            words = (path.get("string") for path in element.iter("{*}textpath"))
            return "".join(f"[Watermark or WordArt: {text}]" for text in words if text)
        case "ruby":
            base, guide = (element.find(f"{W}{name}") for name in ("rubyBase", "rt"))
            return f"{''.join(base.itertext())}({''.join(guide.itertext())})"
        case "fldChar" if (box := element.find(f"{W}ffData/{W}checkBox")) is not None:
            states = [*box.iter(f"{W}checked"), *box.iter(f"{W}default")]
            return "☒" if states and is_on(states[0]) else "☐"
        case "fldChar" if (menu := element.find(f"{W}ffData/{W}ddList")) is not None:
            chosen = value_of(menu.find(f"{W}result")) or value_of(menu.find(f"{W}default"))
            entries = menu.findall(f"{W}listEntry")
            return value_of(entries[int(chosen or 0)]) if entries else ""
    return ""
