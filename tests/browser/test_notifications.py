"""A person starts something long, looks away, and is called back."""

import re

import pytest
from playwright.sync_api import expect

from agents.models import Notification
from tests.browser.test_accessibility import AXE, FINDINGS
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser

# A headless browser hides no tab and shows no notification, so the test plays both parts.
STAND_INS = """
Object.defineProperty(document, "hidden", { get: () => Boolean(window.isAway) });
window.shown = [];
window.Notification = class {
  static get permission() { return localStorage.permission ?? "default"; }
  static async requestPermission() { localStorage.permission = "granted"; }
  constructor(heading, { body }) { shown.push(Object.assign(this, { heading, body })); }
  close() { this.isClosed = true; }
};
"""


def set_away(page, is_away):
    page.evaluate(
        "away => { window.isAway = away; document.dispatchEvent(new Event('visibilitychange')) }",
        is_away,
    )


def test_being_called_back(tab, provider, equip, allowed_webhook):
    webhook = allowed_webhook
    equip("assistant", "pay")
    tab.page.context.add_init_script(STAND_INS)
    tab.page.context.add_init_script(path=AXE)
    tab.page.reload()
    other = tab.another("/settings/notifications").page

    other.get_by_role("button", name="Turn on").dblclick()
    expect(other.get_by_text("On, while any tab")).to_be_visible()
    other.get_by_label("Webhook address").fill("ftp://example.com/hook")
    other.get_by_role("button", name="Save", exact=True).click()
    expect(other.get_by_text("must start with http")).to_be_visible()
    expect(other.get_by_label("Webhook address")).to_have_value("ftp://example.com/hook")
    expect(other.get_by_role("button", name="Turn off")).to_be_visible()
    other.get_by_label("Webhook address").fill(webhook.url)
    other.get_by_role("button", name="Save and send a test").dblclick()
    expect(other.get_by_text("The test has been posted.")).to_be_visible()
    assert webhook.next_post().body["kind"] == "test"
    assert "hook-secret" not in other.content()

    call = tab.answering(provider)
    set_away(tab.page, True)
    call.use(("pay", {"amount": 5}))
    row = other.locator("#recent-chats li")
    expect(row).to_contain_text("Needs approval")
    expect(other.locator("#agent-assistant")).to_contain_text("Needs approval")
    for page in (other, tab.page):
        expect(page).to_have_title(re.compile(r"^\(1\) "))
    assert tab.page.evaluate(FINDINGS, {}) == []
    shown = [each for page in (other, tab.page) for each in page.evaluate("shown")]
    assert {(n["heading"], n["body"]) for n in shown} == {
        ("Assistant needs your approval or answer", "")
    }
    assert webhook.next_post().body["url"] == tab.page.url

    set_away(tab.page, False)
    expect(other).to_have_title("Notifications · stopproject")
    expect(row).to_contain_text("Needs approval")
    tab.page.get_by_role("button", name="Approve").click()
    provider.next_call().say("Paid").finish()
    eventually(Notification.objects.filter(kind="done", is_read=True).exists)

    tab.send("Again")
    call = provider.next_call()
    tab.page.close()
    call.say("Done").finish()
    expect(row.get_by_role("img", name="Unread")).to_be_visible()
    other.wait_for_function("() => shown.at(-1)?.heading === 'Assistant has finished'")
    other.goto("/chats?unread")
    expect(other).to_have_title("(1) All chats · stopproject")
    assert other.evaluate("shown") == []
    other.get_by_role("button", name="Mark all as read").click()
    expect(other).to_have_title("All chats · stopproject")
    expect(row.get_by_role("img", name="Unread")).to_be_hidden()
