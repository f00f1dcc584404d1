from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from agents.markdown import render
from agents.web.stream import STREAMS_PER_SESSION

pytestmark = pytest.mark.browser

SHOWS = """html => {
    const whole = document.createElement("div");
    whole.innerHTML = html;
    const shown = [...document.querySelectorAll(".prose")].at(-1).cloneNode(true);
    for (const code of [whole, shown].flatMap((each) => [...each.querySelectorAll("pre code")])) {
        code.textContent = code.textContent.trimEnd();
    }
    return shown.innerHTML === whole.innerHTML;
}"""
LINES = "".join(f"value_{number} = {number} < 2\n" for number in range(15))
PIECES = [
    *[" a <b>", " **ti", "me", "** 你好", " `x", "`.", "\n\n1. One", " more", "\n\n2", ". Two"],
    *[" *and*", " on", "\n\n3", ". Three", "\n\n| a | b |\n|-|-|\n| 1", " | 2 |\n| 3", " | 4 |"],
    *["\n\n```python\nimport", " os\n", LINES, "x = ", "1\n", LINES, "y", "\n```\n", "\nEnd", "."],
]


def write(tab, call, text, pieces):
    """Each piece is an update of its own, and leaves the page with the whole rendering."""
    for piece in pieces:
        call.say(piece)
        text += piece
        tab.page.wait_for_function(SHOWS, arg=render(text))


def test_paragraphs_lists_tables_and_code_grow_into_the_whole_rendering(tab, provider):
    write(tab, tab.answering(provider), "Once upon", PIECES)


def test_a_selection_outlasts_the_words_that_follow_it(tab, provider):
    call = tab.answering(provider)
    write(tab, call, "Once upon", [" a", " long"])
    tab.answer.locator("p").evaluate(
        "p => getSelection().setBaseAndExtent(p.firstChild, 0, p.firstChild, 4)"
    )

    write(tab, call, "Once upon a long", [" lost", " *time*"])

    assert tab.page.evaluate("getSelection().toString()") == "Once"


def test_growing_code_is_highlighted_can_be_copied_and_keeps_its_size(tab, provider):
    tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    call = tab.answering(provider)
    write(tab, call, "Once upon", ["\n```python\na = 1\n", LINES, LINES, "b = 2"])
    expect(tab.answer.locator(".lines .t-mi").first).to_have_text("1")

    tab.answer.get_by_role("button", name="Copy").click()
    expect(tab.answer.get_by_role("button")).to_have_text("Copied")
    assert tab.page.evaluate("navigator.clipboard.readText()") == f"a = 1\n{LINES * 2}b = 2"

    height = tab.answer.bounding_box()["height"]
    call.say("\n```\n")
    expect(tab.answer.locator(".lines")).to_have_count(0)
    assert tab.answer.bounding_box()["height"] == pytest.approx(height, abs=0.5)


def test_a_wide_line_of_growing_code_can_be_scrolled_to(tab, provider):
    call = tab.answering(provider)
    write(tab, call, "Once upon", ["\n```python\n", f"{'wide + ' * 60}1\n"])

    tab.answer.locator("pre").evaluate("pre => pre.scrollLeft = pre.scrollWidth")

    expect(tab.answer.locator(".lines .t-mi")).to_be_in_viewport()


def test_a_tab_that_polls_resumes_with_nothing_lost_or_doubled(tab, alice, provider):
    call = tab.answering(provider)
    write(tab, call, "Once upon", [" a"])
    path = tab.page.locator("[data-stream-url]").get_attribute("data-stream-url")
    session = next(each for each in tab.page.context.cookies() if each["name"] == "sessionid")
    alice.site.cookies.clear()
    alice.site.cookies["sessionid"] = session["value"]
    with ExitStack() as stack:
        # With the first tab's own, these are all the streams that its session may keep open.
        others = [
            stack.enter_context(alice.site.events_at(path)) for _ in range(STREAMS_PER_SESSION - 1)
        ]
        for other in others:
            next(other)
        fifth = tab.another()
        pieces = [
            " time\n\n- One",
            "\n- Two",
            " more\n\n```python\na",
            f"\n{LINES}b",
            "\n```\nEnd",
        ]

        call.think("Hm")
        write(fifth, call, "Once upon a", pieces)

        with fifth.page.expect_request(lambda request: path in request.url):
            call.think("m")
        expect(fifth.page.locator(".reasoning p")).to_have_text("Hmm")
