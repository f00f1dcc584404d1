"""Parses, highlights and sanitises. All the package's HTML is made here."""

import functools
from collections.abc import Sequence
from html import escape
from typing import Any

import nh3
import pygments
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, String
from pygments.util import ClassNotFound

# Some lexers are slow on odd input, so a longer block is shown plain.
MAX_HIGHLIGHTED_LENGTH = 50_000

_MAY_SPAN_LINES = frozenset({String, Comment.Multiline})
_FORMATTER = HtmlFormatter(nowrap=True, classprefix="t-")


def render(text: str) -> str:
    return to_html(parse(text))


def parse(text: str) -> list[Token]:
    return _parser.parse(text)


def parse_inline(text: str) -> list[Token]:
    return _parser.parseInline(text)[0].children or []


def to_html(tokens: Sequence[Token]) -> str:
    return _cleaner.clean(_unclean_html(tokens)) if tokens else ""


def rows_to_html(tokens: Sequence[Token]) -> str:
    """Outside a table, the cleaner would drop their tags."""
    opening, closing = "<table><tbody>", "</tbody></table>"
    table = _cleaner.clean(f"{opening}{_unclean_html(tokens)}{closing}")
    return table.removeprefix(opening).removesuffix(closing)


def lines_to_html(code: str, fence: Token) -> tuple[str, bool]:
    """Some whole lines of a code block, and whether they end inside a string or a comment."""
    body, is_cut_off = _highlighted(code, _language(fence))
    return _cleaner.clean(f'<span class="lines">{body}</span>'), is_cut_off


def _unclean_html(tokens: Sequence[Token]) -> str:
    return str(_parser.renderer.render(tokens, _parser.options, {}))


def _code_block(_: RendererHTML, tokens: Sequence[Token], index: int, *rest: Any) -> str:
    language = _language(tokens[index])
    body, _is_cut_off = _highlighted(tokens[index].content, language)
    return (
        f'<div class="code"><div class="code-bar"><span>{escape(language)}</span>'
        '<button type="button" class="copy-code">Copy</button></div>'
        f'<pre tabindex="0"><code>{body}</code></pre></div>\n'
    )


def _language(block: Token) -> str:
    return "".join(block.info.split()[:1])[:30]


def _highlighted(code: str, language: str) -> tuple[str, bool]:
    lexer = _lexer(language.lower()) if 0 < len(code) <= MAX_HIGHLIGHTED_LENGTH else None
    if not lexer:
        return escape(code), False
    lexemes = list(lexer.get_tokens(code))
    is_cut_off = any(_MAY_SPAN_LINES.intersection(kind.split()) for kind, _ in lexemes[-1:])
    return pygments.format(lexemes, _FORMATTER), is_cut_off


@functools.lru_cache(maxsize=256)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False) if language else None
    except ClassNotFound:
        return None


def _image_as_link(_: RendererHTML, tokens: Sequence[Token], index: int, *rest: Any) -> str:
    """An image would load unasked, and its address can carry the conversation to a stranger."""
    address = escape(str(tokens[index].attrs["src"]))
    return f'<a href="{address}">Image: {escape(tokens[index].content) or address}</a>'


def _cell(_: RendererHTML, tokens: Sequence[Token], index: int, *rest: Any) -> str:
    """Alignment as a class, since the content security policy forbids a style attribute."""
    side = str(tokens[index].attrs.get("style", "")).removeprefix("text-align:")
    return f'<{tokens[index].tag} class="align-{side}">' if side else f"<{tokens[index].tag}>"


_parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
_parser.enable(["table", "strikethrough"])
# With HTML turned off these match nothing, but would be tried all the same.
_parser.disable(["html_block", "html_inline"])
_parser.add_render_rule("fence", _code_block)
_parser.add_render_rule("code_block", _code_block)
_parser.add_render_rule("image", _image_as_link)
_parser.add_render_rule("th_open", _cell)
_parser.add_render_rule("td_open", _cell)

# The parser already escapes raw HTML; this is the second lock on the same door.
_cleaner = nh3.Cleaner(
    tags={
        *("p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "ul", "ol", "li"),
        *("a", "em", "strong", "s", "code", "pre", "div", "span", "button"),
        *("table", "thead", "tbody", "tr", "th", "td"),
    },
    attributes={
        "*": {"class"},
        "a": {"href"},
        "ol": {"start"},
        "pre": {"tabindex"},
        "button": {"type"},
    },
    set_tag_attribute_values={"a": {"target": "_blank"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)
