"""A model of what static/js/growing-prose.js does to the page."""

from dataclasses import dataclass, field
from html import escape
from html.parser import HTMLParser


@dataclass
class Element:
    tag: str = ""
    attributes: list = field(default_factory=list)
    children: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(each if isinstance(each, str) else each.text for each in self.children)

    def html(self, *, plain_code):
        if self.tag == "pre" and plain_code:
            # A lexer ends the last line, whether or not the model has.
            return "<pre>{}</pre>".format(escape(self.text.rstrip("\n")))
        inner = "".join(
            escape(each) if isinstance(each, str) else each.html(plain_code=plain_code)
            for each in self.children
        )
        return f"<{self.tag} {self.attributes}>{inner}</{self.tag}>"


class _Builder(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element()]

    def handle_starttag(self, tag, attrs):
        self.open[-1].children.append(element := Element(tag, sorted(attrs)))
        if tag not in ("br", "hr"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def element_of(html):
    builder = _Builder()
    builder.feed(html)
    builder.close()
    [root] = builder.open
    return root


class Prose:
    def __init__(self):
        self.root = Element()
        self.finished_html = ""
        self._finished = self._kept = 0
        self._tip = None

    def show(self, update):
        if "tail" in update:
            self.finished_html += update["blocks"]
            self.root.children[self._finished :] = element_of(update["blocks"]).children
            self._finished, self._tip = len(self.root.children), None
            self.root.children += element_of(update["tail"]).children
        for edit in update.get("edits", []):
            self._apply(edit)

    def _apply(self, edit):
        match edit:
            case "replaceLast", depth, count, html:
                children = self._element_at(depth).children
                for _ in range(count):
                    while isinstance(children.pop(), str):
                        pass
                children += element_of(html).children
                self._tip = None
            case "placeTip", depth:
                self._tip = self._element_at(depth).children
                self._kept = len(self._tip)
            case "appendText", text:
                self._tip.append(text)
            case "replaceDraft", html:
                self._tip[self._kept :] = element_of(html).children
            case ("keepDraft",):
                self._kept = len(self._tip)
            case "replaceDraftWithLines", html:
                self._tip[self._kept :] = element_of(html).children
                self._kept = len(self._tip)
            case _:
                raise AssertionError(edit)

    def _element_at(self, depth):
        element = self.root
        for _ in range(depth):
            element = next(each for each in reversed(element.children) if isinstance(each, Element))
        return element
