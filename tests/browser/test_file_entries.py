"""What the composer shows of each file: its progress, its notes, its warning or its refusal."""

from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect

from agents.chats.uploads import MAX_IMAGE_BYTES
from agents.models import Attachment, Provider
from tests.browser.test_choosing import pick
from tests.browser.test_controls import press
from tests.browser.test_draft_files import attach, attached
from tests.support.files import LEDGER
from tests.support.offers import offer
from tests.support.pictures import plain
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser


def give(tab, files):
    chosen = [
        {"name": name, "mimeType": "image/png" if name.endswith("png") else "", "buffer": data}
        for name, data in files.items()
    ]
    tab.page.locator("#picker").set_input_files(chosen)


def entry(tab, name):
    return tab.page.locator("#attached li", has_text=name)


def test_each_refused_file_keeps_its_own_reason_until_it_is_dismissed(tab, provider):
    tab.draft.fill("Read these")
    reasons = {"app.png": "It is damaged", "empty.txt": "is empty", "huge.png": "a smaller copy"}

    give(
        tab,
        {
            "a.txt": b"Tea",
            "app.png": b"<svg/>",
            "data.zip": b"PK\3\4" + bytes(40),
            "empty.txt": b"",
            "german.csv": "Müller;Köln;5 €".encode("cp1252"),
            "huge.png": bytes(MAX_IMAGE_BYTES + 1),
        },
    )

    for _ in ("at first", "after a reload"):
        expect(attached(tab)).to_have_count(3)
        expect(entry(tab, "data.zip")).to_contain_text("Assistant cannot run code here")
        note = Attachment.objects.get(name="german.csv").notes[0]
        for name, words in (reasons | {"german.csv": note}).items():
            expect(entry(tab, name)).to_contain_text(words)
        expect(tab.draft).to_have_value("Read these")
        tab.page.reload()
    tab.page.get_by_role("button", name="Dismiss app.png").dblclick()
    tab.draft.press("Enter")
    assert f"[Note on german.csv: {note}]" in provider.next_call().messages[0][1]
    expect(tab.page.locator(".asked li", has_text="german.csv")).to_contain_text(note)
    expect(tab.page.locator(".asked li", has_text="data.zip")).to_contain_text("It was not read.")
    expect(tab.page.locator("#attached .truncate")).to_have_text(["empty.txt", "huge.png"])
    press(tab, "Dismiss all that were not attached")
    expect(tab.page.locator("#attached")).to_be_hidden()


def test_a_file_that_is_tried_again_takes_the_place_of_its_refusal(tab):
    give(tab, {"a.txt": b""})
    expect(entry(tab, "a.txt")).to_contain_text("is empty")

    give(tab, {"a.txt": b"Tea"})

    expect(attached(tab)).to_have_count(1)
    expect(tab.page.locator("#attached li")).to_have_count(1)


def test_warnings_follow_the_model_and_outlast_a_reload(tab):
    offer("large", can_see_images=True, context_tokens=1_000_000)
    Provider.objects.update(context_tokens=4096)
    tab.page.reload()

    give(tab, {"a.png": plain(9), "ledger.txt": LEDGER.encode()})

    expect(entry(tab, "a.png")).to_contain_text("cannot see images. Pick another model")
    expect(entry(tab, "ledger.txt")).to_contain_text("can search and read the rest")
    pick(tab.page, "large")
    expect(tab.page.locator("#attached p")).to_have_count(0)
    pick(tab.page, "scripted")
    expect(tab.page.locator("#attached p")).to_have_count(2)
    tab.page.reload()
    expect(entry(tab, "a.png")).to_contain_text("cannot see images")
    Provider.objects.update(can_see_images=True, can_call_tools=False)
    tab.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(tab.page.locator("#attached p")).to_contain_text(["will get only the beginning"])


def test_send_waits_for_a_file_on_its_way_and_a_reload_says_that_it_is_lost(tab, provider):
    held = []
    tab.page.route("**/attachments/upload?*", lambda route: held.append(route))
    attach(tab, "a.txt", "b.txt", "c.txt")
    expect(tab.page.locator("#attached .hint")).to_have_text(["Uploading…"] * 2 + ["Waiting…"])

    press(tab, "Remove a.txt")
    tab.send("Read these")

    expect(tab.notice).to_contain_text("Not ready yet: b.txt, c.txt.")
    expect(entry(tab, "c.txt")).to_contain_text("Uploading…")
    tab.page.reload()
    expect(tab.page.locator("#attached p")).to_contain_text(["Attach it again."] * 2)
    expect(tab.draft).to_have_value("Read these")
    assert provider.calls == []
    for route in held:
        route.abort()


def test_removing_a_file_that_is_being_read_kills_its_reader(tab, server):
    def readers():
        below = psutil.Process(server.process.pid).children(recursive=True)
        with suppress(psutil.Error):
            return [each for each in below if "agents.child" in "".join(each.cmdline()[:3])]

    give(tab, {"ledger.txt": LEDGER.encode() * 100})
    [reader] = eventually(readers)
    reader.suspend()  # So that it cannot end by itself.
    expect(entry(tab, "ledger.txt")).to_contain_text("Reading…")

    press(tab, "Remove ledger.txt")

    assert eventually(lambda: not reader.is_running())
    assert not Attachment.objects.exists()


def test_a_file_too_many_is_refused_without_an_upload_and_a_refused_one_takes_no_place(tab):
    Provider.objects.update(can_see_images=True)

    give(tab, {"empty.png": b""} | {f"{n:02}.png": plain(9) for n in range(11)})

    expect(entry(tab, "10.png")).to_contain_text("A message takes 10 files.")
    expect(attached(tab)).to_have_count(10)
    assert Attachment.objects.count() == 10
