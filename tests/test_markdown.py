import json
import re
from itertools import accumulate, cycle, takewhile
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agents.markdown import (
    MAX_HIGHLIGHTED_LENGTH,
    GrowingText,
    TooLongError,
    open_code,
    parsed,
    render,
    render_growing,
)
from tests.support.prose import Prose, element_of


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        '<button hx-post="/logout">x</button>',
        "[x](javascript:alert(1))",
        "[x](data:image/png;base64,AAAA)",
        "![x](https://example.com/track.png)",
        "![x](/logout)",
        '[x](https://example.com "<hx-partial x>")',
        '```"><script>\n<script>\n```',
    ],
)
def test_a_models_text_cannot_act_or_load_anything(text):
    tags = " ".join(re.findall("<[^>]*>", render(text)))

    assert not re.search("script|img|hx-|onerror|data:", tags)


def test_an_image_becomes_a_link():
    assert re.search(
        '<a href="https://example.com/a.png"[^>]*noreferrer[^>]*>Image: cat</a>',
        render("![cat](https://example.com/a.png)"),
    )


def test_code_is_highlighted_and_can_be_copied():
    html = render("```Python\ndef f(): ...\n```")

    assert '<span class="t-k">def</span>' in html
    assert "copy-code" in html


@pytest.mark.parametrize(
    ("language", "code"),
    [("klingon", "a < b"), ("python", "a < b " * MAX_HIGHLIGHTED_LENGTH)],
    ids=["unknown", "long"],
)
def test_unknown_or_huge_code_is_shown_plain(language, code):
    assert "<code>a &lt; b" in render(f"```{language}\n{code}\n```")


def test_a_table_is_aligned_without_a_style_attribute():
    assert '<td class="align-right">1</td>' in render("| a |\n|--:|\n| 1 |")


BLOCKS = [
    "# Title",
    "Title\n===",
    "Some *text*\nand more",
    "1. one\n\n2. two\n\n10. ten",
    "- a\n  - b\n\n  c",
    "> quote\nlazy",
    "```python\nx = 1\n\n\ny = 2\n```",
    "    indented\n\n    code",
    "| a | b |\n|---|---|\n| 1 | 2 |",
    "---",
    "你好\u2028🙂",
]


@given(
    st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=6),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(1, 12),
)
def test_text_that_arrives_in_pieces_renders_as_it_would_whole(blocks, line_end, piece):
    text = "\n\n".join(blocks).replace("\n", line_end)
    shown, tail, start = "", "", 0
    for end in [*range(piece, len(text), piece), len(text)]:
        finished, tail, advance = render_growing(text[start:end])
        shown, start = shown + finished, start + advance

    assert shown + tail == render(text)


def test_finished_blocks_are_not_rendered_again():
    assert render_growing("One\n\nTwo\nthree") == ("<p>One</p>\n", "<p>Two<br>\nthree</p>\n", 5)


def test_a_table_that_turns_out_to_be_none_stays_in_the_paragraph_above():
    assert render_growing("One\na | b\n-|-")[0] == ""


def test_a_code_block_is_finished_by_its_closing_line():
    assert render_growing("```\na\n```\n") == (render("```\na\n```"), "", 10)


INLINE = [
    *'a好。 *_~`[]()!<>&;\\:"|#.1-\t\xa0\u3000\0',
    *["b c", "**", "~~", "``", "](", "amp", "&#97;", "**a**", "`a`", "<a@b.c>", "<script>"],
    *["[a](http://b)", "![a](b)"],
]
LINES = [
    *["a", " ", "\n", "\n\n", "\r", "\r\n", "\n  ", "\n   ", "\n    ", "\n\t", "\n> ", "\n# "],
    *["\n- ", "\n- a", "\n\n- a", "\n* a", "\n  - a", "\n1. a", "\n\n2. a", "\n   1. a", "\n2"],
    *["\n---", "\n===", "\n```", "\n```py\n", "\n  ```\n", "\n   ```py\n", "\n~~~\n", '"""', "`"],
    *["\n|a|b|\n|-|-|", "\na|b\n-|-", "\n|a|1|", "\n-|-", "\n  -|-"],
]


def texts_of(pieces):
    """Each is of only a few kinds of piece, so that those meet in many ways."""
    few = st.lists(st.sampled_from(pieces), min_size=2, max_size=8)
    return few.flatmap(lambda few: st.lists(st.sampled_from([*few, "a"]), min_size=4)).map("".join)


