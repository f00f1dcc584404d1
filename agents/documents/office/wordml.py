"""Word's XML: its values, its switches, and the styles that pass properties on."""

from collections.abc import Iterator

from lxml.etree import Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

Styles = dict[str, Element]


def value_of(element: Element | None) -> str:
    return "" if element is None else element.get(f"{W}val", "")


def is_on(switch: Element | None) -> bool:
    return switch is not None and value_of(switch) not in {"0", "false", "off"}


def lineage(choice: Element | None, styles: Styles) -> Iterator[Element]:
    """Yields the style that an element names, and then each one that it is based on."""
    seen = set()
    while (name := value_of(choice)) in styles and name not in seen:
        seen.add(name)
        yield styles[name]
        choice = styles[name].find(f"{W}basedOn")


def new_text(text: str) -> Element:
    element = Element(f"{W}t", {"{http://www.w3.org/XML/1998/namespace}space": "preserve"})
    element.text = text
    return element


def new_run(text: str) -> Element:
    run = Element(f"{W}r")
    run.append(new_text(text))
    return run


def new_paragraph(text: str) -> Element:
    paragraph = Element(f"{W}p")
    paragraph.append(new_run(text))
    return paragraph


def remove(element: Element) -> None:
    element.getparent().remove(element)
