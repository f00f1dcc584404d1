"""Reads a Word file with anydoc, after spelling out as text what anydoc would pass over."""

from collections.abc import Iterator
from copy import deepcopy

from lxml.etree import Element, SubElement

from agents.documents.office.drawings import prepare_drawings
from agents.documents.office.package import RELATIONSHIP, Package
from agents.documents.office.prose import MAX_XML_BYTES, read_prose
from agents.documents.office.word_runs import W, is_on, spell_out, text_element
from agents.documents.reading import Reading
from agents.wording import Wording


def read_word(package: Package) -> Reading:
    package.check_size(MAX_XML_BYTES, ".xml")
    return read_prose(package, list(_prepare(package)))


def _prepare(package: Package) -> Iterator[str]:
    main = package.main
    _add_headers(package)
    styles = {
        style.get(f"{W}styleId"): style
        for name in package.related(main, "styles")
        for style in package.xml(name).iter(f"{W}style")
    }
    comments = {}
    for name in package.related(main, "comments"):
        yield from spell_out(package.xml(name), styles)
        comments |= {comment.get(f"{W}id"): comment for comment in package.xml(name)}
    for name in (main, *package.related(main, "footnotes", "endnotes")):
        root = package.xml(name)
        yield from _accept_changes(root)
        yield from spell_out(root, styles)
        yield from prepare_drawings(package, name)
        _add_comments(root, comments)


def _add_headers(package: Package) -> None:
    """Puts each header that is in use before the body, and each footer after it, once."""
    body, parts = package.xml(package.main).find(f"{W}body"), package.targets(package.main)
    settings = map(package.xml, package.related(package.main, "settings"))
    has_even = any(is_on(root.find(f"{W}evenAndOddHeaders")) for root in settings)
    has_first = any(map(is_on, body.iter(f"{W}titlePg")))
    in_use = {"even": has_even, "first": has_first}
    seen, top = {""}, 0
    for reference in list(body.iter(f"{W}headerReference", f"{W}footerReference")):
        part = parts[reference.get(f"{RELATIONSHIP}id")]
        if not in_use.get(reference.get(f"{W}type"), True):
            continue
        content = deepcopy(package.xml(part))
        if (words := "".join(content.itertext()).strip()) in seen:
            continue
        seen.add(words)
        _adopt_relationships(package, part, content)
        if reference.tag == f"{W}headerReference":
            blocks = [_paragraph("[Page header]"), *content, _paragraph("[End of page header]")]
            body[top:top] = blocks
            top += len(blocks)
        else:
            body.extend([_paragraph("[Page footer]"), *content, _paragraph("[End of page footer]")])


def _adopt_relationships(package: Package, part: str, content: Element) -> None:
    """A header numbers its links and pictures by itself, so its ids clash with the body's."""
    for link in map(deepcopy, package.relationships(part)):
        link.set("Id", part + link.get("Id"))
        package.relationships(package.main).append(link)
    for element in content.iter():
        for name, value in element.items():
            if name.startswith(RELATIONSHIP):
                element.set(name, part + value)


def _accept_changes(root: Element) -> Iterator[str]:
    changes = list(root.iter(f"{W}ins", f"{W}del", f"{W}moveFrom", f"{W}moveTo"))
    if changes:
        yield Wording("It has tracked changes, and was read as if all of them were accepted.")
    deletions = [change for change in changes if change.tag in {f"{W}del", f"{W}moveFrom"}]
    # Text goes first, to show which deleted paragraphs are left empty and must lose their numbers.
    for deletion in sorted(deletions, key=len, reverse=True):
        parent = deletion.getparent()
        parent.remove(deletion)
        if parent.tag == f"{W}trPr":
            _remove(parent.getparent())
        elif parent.tag == f"{W}rPr" and parent.getparent().tag == f"{W}pPr":
            paragraph = parent.getparent().getparent()
            if paragraph.find(".//{*}r") is None:
                _remove(paragraph)


def _add_comments(root: Element, comments: dict[str, Element]) -> None:
    for reference in list(root.iter(f"{W}commentReference")):
        if (comment := comments.get(reference.get(f"{W}id"))) is not None:
            lines = ("".join(p.itertext(f"{W}t", with_tail=False)) for p in comment.iter(f"{W}p"))
            author = f" by {name}" if (name := comment.get(f"{W}author")) else ""
            reference.addnext(text_element(f" [Comment{author}: {' '.join(lines).strip()}]"))


def _paragraph(text: str) -> Element:
    paragraph = Element(f"{W}p")
    SubElement(paragraph, f"{W}r").append(text_element(text))
    return paragraph


def _remove(element: Element) -> None:
    element.getparent().remove(element)
