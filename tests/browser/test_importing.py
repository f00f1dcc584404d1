import json
import random

import pytest
from playwright.sync_api import expect

from agents.models import Conversation, Import
from agents.transfer.importing_in_parts import PART_BYTES
from tests.transfer.samples import linear_chatgpt, portal

pytestmark = pytest.mark.browser


def choose(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file to import").click()
    chooser.value.set_files(path)


def test_only_the_chats_of_a_nested_zip_are_sent(tab, tmp_path):
    chats = linear_chatgpt("First"), {"title": "Stub", "conversation_id": "s"}
    (path := tmp_path / "a.zip").write_bytes(portal(*chats, media=random.randbytes(100_000)))
    tab.page.goto("/transfer")

    choose(tab.page, path)

    expect(tab.page.get_by_text("Imported 1 chat.")).to_be_visible()
    expect(tab.page.get_by_text("Conversation 2 (“Stub”)")).to_be_visible()
    expect(tab.page.locator("#sidebar").get_by_role("link", name="First")).to_be_visible()
    assert Import.objects.get().size < 2000


def test_sending_outlasts_a_reload_and_can_be_cancelled(tab, tmp_path):
    page, held = tab.page, []
    export = json.dumps([linear_chatgpt("First")]).encode().ljust(PART_BYTES + 1)
    (path := tmp_path / "a.json").write_bytes(export)
    page.goto("/transfer")
    page.route(f"**/{PART_BYTES}/upload", lambda route: held.append(route))

    def send_first_part():
        with page.expect_request(f"**/{PART_BYTES}/upload"):
            choose(page, path)
        expect(page.get_by_text("Sending a.json.")).to_be_visible()

    for is_reloaded in (False, True):
        send_first_part()
        if is_reloaded:
            page.reload()
        page.get_by_role("button", name="Cancel").dblclick()
        expect(page.get_by_text("The import of a.json was cancelled.")).to_be_visible()
    send_first_part()
    page.reload()
    expect(page.get_by_text("Only part of a.json has been sent.")).to_be_visible()
    page.unroute_all()
    page.route("**/0/upload", lambda route: route.abort())

    choose(page, path)

    expect(page.get_by_text("Imported 1 chat.")).to_be_visible()
    assert Conversation.objects.get().title == "First"
