"""A sign-in at a real authorization server of another origin, from the chat's link to its end."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from agents.models import Connection, McpServer
from tests.browser.test_accessibility import AXE, findings_on
from tests.connections.conftest import LEFT_OUT, WHOAMI
from tests.connections.conftest import start_remote as start_remote
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser


def findings(page):
    page.evaluate(AXE.read_text())
    return list(findings_on(page))


def connect(page, account):
    page.get_by_role("button", name="Connect notes", exact=True).dblclick()
    page.get_by_label("Account", exact=True).fill(account)
    page.get_by_role("button", name="Allow").click()
    expect(page.get_by_text("You are connected to notes.")).to_be_visible()


def test_an_admin_sets_up_a_sign_in_and_a_member_connects_from_the_chat(
    start_remote, root, equip, tab, open_tab, server, provider
):
    remote = start_remote(registers=False)
    McpServer.objects.create(id="notes", url=remote.url)
    equip("assistant", "mcp:notes")
    admin, page = open_tab(server.url, "root").page, tab.page
    admin.goto(reverse("mcp_server", args=["notes"]))
    admin.get_by_role("link", name="Sign-in settings").click()
    remote.register(admin.get_by_label("Redirect address").input_value())
    assert findings(admin) == []
    admin.get_by_label("Client ID").fill("team")
    admin.get_by_label("Client secret").fill("very-secret-client")
    admin.get_by_role("button", name="Save").click()
    connect(admin, "root")
    expect(admin.locator("main")).to_contain_text("whoami")

    tab.send()
    provider.next_call().say("I cannot look").finish()
    expect(tab.turns).to_contain_text(LEFT_OUT)
    page.get_by_role("link", name="Connect notes").click()
    other = tab.another("/connections").page
    connect(page, "alice")
    expect(other.locator("#connection-notes")).to_contain_text("Connected")
    assert findings(page) == []
    page.get_by_role("link", name="Back to the chat").click()
    tab.send("Now look")
    provider.next_call().use(WHOAMI)
    (call := provider.next_call()).say("Found").finish()
    assert "alice with" in call.results[0]

    other.get_by_role("button", name="Disconnect notes").dblclick()
    expect(other.get_by_role("button", name="Connect notes", exact=True)).to_be_visible()
    admin.reload()
    admin.get_by_role("button", name="Disconnect all").click()
    assert findings(admin) == []
    admin.get_by_role("alertdialog").get_by_role("button", name="Cancel").click()
    admin.get_by_role("button", name="Disconnect all").click()
    admin.get_by_role("button", name="Disconnect everybody").click()
    expect(admin.locator("main")).to_contain_text("Nobody is connected")
    eventually(lambda: not Connection.objects.exists())
    assert remote.authority.revoked == ["alice", "root"]
