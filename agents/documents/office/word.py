"""Reads a Word file with anydoc, after spelling out as text what anydoc would pass over."""

from collections.abc import Iterator
from copy import deepcopy

from lxml.etree import Element, strip_elements, strip_tags

from agents.documents.office.drawings import prepare_drawings
from agents.documents.office.package import RELATIONSHIP, Package
from agents.documents.office.prose import MAX_XML_BYTES, read_prose
from agents.documents.office.word_numbers import write_numbers
from agents.documents.office.word_runs import spell_out
from agents.documents.office.wordml import W, is_on, new_paragraph, new_text, remove
from agents.documents.reading import Reading
from agents.wording import Wording

_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_MC = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"


def read_word(package: Package) -> Reading:
    package.check_size(MAX_XML_BYTES, ".xml")
    notes = dict.fromkeys(_prepare(package))
    return read_prose(package.repacked(), notes)


def _prepare(package: Package) -> Iterator[str]:
    main = package.main
    _add_headers(package)
    styles = {
        style.get(f"{W}styleId"): style
        for name in package.related(main, "styles")
        for style in package.xml(name).iter(f"{W}style")
    }
    comments: dict[str, Element] = {}
    for name in package.related(main, "comments"):
        yield from spell_out(package.xml(name), styles)
        comments |= {comment.get(f"{W}id"): comment for comment in package.xml(name)}
    for name in (main, *package.related(main, "footnotes", "endnotes")):
        root = package.xml(name)
        _simplify(root)
        yield from _accept_changes(root)
        yield from spell_out(root, styles)
        _drop_hidden_paragraphs(root)
        for numbering in package.related(main, "numbering"):
            yield from write_numbers(root, package.xml(numbering), styles)
        yield from prepare_drawings(package, name)
        _add_comments(root, comments)


def _add_headers(package: Package) -> None:
    """Puts each header that is in use before the body, and each footer after it, once."""
    body, parts = package.xml(package.main).find(f"{W}body"), package.targets(package.main)
    settings = map(package.xml, package.related(package.main, "settings"))
    has_even = any(is_on(root.find(f"{W}evenAndOddHeaders")) for root in settings)
    has_first = any(map(is_on, body.iter(f"{W}titlePg")))
    in_use = {"even": has_even, "first": has_first}
    # A header or footer is known by its text and its number of drawings. An empty one is skipped.
    seen, top = {("", 0)}, 0
    for reference in list(body.iter(f"{W}headerReference", f"{W}footerReference")):
        part = parts[reference.get(f"{RELATIONSHIP}id")]
        if not in_use.get(reference.get(f"{W}type"), True):
            continue
        content = deepcopy(package.xml(part))
        # Sections often have like copies of one header, and a logo or a watermark has no text.
        drawings = content.iter(f"{W}drawing", f"{W}pict")
        look = ("".join(content.itertext()).strip(), len(list(drawings)))
        if look in seen:
            continue
        seen.add(look)
        _adopt_relationships(package, part, content)
        if reference.tag == f"{W}headerReference":
            blocks = [
                new_paragraph("[Page header]"),
                *content,
                new_paragraph("[End of page header]"),
            ]
            body[top:top] = blocks
            top += len(blocks)
        else:
            body.extend(
                [new_paragraph("[Page footer]"), *content, new_paragraph("[End of page footer]")]
            )


def _adopt_relationships(package: Package, part: str, content: Element) -> None:
    """A header numbers its links and pictures by itself, so its ids clash with the body's."""
    for link in map(deepcopy, package.relationships(part)):
        link.set("Id", part + link.get("Id"))
        package.relationships(package.main).append(link)
    for element in content.iter():
        for name, value in element.items():
            if name.startswith(RELATIONSHIP):
                element.set(name, part + value)


def _simplify(root: Element) -> None:
    """Takes away the wrappers and variants that make anydoc drop or garble what is in them."""
    strip_elements(root, f"{W}sdtPr", f"{W}sdtEndPr", f"{W}customXmlPr")
    strip_tags(root, f"{W}sdt", f"{W}sdtContent", f"{W}customXml")
    # A text box is saved twice, and its numbered paragraphs must count once.
    for fallback in list(root.iter(f"{_MC}Fallback")):
        if fallback.getparent().find(f"{_MC}Choice//{W}txbxContent") is not None:
            fallback.getparent().tag = fallback.getprevious().tag = "unwrapped"
            remove(fallback)
    strip_tags(root, "unwrapped")
    for style in root.findall(f".//{_M}fPr/{_M}type"):
        if style.get(f"{_M}val") in {"lin", "skw"}:
            remove(style)


def _accept_changes(root: Element) -> Iterator[str]:
    if next(root.iter(f"{W}ins", f"{W}del", f"{W}moveFrom", f"{W}moveTo"), None) is not None:
        yield Wording("It has tracked changes, and was read as if all of them were accepted.")
    # Going backwards empties a run of deleted paragraphs before anything is moved.
    for deletion in reversed(list(root.iter(f"{W}del", f"{W}moveFrom"))):
        owner = deletion.getparent()
        if owner.tag == f"{W}rPr":
            if owner.getparent().tag == f"{W}pPr":
                _join_to_next(owner.getparent().getparent())
        elif owner.tag == f"{W}trPr":
            remove(owner.getparent())
        elif owner.tag == f"{_M}ctrlPr":  # A whole fraction or the like is deleted.
            remove(owner.getparent().getparent())
        else:
            remove(deletion)
    strip_tags(root, f"{W}ins", f"{W}moveTo")


def _join_to_next(paragraph: Element) -> None:
    """The paragraph's end was deleted, so what is left of it begins the next one."""
    following = next(paragraph.itersiblings(f"{W}p", f"{W}tbl"), None)
    if following is not None and following.tag == f"{W}p":
        start = len(following.findall(f"{W}pPr"))
        following[start:start] = [child for child in paragraph if child.tag != f"{W}pPr"]
        remove(paragraph)


def _drop_hidden_paragraphs(root: Element) -> None:
    """A paragraph that is hidden whole takes no number."""
    for paragraph in list(root.iter(f"{W}p")):
        is_hidden = is_on(paragraph.find(f"{W}pPr/{W}rPr/{W}vanish"))
        if is_hidden and next(paragraph.iter("{*}t", f"{W}drawing", f"{W}pict"), None) is None:
            remove(paragraph)


def _add_comments(root: Element, comments: dict[str, Element]) -> None:
    for reference in list(root.iter(f"{W}commentReference")):
        if (comment := comments.get(reference.get(f"{W}id"))) is not None:
            lines = ("".join(p.itertext(f"{W}t", with_tail=False)) for p in comment.iter(f"{W}p"))
            author = f" by {name}" if (name := comment.get(f"{W}author")) else ""
            reference.addnext(new_text(f" [Comment{author}: {' '.join(lines).strip()}]"))
