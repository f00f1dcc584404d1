"""Turns HTML into Markdown, for web pages and for the files that are read by way of HTML."""

import re
from typing import TYPE_CHECKING

from agents.documents.plain import read_plain
from agents.documents.reading import Reading, unreadable
from agents.wording import Wording

if TYPE_CHECKING:
    from lxml.html import HtmlElement

# A page with scripts and less text than this is probably waiting for them to fill it.
SHELL_LENGTH = 200
# Where a browser reads on, lxml stops at the page's closing tag, and refuses control characters.
_STUMBLES = re.compile(r"</html\s*>|[\x00-\x08\x0b\x0c\x0e-\x1f]", re.IGNORECASE)
# A style sheet may make these two numbers, such as dollars and cents, or hide one of them.
_JOINED_DIGITS = re.compile(r"(\d{1,9})(?:</?(?:span|label|small|font|a)\b[^>]*>)+(\d{1,9})")


def read_html(data: bytes, charset: str | None = None, url: str | None = None) -> Reading:
    """Reads a page as a browser shows it. `url` completes the addresses of its links."""
    source = read_plain(data, charset)
    root, notes = _parsed(source.text)
    notes += source.notes
    title = " ".join(root.findtext("head/title", "").split())
    has_scripts = bool(root.xpath("//script[not(contains(@type, 'json'))]"))
    if menus := root.xpath("//nav | //div[@role='navigation']"):
        notes.append(Wording("Its navigation menus were left out."))
    for menu in menus:
        menu.drop_tree()
    if root.xpath("//img | //canvas | //video | //audio | //iframe | //object | //embed"):
        notes.append(Wording("Only the labels of its pictures and embedded items were read."))
    if root.xpath("//math[not(@alttext | .//annotation)]"):
        notes.append(Wording("Its equations were flattened to one line, and may read wrongly."))
    html = _tidied(root)
    if joined := _JOINED_DIGITS.search(html):
        note = Wording(
            "Some digits that its styling may set apart were read as one number, such as "
            "{first} and {second}.",
            first=joined[1],
            second=joined[2],
        )
        notes.append(note)
    text = _converted(html, url)
    if has_scripts and not text:
        raise unreadable(
            "It shows its text only by running scripts. Open it in a browser, and print it to PDF."
        )
    if has_scripts and len(text) < SHELL_LENGTH:
        notes.append(Wording("Its scripts were not run, so what they would show is missing."))
    return Reading(text if title in text[:1000] else f"{title}\n\n{text}".strip(), notes)


def markdown_of(html: str) -> str:
    """Superscripts become ^6^ and subscripts ~2~. A picture leaves its description and no data."""
    return _converted(_tidied(_parsed(html)[0]))


def _parsed(html: str) -> tuple["HtmlElement", list[str]]:
    from lxml.html import HTMLParser, document_fromstring

    parser = HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    root = document_fromstring(f"{_STUMBLES.sub(' ', html)}<p>".encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():
        return root, [Wording("Its markup nests too deeply, so the end of it was not read.")]
    return root, []


def _tidied(root: "HtmlElement") -> str:
    from lxml.html import tostring

    from agents.documents.tidying import tidy

    tidy(root)
    return tostring(root, encoding="unicode")  # type: ignore[no-any-return]


def _converted(html: str, url: str | None = None) -> str:
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

    options = ConversionOptions(
        sup_symbol="^",
        sub_symbol="~",
        br_in_tables=True,
        compact_tables=True,
        extract_metadata=False,
        inline_data_media="alt_text_only",
        hidden_content="reachable",
        base_url=url,
        preprocessing=PreprocessingOptions(enabled=False),
    )
    return (convert(html, options).content or "").strip()
