"""Reads a deck with anydoc, after spelling out as text what anydoc would pass over."""

from collections.abc import Iterator

from lxml.etree import Element, SubElement

from agents.documents.office.drawings import A, prepare_drawings, spell_out_runs, text_of
from agents.documents.office.marks import TAB
from agents.documents.office.notes import HIDDEN_TEXT, listed
from agents.documents.office.package import RELATIONSHIP, Package
from agents.documents.office.prose import MAX_XML_BYTES, read_prose
from agents.documents.reading import Reading
from agents.wording import Wording

_P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
_FALSE = {"0", "false"}
# With more text boxes than this on a slide, a value may be paired with the wrong label.
MAX_LOOSE_SHAPES = 3


def read_slides(package: Package) -> Reading:
    package.check_size(MAX_XML_BYTES, ".xml")
    parts = package.targets(package.main)
    notes: list[str] = []
    hidden, scattered = [], []
    backgrounds: set[str] = set()
    deck = package.xml(package.main)
    for number, entry in enumerate(deck.iter(f"{_P}sldId"), int(deck.get("firstSlideNum", 1))):
        part = parts[entry.get(f"{RELATIONSHIP}id")]
        if is_hidden := package.xml(part).get("show") in _FALSE:
            hidden.append(number)
        notes += _prepare(package, part)
        shapes = package.xml(part).find(f"{_P}cSld/{_P}spTree")
        if sum(_is_loose(shape) for shape in shapes.iter(f"{_P}sp")) > MAX_LOOSE_SHAPES:
            scattered.append(number)
        shapes.insert(0, _shape(f"[Slide {number}{', hidden' if is_hidden else ''}]"))
        shapes.extend(map(_shape, _background_texts(package, part, backgrounds)))
        shapes.extend(map(_shape, _links_and_comments(package, part)))
    if hidden:
        notes.append(Wording("Its hidden slides were read too: {slides}.", slides=listed(hidden)))
    if scattered:
        note = Wording(
            "Text boxes were read without their places or arrows, so a value may not follow its "
            "label, on these slides: {slides}.",
            slides=listed(scattered),
        )
        notes.append(note)
    return read_prose(package.repacked(), notes, is_deck=True)


def _is_loose(shape: Element) -> bool:
    """Only its place says what a text belongs to, unless it fills a placeholder."""
    return shape.find(f".//{_P}ph") is None and any(t.text for t in shape.iter(f"{A}t"))


def _prepare(package: Package, part: str) -> Iterator[str]:
    slide = package.xml(part)
    for properties in list(slide.iter(f"{_P}cNvPr")):
        if properties.get("hidden", "0") not in _FALSE:
            shape = properties.getparent().getparent()
            shape.getparent().remove(shape)
            if shape.find(f".//{A}t") is not None:
                yield HIDDEN_TEXT
    # anydoc skips a footer or a date, unless it is an ordinary shape.
    for placeholder in list(slide.iter(f"{_P}ph")):
        if placeholder.get("type") in {"ftr", "dt"}:
            placeholder.getparent().remove(placeholder)
    for name in (part, *package.related(part, "notesSlide")):
        spell_out_runs(package.xml(name))
    for text in slide.iter(f"{A}t"):
        text.text = (text.text or "").replace("\t", TAB)
    yield from prepare_drawings(package, part)


def _background_texts(package: Package, part: str, seen: set[str]) -> Iterator[str]:
    """Text on a layout or a master shows on each of its slides, and is given with the first."""
    if package.xml(part).get("showMasterSp") in _FALSE:
        return
    for name in package.related(part, "slideLayout") or package.related(part, "slideMaster"):
        if name not in seen:
            seen.add(name)
            for shape in package.xml(name).iter(f"{_P}sp"):
                if shape.find(f".//{_P}ph") is None and (text := text_of(shape)):
                    yield text
            if "slideLayout" in name:
                yield from _background_texts(package, name, seen)


def _links_and_comments(package: Package, part: str) -> Iterator[str]:
    """anydoc reads the links in text, but not those of whole shapes."""
    addresses = package.targets(part, "hyperlink")
    for link in package.xml(part).findall(f".//{_P}cNvPr/{A}hlinkClick"):
        if address := addresses.get(link.get(f"{RELATIONSHIP}id")):
            yield f"[Link: {address}]"
    for name in package.related(part, "comments"):
        for body in package.xml(name).iter(f"{_P}text", "{*}txBody"):
            if text := text_of(body) or body.text:
                yield f"[Comment: {text}]"


def _shape(text: str) -> Element:
    shape = Element(f"{_P}sp")
    paragraph = SubElement(SubElement(shape, f"{_P}txBody"), f"{A}p")
    SubElement(SubElement(paragraph, f"{A}r"), f"{A}t").text = text
    return shape
