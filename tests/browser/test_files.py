"""The Files panel, and an answer's changes, pictures and links."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from agents.models import Conversation, Member, Run
from tests.browser.test_accessibility import AXE, findings_on
from tests.support.pictures import plain
from tests.support.workbooks import workbook
from tests.support.workspace import answer_changing, change_files, workspace_of

pytestmark = pytest.mark.browser

PHONE = {"width": 360, "height": 740}
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"></svg>'


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def expect_accessible(page):
    page.evaluate(AXE.read_text())
    assert list(findings_on(page)) == []
    page.emulate_media(color_scheme="light")
    boxes = page.locator("#scroller, #files-view")
    assert boxes.evaluate_all("all => all.every(box => box.scrollWidth <= box.clientWidth)")


def changing(provider, files, *calls):
    """Has the live run call a tool and change these files. Returns its next call of the model."""
    provider.next_call().use(*calls or [("no_such_tool", {})])
    call = provider.next_call()
    change_files(Run.objects.live().get().pk, files)
    return call


def test_the_panel_follows_the_chat_and_previews_each_kind(tab, alice, chat, provider):
    page, panel = tab.page, tab.page.get_by_role("dialog", name="Files")
    page.goto(f"/chats/{chat}")
    press(page, "Files in this chat")
    expect(panel).to_contain_text("No files yet.")
    files = {
        "a <b>&#?%.py": b"def f(): ...  # <b>\n",
        "docs/read.md": b"# Notes\n\n![Up](../red.png)",
        "red.png": plain(30),
        "rows.csv": b"region,sum\n<i>North</i>,5\n",
        "book.xlsx": workbook(Sales=[["North", 5]]),
        "broken.png": b"no image",
        "long.txt": b"line\n" * 50_000,
        "data.bin": bytes(range(256)),
        "empty.txt": b"",
        "page.html": b"<h1>Report</h1>",
    }
    tab.send()
    changing(provider, files).use(("no_such_tool", {}))
    expect(panel.get_by_role("listitem")).to_have_count(len(files))
    call = provider.next_call()

    shown = [
        ("a <b>&#?%.py", "code:has(.hljs-keyword)", "def f(): ...  # <b>"),
        ("docs/ read.md", ".prose h1", "Notes"),
        ("rows.csv", "td", "<i>North</i>"),
        ("book.xlsx", "tr:has(td)", "1North5"),
        ("long.txt", ".file-view > .hint", "Only the first part is shown."),
        ("page.html", "details code", "<h1>Report</h1>"),
        ("data.bin", ".empty", "This kind of file has no preview."),
        ("empty.txt", ".empty", "The file is empty."),
        ("broken.png", "[data-problem*='cannot be shown']", ""),
    ]
    for name, selector, text in shown:
        press(panel, name)
        expect(panel.locator(selector).first).to_contain_text(text)
        if name.endswith(".md"):
            expect(panel.get_by_alt_text("Up")).to_have_js_property("naturalWidth", 30)
        if name.endswith(".html"):
            expect(panel.frame_locator("iframe").get_by_role("heading")).to_have_text("Report")
        press(panel, "Back")
        expect(panel.get_by_role("button", name=name, exact=True)).to_be_focused()
    name = shown[0][0]
    assert downloaded(page, panel.get_by_label(f"Download {name}"))[1] == files[name]

    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Files in this chat")).to_be_focused()
    call.say("Not stopped").finish()
    expect(tab.announcer).to_have_text("The answer is complete.")

    page.route("**/files", lambda route: route.abort(), times=1)
    press(page, "Files in this chat")
    expect(panel).to_contain_text("The server could not be reached.")
    press(panel, "Try again")
    press(panel, "rows.csv")
    answer_changing(alice.api, provider, chat, {"rows.csv": b"region\nSouth\n"})
    expect(panel.get_by_role("cell")).to_have_text(["South"])
    expect_accessible(page)
    press(page.locator(".turn").last, "Regenerate")
    changing(provider, {"rows.csv": None}).say("Gone").finish()
    expect(panel).to_contain_text("There is no such file in this version of the chat.")
    expect(tab.answer).to_have_text("Gone")
    press(page, "Earlier version")
    expect(panel.get_by_role("cell")).to_have_text(["South"])
    press(panel, "Close the files")
    expect(panel).to_be_hidden()


def test_thousands_of_files_are_paged_and_searched_on_a_phone(tab, alice, chat, provider):
    files = {f"unpacked/{'deep/' * 9}{number:04}.txt": b"x" for number in range(4999)}
    answer_changing(alice.api, provider, chat, files | {"z.txt": b"z"})
    page, panel = tab.page, tab.page.get_by_role("dialog", name="Files")
    rows = panel.get_by_role("listitem")
    page.set_viewport_size(PHONE)
    page.goto(f"/chats/{chat}")
    expect(page.locator(".changed li")).to_have_count(6)

    press(page, "Show all 5,000")
    expect(panel).to_contain_text("The answer changed 5,000 files.")
    assert panel.bounding_box()["width"] == PHONE["width"]
    press(panel, "Back")
    expect(rows.first).to_contain_text("z.txt")
    press(panel, "Next page")
    expect(panel).to_contain_text("101–200 of 5,000")
    press(panel, "Previous page")
    expect(panel).to_contain_text("1–100 of 5,000")
    panel.get_by_role("searchbox").press_sequentially("4998")
    expect(rows).to_have_count(1)
    expect(panel.get_by_role("searchbox")).to_be_focused()
    expect_accessible(page)
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Show all 5,000")).to_be_focused()


def test_changes_are_compared_undone_and_redone(tab, open_tab, server, alice, walt, chat, provider):
    answer_changing(alice.api, provider, chat, {"a.txt": b"one\ntwo\n", "b.txt": b"b"})
    answer_changing(alice.api, provider, chat, {"a.txt": b"one\r\n2", "b.txt": None, "c.txt": b"c"})
    Member.objects.create(conversation_id=chat, user=walt.user, role="watch")
    page, panel = tab.page, tab.page.get_by_role("dialog", name="Files")
    watcher = open_tab(server.url, "walt").page
    for each in (page, watcher):
        each.goto(f"/chats/{chat}")
    first, second = page.locator(".changed").all()
    expect(second.locator(".change-kind")).to_have_text(["Changed", "Deleted", "Created"])
    assert downloaded(page, first.get_by_label("Download a.txt")) == ("a.txt", b"one\ntwo\n")
    assert downloaded(page, second.get_by_label("Download b.txt")) == ("b.txt", b"b")

    press(second, "Diff of a.txt")
    expect(panel.get_by_role("row")).to_have_text(
        ["1−one", "2−two", "1+oneCRLF", "2+2no newline at the end"]
    )
    press(first, "Undo")
    expect(first).to_contain_text("A later answer also changed a.txt, b.txt. Undo that one first.")
    expect(tab.notice).to_be_hidden()
    expect_accessible(page)
    panel.get_by_role("link", name="File", exact=True).click()
    expect(panel.locator("code")).to_have_text("one 2")
    press(first, "a.txt")
    expect(panel.locator("code")).to_have_text("one two")

    press(watcher, "Files in this chat")
    expect(watcher.locator("#files .file-name")).to_have_text(["a.txt", "c.txt"])
    second.get_by_role("button", name="Undo").dblclick()
    expect(second).to_contain_text("Undone. The changes to 3 files were taken back.")
    expect(watcher.locator("#files .file-name")).to_have_text(["a.txt", "b.txt"])
    expect(watcher.locator(".changed [hx-post]")).to_have_count(0)
    assert workspace_of(alice.api, chat) == {"a.txt": b"one\ntwo\n", "b.txt": b"b"}

    page.reload()
    call = tab.answering(provider)
    press(second, "Redo")
    expect(second.locator(".refusal")).to_be_visible()
    call.finish()
    expect(second.locator(".refusal")).to_be_hidden()
    second.get_by_role("button", name="Redo").press("Enter")
    expect(second.get_by_role("button", name="Undo")).to_be_focused()
    assert workspace_of(alice.api, chat) == {"a.txt": b"one\r\n2", "c.txt": b"c"}


def test_a_continued_turn_has_a_block_a_run_and_names_what_lasts(tab, alice, provider, equip):
    equip("assistant", "echo", "wait")
    page, blocks = tab.page, tab.page.locator(".receipt .changed")
    tab.send()
    changing(provider, {"a.txt": b"a"}, ("echo", {"text": "Sent"})).say("One")
    expect(tab.answer).to_have_text("One")
    tab.button.click()
    expect(blocks).to_contain_text("It cannot take back Echo.")
    press(page, "Continue")
    changing(provider, {"b.png": plain(9)}).say("Two")
    expect(tab.answer).to_have_text("Two")
    tab.button.click()

    headings = blocks.locator("header p")
    expect(headings).to_have_text(["1 file changed before it was continued", "1 file changed"])
    press(page, "Discard and undo")
    expect(headings).to_have_text(["Undone. The change to 1 file was taken back."] * 2)
    expect(page.locator(".picture")).to_have_count(0)
    assert workspace_of(alice.api, Conversation.objects.get().pk) == {}


def test_an_answer_shows_each_picture_once_and_reaches_only_its_files(tab, alice, chat, provider):
    answer_changing(alice.api, provider, chat, {"old.png": plain(20), "old.txt": b"Earlier"})
    page, panel = tab.page, tab.page.get_by_role("dialog", name="Files")
    page.goto(f"/chats/{chat}")
    turn, asked = page.locator(".turn").nth(1), []
    page.on(
        "request", lambda request: request.resource_type == "image" and asked.append(request.url)
    )
    tab.send()
    call = changing(provider, {"my 图.png": plain(800, 600), "logo.svg": SVG})
    call.say(
        "![Chart](sandbox:/mnt/data/my%20图.png) ![Old](./old.png) [Notes](old.txt)"
        " [Lost](lost.txt)"
        " ![Out](../../../static/icon.svg) ![Far](https://a.example/a.png) ![App](/static/icon.svg)"
    )
    chart = turn.get_by_alt_text("Chart")
    expect(chart).to_have_js_property("naturalWidth", 800)
    frame = chart.bounding_box()
    call.finish()

    expect(turn.locator(".pictures img:visible")).to_have_attribute("alt", "logo.svg")
    expect(turn.get_by_alt_text("logo.svg")).to_have_js_property("naturalWidth", 40)
    expect(turn.get_by_alt_text("Old")).to_have_js_property("naturalWidth", 20)
    expect(turn.locator("[data-problem]")).to_have_attribute(
        "data-path", "../../../static/icon.svg"
    )
    assert chart.bounding_box()["height"] == frame["height"]
    assert [url for url in asked if "/runs/" not in url] == []

    chart.click()
    enlarged = page.get_by_role("dialog", name="my 图.png")
    assert enlarged.locator("img").bounding_box()["height"] == 600
    press(enlarged, "Close")
    press(turn, "Undo")
    expect(turn.locator("[data-undone]:visible")).to_have_count(2)
    expect_accessible(page)

    answer_changing(alice.api, provider, chat, {"old.txt": b"Later"})
    turn.get_by_role("link", name="Notes").click()
    expect(panel.locator("code")).to_have_text("Earlier")
    turn.get_by_role("link", name="Lost").click()
    expect(panel).to_contain_text("There is no such file in this version of the chat.")
