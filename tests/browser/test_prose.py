"""How an answer's Markdown is shown. Each test tries many sources on one page."""

import random
import re

import pytest
from playwright.sync_api import expect

from agents.models import Conversation

pytestmark = pytest.mark.browser

SHOW = """async (sources) => {
    const { setProse } = await import("/static/js/prose.js");
    const { highlighter, typesetter } = await import("/static/js/prose/libraries.js");
    const frame = () => new Promise(requestAnimationFrame);
    while (!highlighter.need() || !typesetter.need()) await frame();
    document.querySelector(".welcome").hidden = true;
    window.cases = sources.map((source) => {
        const element = Object.assign(document.createElement("div"), { className: "prose case" });
        element.dataset.markdown = "";
        document.querySelector("#scroller").append(element);
        setProse(element, source);
        return element;
    });
    while (!cases.every((element) => element.firstChild)) await frame();
}"""
FIND = """(selectors) => cases.map((element, index) =>
    [...element.querySelectorAll(selectors[index])].map((found) =>
        found.closest(".formula")?.dataset.source ?? found.getAttribute("href") ?? found.textContent
    ))"""
MATHS = "Area: \\(\\pi r^2\\)\n\n$$a*b + c*d$$\n\n\\[\nx + y\n=\nz\n\\]\n\n$$\ny = a\n- b\n$$\n"
TABLE = "| a | b |\n|---|--:|\n"


def show(tab, *sources):
    tab.page.evaluate(SHOW, list(sources))
    return tab.page.locator(".case")


def check(tab, cases):
    """A case is a source, a selector, and the formula, address or text of each match."""
    show(tab, *(source for source, _, _ in cases))
    found = tab.page.evaluate(FIND, [selector for _, selector, _ in cases])
    assert [(case, got) for case, got in zip(cases, found, strict=True) if got != case[2]] == []


def test_maths_is_typeset_with_every_sign(tab):
    formulas = show(tab, MATHS).locator("math")

    assert formulas.all_text_contents() == ["πr2", "a∗b+c∗d", "x+y=z", "y=a−b"]


def test_each_way_to_write_a_formula_is_found(tab):
    formulas = [
        *["$x$", "$a_1 * b_2$", "$2x$", "$5$", "$2 + 2 = 4$", "$ x^2 $", r"$\$5$", r"\(a\)"],
        *["$$a$$", r"\[a = b\]", "$$a\n=\nb$$", "$$\na\n- b\n$$", r"$\vec{v} \pmb{x} \cancel{y}$"],
        "\\[\n\\begin{aligned}\na &= b \\\\[2pt]\n+ c &= d\n\\end{aligned}\n\\]",
    ]
    places = ["{}", "So {} holds.", "所以{}成立", "- One\n- {} too", "**{}**, for $5"]
    cases = [(place.format(each), "math", [each]) for each in formulas for place in places]
    check(
        tab,
        [
            *cases,
            ("the $n$th, for $5", "math", ["$n$"]),
            ("> $$\n> a\n> - b\n> $$", "math", ["$$\na\n- b\n$$"]),
            ("1. So:\n   $$\n   a\n   =\n   $$\n2. Next", "li:last-child", ["Next"]),
            ("$$\n\na\n\n$$", "math", ["$$\n\na\n\n$$"]),
            ("$$a$$ and\n\n# Title", "math, h1", ["$$a$$", "Title"]),
            (TABLE + "| $x$ | $|y|$ |", "math", ["$x$", "$|y|$"]),
        ],
    )


