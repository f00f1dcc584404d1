"""An agent's documents, on its page."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

PROGRAM = b"\x7fELF\2\1\1" + bytes(200)


def add(page, name, data):
    page.get_by_label("Add files").set_input_files({"name": name, "mimeType": "", "buffer": data})


def test_each_refused_file_keeps_its_reason_until_it_is_dismissed_or_sent_again(
    open_tab, server, sam
):
    page = open_tab(server.url, "sam").page
    page.goto("/manage/agents/assistant")
    refused = page.locator("#uploads [data-state=failed]")
    for count, file in enumerate([("empty.txt", b""), ("tool", PROGRAM)], 1):
        add(page, *file)
        expect(refused).to_have_count(count)
    add(page, "names.csv", "Müller;Köln".encode("cp1252"))
    expect(page.locator("#document-list")).to_contain_text("Its encoding was guessed")
    expect(refused).to_contain_text(["The file is empty.", "program"])

    refused.first.get_by_role("button", name="Dismiss").dblclick()

    expect(refused).to_contain_text(["program"])
    add(page, "tool", b"Now it is text")
    expect(page.locator("#document-list")).to_contain_text("tool")
    expect(refused).to_have_count(0)
