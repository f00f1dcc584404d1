import pytest
from playwright.sync_api import expect

from agents.models import Conversation, Provider
from agents.runs.settling import settle
from tests.browser.test_controls import press
from tests.runs.test_transitions import WORKER, writing

pytestmark = pytest.mark.browser

GIVE_FILE = """(box, kind) => {
  const data = new DataTransfer();
  data.items.add(new File(["GIF89a"], `${kind}.gif`));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  box.dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""


def test_two_people_share_a_chat_with_files_and_see_who_did_what(
    tab, open_tab, server, tess, provider
):
    Provider.objects.update(can_see_images=True)
    tab.page.locator("#picker").set_input_files(
        {"name": "a.txt", "mimeType": "", "buffer": b"Notes"}
    )
    for kind in ("paste", "drop"):
        tab.draft.evaluate(GIVE_FILE, kind)
    expect(tab.page.locator("#attached [data-id]")).to_have_count(3)
    press(tab, "Remove drop.gif")
    call = tab.answering(provider)
    assert len(call.messages[0][1]) == 2
    expect(tab.page.locator("#attached")).to_be_hidden()
    hers = open_tab(server.url, "tess")

    press(tab, "Share")
    tab.page.get_by_label("Username").fill("tess")
    press(tab, "Add")
    hers.page.get_by_role("link", name="Tell a story").click()
    expect(hers.answer).to_have_text("Once upon")
    expect(hers.page.get_by_role("link", name="a.txt")).to_be_visible()
    expect(hers.draft).to_have_count(0)
    tab.page.get_by_label("Username").fill("tess")
    tab.page.get_by_label("Role").select_option("take_part")
    press(tab, "Add")
    hers.button.click()

    call.wait_for_hang_up()
    expect(tab.turns).to_contain_text("Stopped by tess")
    hers.send("My turn")
    expect(tab.page.locator(".asker")).to_have_text("tess")


def test_a_long_chat_pages_in_and_is_pinned_archived_and_found(tab, alice, assistant):
    chat = Conversation.objects.create(owner=alice.user, agent=assistant)
    for number in range(27):
        run, draft = writing(chat, f"answer{number}")
        settle(run.pk, WORKER, [draft], None)
    tab.page.goto(f"/chats/{chat.pk}")

    press(tab, "Show earlier messages")
    expect(tab.page.locator(".turn")).to_have_count(27)
    expect(tab.page.get_by_text("answer2", exact=True)).to_be_in_viewport()

    for action, count in [("Pin", 1), ("Archive", 0)]:
        press(tab, "More for this chat")
        press(tab, action)
        expect(tab.page.get_by_role("heading", name="Pinned")).to_have_count(count)
    tab.page.get_by_role("link", name="Search chats").click()
    tab.page.get_by_role("searchbox").fill("answer7")
    press(tab, "Search")
    expect(tab.page.get_by_role("main").get_by_role("listitem")).to_contain_text("Archived")