def test_prices_variables_and_bad_tex_stay_as_written(tab):
    sources = [
        *["$5 and $10", "$5-$10", "US$5", "US$5 or CA$7", "$5, $6 and $7.", "5$ or 10$", "$5/$10"],
        *["$ 5 and $ 10", "$5 (US$)", "价格$5，优惠价$", "$HOME/$USER", "${a}:${b}", "$$ or $$$"],
        *[
            "Cheap ($), dear ($$), dearest ($$$)",
            "From $$ to $$",
            r"$\frac{a*b*c$",
            r"$\nosuch{x}$",
        ],
        *[r"$\def\a{\a\a}\a$", r"$\sideset{_a}{_b}\sum$", r"$\href{http://a.b}{c}$"],
        *[r"$\includegraphics{/a.png}$", "$$\ny = a*b*c\n- d\n=", "\\[\nx\n=\n"],
    ]

    assert show(tab, *sources).all_text_contents() == [each.strip() for each in sources]


def test_the_dialect(tab):
    check(
        tab,
        [
            ("**注意：**周五关门。钥匙在**“前台”**那里。", "strong", ["注意：", "“前台”"]),
            (TABLE + "| Mon | sweep<br>mop<BR /> |", "td br", ["", ""]),
            (TABLE + "| 1 | 2 | 3 |", "td.align-right", ["2 | 3"]),
            ("- [x] sweep\n- [ ] mop", "li:has(:checked:disabled)", ["sweep"]),
            ("- [x] sweep\n- [ ] mop", "li:has(input:not(:checked))", ["mop"]),
            ("It shuts at six.[^1]\n\n[^1]: Handbook", ".footnote p", ["Handbook"]),
            ("1. a\n1. b\n7. c", "li[value]", ["a", "c"]),
            ("`$a$ <br>` and \\[1\\]", "p", ["$a$ <br> and [1]"]),
            ("$50% + x$", "mi", ["$50% + x$"] * 2),
            ("See https://a.example/b_c_d.", "a", ["https://a.example/b_c_d"]),
            ("见https://a.example/b。然后", "a", ["https://a.example/b"]),
            ("见 https://a.example，然后", "a", ["https://a.example"]),
            ("www.a.example/b, main.py", "a", ["https://www.a.example/b"]),
            ("me@example.com", "a", ["mailto:me@example.com"]),
            ("[a][1]\n\n[1]: https://a.example", "a", ["https://a.example"] * 2),
            ("[](https://a.example)", "p", ["https://a.example"]),
            ("f[0](a.b), [x](y), [z](a.com/b.html)", "p", ["f[0](a.b), [x](y), [z](a.com/b.html)"]),
            ("![cat](https://a.example/c.png)", "p", ["Image: cat"]),
            ("```Python\n\ndef f(): ...\n```", ".hljs-keyword", ["def"]),
            ("```html\n\n <b>&amp;\n```", "code", ["\n <b>&amp;\n"]),
            ("```klingon\na < b\n```", "code", ["a < b\n"]),
        ],
    )


def test_an_answer_can_neither_act_nor_load_anything(tab):
    literal = [
        *[
            "<script>alert(1)</script>",
            "<img src=x onerror=alert(1)>",
            "<br onclick=x>",
            "<!-- a -->",
        ],
        *['<button hx-post="/logout">x</button>', "[x](javascript:alert(1))", "![x](/logout)"],
        *["[x](data:image/png;base64,AAAA)", "[x](/logout)", "<ftp://a.example>", "[x](//a.b)"],
    ]
    others = ["![x](https://a.example/t.png)", "[x]()", '```"><img>\n<img>', r"$$a \label{turns}$$"]

    cases = show(tab, *literal, *others)

    assert cases.all_text_contents()[: len(literal)] == literal
    expect(cases.locator("img, script, [id], [hx-post], [onclick]")).to_have_count(0)
    expect(cases.locator("[href]")).to_have_attribute("rel", "noopener noreferrer nofollow")


def test_a_footnote_leads_to_its_own_answers_note(tab):
    cases = show(tab, "One[^1]\n\n[^1]: First", "Two[^1]\n\n[^1]: Second")

    cases.last.get_by_role("link").click()

    expect(tab.page.locator(":target p")).to_have_text("Second")


