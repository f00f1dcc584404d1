import pytest
from playwright.sync_api import expect

from agents.chats import sharing
from agents.models import Conversation
from tests.browser.test_controls import press

pytestmark = pytest.mark.browser


def test_the_owner_removes_one_member_and_another_leaves(
    tab, open_tab, server, alice, tess, walt, provider
):
    tab.answering(provider).finish()
    chat = Conversation.objects.get()
    for name in ("tess", "walt"):
        sharing.share(alice.user, chat.pk, name, "take_part")
    members = tab.page.locator("#members .truncate")
    tab.page.reload()

    press(tab, "Share")
    tab.page.get_by_role("button", name="Remove tess").dblclick()

    expect(members).to_have_text(["alice", "walt"])
    expect(tab.notice).to_be_hidden()
    assert tess.site.get(f"/chats/{chat.pk}").status_code == 404
    his = open_tab(server.url, "walt")
    his.page.goto(f"/chats/{chat.pk}")
    press(his, "People")
    press(his, "Leave")
    expect(his.page.locator("#chat-list")).to_contain_text("Your chats will be listed here.")
    expect(members).to_have_text(["alice"])
    press(tab, "Close")
    expect(members).to_be_hidden()


def test_a_members_name_can_be_read_on_a_phone(tab, alice, tess, chat):
    sharing.share(alice.user, chat, "tess", "take_part")
    tab.page.set_viewport_size({"width": 320, "height": 640})
    tab.page.goto(f"/chats/{chat}")

    press(tab, "Share")

    name = tab.page.locator("#members .truncate").last
    expect(name).to_be_visible()
    assert name.evaluate("name => name.scrollWidth <= name.clientWidth")
