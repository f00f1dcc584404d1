"""Rewrites the parts of an HTML tree that html-to-markdown would drop or change in silence."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from lxml import etree
from lxml.html import HtmlElement, builder

from agents.documents.numerals import numeral

# html-to-markdown skips whatever is nested more than 1,024 deep.
MAX_DEPTH = 500
_LOOKS = {
    "sup": re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE),
    "sub": re.compile(r"vertical-align\s*:\s*sub", re.IGNORECASE),
    "s": re.compile(r"text-decoration(-line)?\s*:[^;]*line-through", re.IGNORECASE),
}
_CLASS_SELECTOR = re.compile(r"\s*(?:span)?\.([\w-]+)\s*")
_NUMBER_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_OWN_ROWS = "tr | thead/tr | tbody/tr | tfoot/tr | form/tr"


def tidy(root: HtmlElement) -> None:
    # If a page never opens its body, lxml may leave the beginning of it in the head.
    for title in root.findall("head/title"):
        title.drop_tree()
    for head in root.findall("head"):
        head.tag = "div"
    _flatten_depths(root)
    for field in root.xpath("//input | //select | //textarea"):
        _replace(field, _value_of(field))
    for formula in root.xpath("//math"):
        _spell_out(formula)
    _apply_styles(root)
    _mark_scripts(root)
    for numbered in root.xpath("//ol[@reversed or @type or li/@value]"):
        _number(numbered)
    numbers = count(1)
    for table in root.xpath("//table[.//table]"):
        _unnest(table, numbers)
    # A table with no header is taken for page layout, and becomes a list without its columns.
    for table in root.iter("table"):
        for cell in table.xpath(f"({_OWN_ROWS})[1]/td"):
            cell.tag = "th"


def _replace(element: HtmlElement, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = "span", text


def _flatten_depths(root: HtmlElement) -> None:
    depth = 0
    for event, element in list(etree.iterwalk(root, events=("start", "end"))):
        depth += 1 if event == "start" else -1
        if event == "start" and depth > MAX_DEPTH and element.tag in {"div", "span", "font", "b"}:
            element.tail = f" {element.tail or ''}"
            element.tag = "too-deep"
    etree.strip_tags(root, "too-deep")


def _value_of(field: HtmlElement) -> str:
    kind = field.get("type", "").lower()
    if kind in {"hidden", "password"}:
        return ""
    if kind in {"checkbox", "radio"}:
        return " [☒] " if "checked" in field.attrib else " [☐] "
    if field.tag == "select":
        default = [] if "multiple" in field.attrib else field.xpath(".//option")[:1]
        chosen = field.xpath(".//option[@selected]") or default
        return f" [{', '.join(option.text_content().strip() for option in chosen)}] "
    return f" [{field.get('value', field.text_content())}] "


def _spell_out(formula: HtmlElement) -> None:
    if tex := formula.xpath("string(@alttext | .//annotation[contains(@encoding, 'tex')])"):
        _replace(formula, f" ${tex}$ ")
        return
    # Otherwise 10 to the 6th, times a half, would come out as 10^61/2.
    for part in formula.xpath(".//msup | .//msub | .//msubsup | .//mfrac"):
        part.addprevious(builder.E.mo("("))
        part.addnext(builder.E.mo(")"))


def _apply_styles(root: HtmlElement) -> None:
    """Word processors that save a page raise and strike text with classes, not with tags."""
    styles: dict[str, str] = defaultdict(str)
    for rule in "".join(root.xpath("//style/text()")).split("}"):
        selectors, _, style = rule.partition("{")
        for selector in filter(None, map(_CLASS_SELECTOR.fullmatch, selectors.split(","))):
            styles[selector[1]] += f"{style};"
    for span in root.xpath("//span[@style or @class]"):
        style = "".join(styles[name] for name in span.classes) + span.get("style", "")
        span.tag = next((tag for tag, look in _LOOKS.items() if look.search(style)), "span")


def _mark_scripts(root: HtmlElement) -> None:
    for tag, mark in {"sup": "^", "sub": "~"}.items():
        for script in root.xpath(f"//{tag}[ancestor::code or ancestor::pre]"):
            _replace(script, f"{mark}{script.text_content()}{mark}")


def _number(numbered: HtmlElement) -> None:
    """Gives each item a list of its own, since only the start of a list is heeded."""
    items = numbered.findall("li")
    step, number = (-1, len(items)) if "reversed" in numbered.attrib else (1, 1)
    number = _whole(numbered.get("start", ""), number)
    for item in items:
        number = _whole(item.get("value", ""), number)
        if style := _NUMBER_STYLES.get(numbered.get("type")):
            item.tag, item.text = "div", f"{numeral(number, style)}. {item.text or ''}"
        else:
            numbered.append(builder.DIV(builder.OL(item, start=str(number))))
        number += step
    numbered.tag = "div"


def _whole(text: str, default: int) -> int:
    return int(text) if text.isdecimal() else default


def _unnest(outer: HtmlElement, numbers: Iterator[int]) -> None:
    """Markdown has no table within a table, so the inner one follows the outer, under a label."""
    rows = outer.xpath(_OWN_ROWS)
    if len(rows) < 2 or all(len(row) < 2 for row in rows):  # It only lays out the page.
        for part in [outer, *outer.xpath(f"thead | tbody | tfoot | ({_OWN_ROWS})/*"), *rows]:
            part.tag = "div"
        return
    outer.addnext(lifted := builder.DIV())
    for inner in outer.xpath(".//table[not(ancestor::table[2])]"):
        label = f" [Table {next(numbers)}] "
        marker = builder.SPAN(label)
        marker.tail, inner.tail = inner.tail, None
        inner.getparent().replace(inner, marker)
        lifted.extend([builder.P(label), inner])