MARKS = [
    *["\n", "\n", "\n\n", "\r\n", " ", "    ", "\t", "- ", "1. ", "> ", "# ", "- [x] ", "---", "="],
    *["*", "**", "_", "~~", "`", "```", "~~~", "|", "|", "\n|-|\n", "\n|-|-|\n", "<br>", "<", ">"],
    *[
        "$",
        "$$",
        "\\[",
        "\\]",
        "\\(",
        "\\)",
        "%",
        "^",
        "{",
        "}",
        "[",
        "]",
        "![",
        "(",
        ")",
        ": ",
        "&",
    ],
    *["[^1]", "\n[^1]: ", "\n[^2]: ", "\n[a]: http://a.b/", "[a]", "<!--", "- " * 40, "> " * 70],
]


def test_no_input_hides_text(tab):
    choose = random.Random(1).choices
    sources = [
        "".join(f"{''.join(choose(MARKS, k=word % 4 + 1))}{9000 + word}好" for word in range(25))
        for _ in range(300)
    ]
    sources += [mark * 500 + "9000好\n\n9001好" for mark in ["- ", "> ", "[^1]: ", "[", "![", "*"]]
    sources += ["".join(f"{'  ' * depth}- {9000 + depth}好\n" for depth in range(120))]

    shown = show(tab, *sources).all_text_contents()

    for source, text in zip(sources, shown, strict=True):
        assert [word for word in re.findall(r"9\d{3}(?=好)", source) if word not in text] == [], (
            source
        )


def test_deep_lists_and_quotes_leave_room_for_their_text_on_a_phone(tab):
    tab.page.set_viewport_size({"width": 375, "height": 740})

    cases = show(tab, "- " * 10 + "Deep", "1. " * 29 + "Deep", "> " * 24 + "Deep")

    for text in cases.locator("p").all():
        box = text.bounding_box()
        assert box["width"] > 120
        assert box["x"] + box["width"] <= 375


def test_a_wide_formula_fades_at_its_edge_and_scrolls_without_its_sentence(tab, provider):
    tab.page.emulate_media(reduced_motion="no-preference")  # The fade is an animation.
    call = tab.answering(provider).say(f" $$a$$ and $${'a + ' * 60}z$$ follow")
    expect(tab.answer.locator("math")).to_have_count(2)
    narrow, wide = tab.answer.locator(".formula").all()
    expect(wide).not_to_have_css("mask-image", "none")
    expect(narrow).to_have_css("mask-image", "none")

    wide.locator("mi").last.scroll_into_view_if_needed()
    expect(wide).to_have_css("mask-image", "none")
    call.finish()
    expect(tab.page.locator(".answer-actions")).to_contain_text("Regenerate")

    expect(wide.locator("mi").last).to_be_in_viewport()
    assert tab.answer.locator("p").evaluate("p => p.scrollWidth === p.clientWidth")


def test_past_its_limits_an_answer_is_plain_and_whole(tab):
    sparse_table = "|a" * 200 + "\n" + "|-" * 200 + "\n" + "b\n" * 200 + "\n"
    check(
        tab,
        [
            (("a" * 999 + "\n\n") * 200 + "*end*", ".plain", ["a" * 999 + "\n\n*end*"]),
            ("*a* " * 5001, "em", []),
            ("*" * 9000 + "a" + "*" * 9000, "p", ["a"]),
            (sparse_table * 2 + "*end*", "table:not(:first-child), em", []),
            ("- a\n" * 10_001 + "- *end*", ".plain", ["- a\n- a\n- *end*"]),
            ("```js\n" + "let a\n" * 4000, "code", ["let a\n" * 4000]),
            ("```js\nlet " + "a" * 1000, ".hljs-keyword", []),
            ("$" + "a+" * 2000 + "a$", "math", []),
        ],
    )