def prefixes(text, steps):
    ends = takewhile(lambda end: end < len(text), accumulate(cycle(steps)))
    return [*(text[:end] for end in ends), text]


@settings(max_examples=400)
@given(
    # A link's definition reaches only as far as the block that it is parsed with.
    st.one_of(map(texts_of, [INLINE, LINES, INLINE + LINES, [f"{b}\n\n" for b in BLOCKS]])).filter(
        lambda text: "]:" not in text
    ),
    st.lists(st.integers(1, 9), min_size=1, max_size=4),
    st.sets(st.integers(0, 30), max_size=2),
)
@example("a **b:**c **d**e* *f!*g![h](i) &amp; \\* `j``k` [l](m) n", [1], set())
@example("- a\n- b\n  1. c\n\n  2. d\n- e\n\n- f\n\n-g", [1], set())
@example("1. a\n\n2. b\n   ```py\n   c\n\n    d\n   ```\n\n3. e\n\n4", [1], set())
@example("- a\n- b|c\n-|-\n- d\n```e`", [1], set())
@example("a\n|b|c|\n|-|-|d\n\n|e|f|\n|-|-:|\n|g|1|\n|2|h|\n1. i", [1], set())
@example('```py\na = """\nb\n\n"""\n  \t\n``\n```c\n```\nd', [2], {9})
def test_a_page_shows_the_whole_rendering_after_every_update(text, steps, resumptions):
    growing, prose = GrowingText(), Prose()
    with patch.multiple(open_code, BATCH_LENGTH=5, MAX_BATCH_LENGTH=20):
        for number, so_far in enumerate(prefixes(text, steps)):
            if number in resumptions:
                growing = GrowingText(growing.start)
            try:
                prose.show(growing.update(so_far, limit=12))
            except TooLongError:
                prose.show(growing.update(so_far))

            whole = render(so_far)
            assert whole.startswith(prose.finished_html)
            assert prose.root.html(plain_code=True) == element_of(whole).html(plain_code=True)


def test_the_definition_of_a_link_is_not_shown():
    growing, prose = GrowingText(), Prose()
    for so_far in prefixes('[a]: http://b\n"Title"', [1]):
        prose.show(growing.update(so_far))

    assert prose.root.text == ""


@pytest.mark.parametrize("new", [" (of course), isn't it? 1 + 1 > 0!", "ing", "你好，世界。"])
def test_ordinary_words_are_sent_as_text(new):
    growing = GrowingText()
    growing.update("- **Well** stream")

    assert growing.update(f"- **Well** stream{new}") == {"edits": [("appendText", new)]}


@pytest.mark.parametrize(
    ("opening", "repeated"),
    [
        ("", "Some **bold**, `code` and [a link](http://b). "),
        ("", "- **An item:** with words\n  - and one in it\n"),
        ("", "1. 一个项目\n\n"),
        ("| a | b |\n|---|---|\n", "| 1 | *two* |\n"),
        ("```python\n", "def f(a):\n    return a < 1\n\n"),
        ("1. Run:\n   ```sh\n", "   echo hello\n"),
        ("```\n", "one enormous line "),
    ],
    ids=["paragraph", "list", "loose list", "table", "code", "code in an item", "line"],
)
def test_an_update_to_a_long_block_parses_and_sends_little(opening, repeated):
    growing = GrowingText()
    with patch.object(parsed, "parse", wraps=parsed.parse) as parse:
        updates = [growing.update(each, 300) for each in prefixes(opening + repeated * 150, [7])]

    assert max(len(call.args[0]) for call in parse.call_args_list) < 100
    assert max(len(json.dumps(update)) for update in updates) < 4000


def test_growing_code_is_highlighted_with_its_strings_whole():
    growing, prose = GrowingText(), Prose()
    text = '```python\nx = """\n' + "if not code\n" * 40 + '"""\n' + "import a\n" * 40
    for so_far in prefixes(text, [7]):
        prose.show(growing.update(so_far))

    keywords = re.findall(r"'t-k\w*'\)]>(\w+)", prose.root.html(plain_code=False))
    assert set(keywords) == {"import"}


def test_much_new_text_is_refused_within_a_limit():
    growing = GrowingText()
    growing.update("```python\n")

    with pytest.raises(TooLongError):
        growing.update("```python\n" + "a" * 100, limit=99)
