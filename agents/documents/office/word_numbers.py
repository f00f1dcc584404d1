"""Writes each automatic number into its paragraph.

Word counts through all the lists that share a definition. anydoc counts each by itself, and so
gives other numbers to the clauses after a restart.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from lxml.etree import Element, SubElement

from agents.documents.numerals import numeral
from agents.documents.office.wordml import Styles, W, is_on, lineage, new_run, value_of
from agents.wording import Wording

_EXACT_STYLES = re.compile("decimal(Zero)?|(upper|lower)(Letter|Roman)|none|")


@dataclass
class _List:
    definition: str
    levels: dict[int, Element]
    # The levels that start again when the list first reaches them, and at which number.
    restarts: dict[int, int]

    def setting(self, depth: int, name: str) -> str:
        return value_of(self.levels[depth].find(f".//{W}{name}")) if depth in self.levels else ""

    def start(self, depth: int) -> int:
        return int(self.setting(depth, "start") or 0)


def write_numbers(root: Element, numbering: Element, styles: Styles) -> Iterator[str]:
    """Yields a note if it had to write in digits what Word spells in some other way."""
    lists = _lists(numbering)
    counters: dict[str, dict[int, int]] = defaultdict(dict)
    for paragraph in root.iter(f"{W}p"):
        items, depth = _place(paragraph, lists, styles)
        if not items or depth not in items.levels:
            continue
        counts = counters[items.definition]
        _count(items, depth, counts)
        if (style := items.setting(depth, "numFmt")) == "bullet":
            continue
        if not _EXACT_STYLES.fullmatch(style):
            yield Wording("Some lists are numbered in words or another script, and got digits.")
        _replace_number(paragraph, f"{'  ' * depth}{_label(items, depth, counts)} ")


def _lists(numbering: Element) -> dict[str, _List]:
    definitions = {d.get(f"{W}abstractNumId"): d for d in numbering.iter(f"{W}abstractNum")}
    # A definition may only name a list style, whose levels are in another.
    by_style = {value_of(d.find(f"{W}styleLink")): key for key, d in definitions.items()}
    lists = {}
    for entry in numbering.iter(f"{W}num"):
        if (key := value_of(entry.find(f"{W}abstractNumId"))) not in definitions:
            continue
        if link := value_of(definitions[key].find(f"{W}numStyleLink")):
            key = by_style.get(link, key)
        levels = [*definitions[key].iter(f"{W}lvl"), *entry.iter(f"{W}lvl")]
        lists[entry.get(f"{W}numId")] = _List(
            key,
            {int(level.get(f"{W}ilvl", 0)): level for level in levels},
            {
                int(start.getparent().get(f"{W}ilvl")): int(value_of(start))
                for start in entry.iter(f"{W}startOverride")
            },
        )
    return lists


def _place(paragraph: Element, lists: dict[str, _List], styles: Styles) -> tuple[_List | None, int]:
    """Returns a paragraph's list and its depth there, either of which may come from its style."""
    layers = [paragraph, *lineage(paragraph.find(f"{W}pPr/{W}pStyle"), styles)]

    def inherited(name: str) -> str:
        values = (value_of(layer.find(f"{W}pPr/{W}numPr/{W}{name}")) for layer in layers)
        return next(filter(None, values), "")

    if not (items := lists.get(inherited("numId"))):
        return None, 0
    names = [style.get(f"{W}styleId") for style in layers[1:]]
    linked = (n for name in names for n in items.levels if items.setting(n, "pStyle") == name)
    return items, int(inherited("ilvl") or next(linked, 0))


def _count(items: _List, depth: int, counts: dict[int, int]) -> None:
    for above in range(depth):
        counts.setdefault(above, items.start(above))
    following = counts[depth] + 1 if depth in counts else items.start(depth)
    counts[depth] = items.restarts.pop(depth, following)
    for below in [n for n in counts if n > depth]:
        if depth < int(items.setting(below, "lvlRestart") or below):
            del counts[below]


def _label(items: _List, depth: int, counts: dict[int, int]) -> str:
    is_legal = is_on(items.levels[depth].find(f"{W}isLgl"))

    def written(placeholder: re.Match[str]) -> str:
        level = int(placeholder[1]) - 1
        style = items.setting(level, "numFmt")
        if style == "none" or level not in counts:
            return ""
        return numeral(counts[level], "" if is_legal and style != "decimalZero" else style)

    return re.sub(r"%(\d)", written, items.setting(depth, "lvlText"))


def _replace_number(paragraph: Element, label: str) -> None:
    properties = paragraph.find(f"{W}pPr")
    for old in properties.findall(f"{W}numPr"):
        properties.remove(old)
    # List 0 is no list, whatever the style says.
    SubElement(SubElement(properties, f"{W}numPr"), f"{W}numId", {f"{W}val": "0"})
    properties.addnext(new_run(label))