def test_a_huge_answer_pauses_for_other_work_and_can_be_stopped(tab, provider):
    call = tab.answering(provider)
    table = TABLE + "| *a* | `b` |\n" * 2000
    is_unfinished_at_the_next_task = """async (source) => {
        const element = document.body.appendChild(document.createElement("div"));
        (await import("/static/js/prose.js")).setProse(element, source);
        await new Promise((resolve) => setTimeout(resolve));
        element.remove();
        return !element.firstChild;
    }"""
    assert tab.page.evaluate(is_unfinished_at_the_next_task, table)
    call.say(f"\n\n{table}")
    expect(tab.answer.locator("td").first).to_have_text("a")

    tab.button.click()

    tab.expect_interrupted()
    expect(tab.answer.locator("tr")).to_have_count(2001)


def test_libraries_load_only_for_an_answer_that_needs_them(tab, provider):
    fetched = "performance.getEntriesByType('resource').map((each) => each.name).join()"
    call = tab.answering(provider, "It is $5 or $10")
    assert not re.search("temml|stix|highlight|purify", tab.page.evaluate(fetched))

    call.say(" or $x^2$")

    expect(tab.answer.locator("msup")).to_be_visible()
    assert not re.search("highlight|purify", tab.page.evaluate(fetched))


def test_an_answer_is_the_same_after_a_reload_and_is_copied_as_its_source(tab, provider):
    tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    clipboard = "navigator.clipboard.readText()"
    source = f"Once upon <b> &amp;\n\n{MATHS}"
    tab.answering(provider).say(source.removeprefix("Once upon")).finish()
    expect(tab.answer.locator("math")).to_have_count(4)
    expect(tab.page.locator(".answer-actions")).to_contain_text("Copy")
    live = tab.answer.inner_html()

    tab.page.reload()

    expect(tab.answer.locator("math")).to_have_count(4)
    assert tab.answer.inner_html() == live
    tab.page.get_by_role("button", name="Copy").click()
    assert tab.page.evaluate(clipboard) == source
    tab.answer.locator("mi").first.select_text()
    tab.page.keyboard.press("Control+c")
    assert tab.page.evaluate(clipboard) == r"\(\pi r^2\)"
    tab.answer.select_text()
    tab.page.keyboard.press("Control+c")
    assert tab.page.evaluate(clipboard) == f"Once upon <b> &\n\n{MATHS.strip()}"


def test_a_chat_is_first_seen_with_its_answer_rendered_and_typeset(tab, provider):
    tab.answering(provider).say(" **a** $x^2$").finish()
    expect(tab.page.locator(".answer-actions")).to_contain_text("Copy")
    # The timer that gives up on the typesetter must not fire on a slow machine.
    tab.page.add_init_script("""
        const later = setTimeout;
        window.setTimeout = (call, delay, ...rest) => delay === 1000 || later(call, delay, ...rest);
        requestAnimationFrame(function look() {
            const answer = document.querySelector(".prose");
            if (!answer?.checkVisibility({ opacityProperty: true })) requestAnimationFrame(look);
            else window.firstSeen = answer.textContent;
        });
    """)

    tab.page.reload()

    assert tab.page.wait_for_function("() => window.firstSeen").json_value() == "Once upon a x2"


def test_an_answer_is_readable_when_a_library_cannot_be_fetched(tab, provider):
    tab.page.route(re.compile("temml|highlight"), lambda route: route.abort())

    tab.answering(provider).say(" $a*b*c$\n```js\nlet d").finish()

    expect(tab.answer).to_have_text("Once upon $a*b*c$jsCopylet d")


def test_the_admins_transcript_is_rendered(tab, provider, open_tab, server, sam):
    tab.answering(provider).say(" **a** $x^2$").finish()
    expect(tab.page.locator(".answer-actions")).to_contain_text("Copy")
    page = open_tab(server.url, "sam").page

    page.goto(f"/admin/agents/conversation/{Conversation.objects.get().pk}/change/")

    expect(page.locator(".transcript strong")).to_have_text("a")
    expect(page.locator(".transcript msup")).to_be_visible()
