"""Spells out what a run of Word's text shows beyond its letters: height, symbols, form fields."""

from collections.abc import Iterator

from lxml.etree import Element

from agents.documents.office.marks import LOWERED, RAISED, STRUCK, in_unicode, mark_runs
from agents.wording import Wording

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

# Text that is shifted by fewer half-points than this was only nudged into line.
_LEAST_SHIFT = 4


def is_on(switch: Element | None) -> bool:
    return switch is not None and switch.get(f"{W}val") not in {"0", "false", "off"}


def text_element(text: str) -> Element:
    element = Element(f"{W}t", {"{http://www.w3.org/XML/1998/namespace}space": "preserve"})
    element.text = text
    return element


def spell_out(root: Element, styles: dict[str, Element]) -> Iterator[str]:
    """Yields a note if it left out hidden text."""
    texts = []
    has_hidden = False
    for run in list(root.iter(f"{W}r")):
        paragraph = next(run.iterancestors(f"{W}p"), run)
        look = _look(run, paragraph, styles)
        font = look[f"{W}rFonts"].get(f"{W}ascii") if f"{W}rFonts" in look else None
        is_hidden, marks = is_on(look.get(f"{W}vanish")), _marks(look)
        for child in list(run):
            if child.tag == f"{W}t":
                child.text = in_unicode(child.text or "", font)
            elif seen := _seen(child):
                child.addprevious(child := text_element(seen))
            else:
                continue
            if is_hidden:
                has_hidden = has_hidden or bool(child.text.strip())
                run.remove(child)
            else:
                texts.append((child, paragraph, marks))
    mark_runs(texts)
    if has_hidden:
        yield Wording("Its hidden text was left out.")


def _look(run: Element, paragraph: Element, styles: dict[str, Element]) -> dict[str, Element]:
    """Returns a run's properties by their tags. Its own outrank those of its styles."""
    layers = [run]
    for choice in (run.find(f"{W}rPr/{W}rStyle"), paragraph.find(f"{W}pPr/{W}pStyle")):
        while choice is not None:
            style = styles.get(choice.get(f"{W}val"))
            if style is None or style in layers:
                break
            layers.append(style)
            choice = style.find(f"{W}basedOn")
    return {
        item.tag: item
        for layer in reversed(layers)
        for properties in layer.iterchildren(f"{W}rPr")
        for item in properties
    }


def _marks(look: dict[str, Element]) -> str:
    marks = STRUCK if is_on(look.get(f"{W}strike")) or is_on(look.get(f"{W}dstrike")) else ""
    alignment, shift = (_value(look.get(f"{W}{name}")) for name in ("vertAlign", "position"))
    height = float(shift.removesuffix("pt") or 0) * (2 if shift.endswith("pt") else 1)
    if alignment == "superscript" or height >= _LEAST_SHIFT:
        return marks + RAISED
    return marks + LOWERED if alignment == "subscript" or height <= -_LEAST_SHIFT else marks


def _seen(element: Element) -> str:
    """Returns the text that a person sees for a part of a run that anydoc would drop."""
    match element.tag.removeprefix(W):
        case "noBreakHyphen":
            return "-"
        case "ptab":
            return " "
        case "sym":
            return in_unicode(chr(int(element.get(f"{W}char"), 16)), element.get(f"{W}font"))
        case "ruby":
            base, guide = (element.find(f"{W}{name}") for name in ("rubyBase", "rt"))
            return f"{''.join(base.itertext())}({''.join(guide.itertext())})"
        case "fldChar" if (box := element.find(f"{W}ffData/{W}checkBox")) is not None:
            state = [*box.iter(f"{W}checked"), *box.iter(f"{W}default"), None][0]
            return "☒" if is_on(state) else "☐"
        case "fldChar" if (menu := element.find(f"{W}ffData/{W}ddList")) is not None:
            chosen = int(_value(menu.find(f"{W}result")) or _value(menu.find(f"{W}default")) or 0)
            return "".join(map(_value, menu.findall(f"{W}listEntry")[chosen : chosen + 1]))
    return ""


def _value(element: Element | None) -> str:
    return "" if element is None else element.get(f"{W}val", "")
