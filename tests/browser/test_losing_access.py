"""An open tab whose reader loses the chat, their part in it, or their session."""

import pytest
from django.contrib.auth.models import Group
from playwright.sync_api import expect

from agents.chats import sharing
from tests.browser.test_controls import press

pytestmark = pytest.mark.browser

GONE = "This chat has been deleted, or is no longer shared with you."
SIGNED_OUT = "You have been signed out."
PUT_AWAY = """() => dispatchEvent(new PageTransitionEvent("pagehide", { persisted: true }))"""
BRING_BACK = """() => dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true }))"""


@pytest.fixture
def hers(open_tab, server, alice, tess, chat, answering):
    """The tab of tess, who takes part in alice's live chat and has typed a draft."""
    sharing.share(alice.user, chat, "tess", "take_part")
    tab = open_tab(server.url, "tess", at=f"/chats/{chat}")
    expect(tab.button).to_have_text("Stop")
    tab.draft.fill("My draft")
    return tab


def restrict_assistant(staff):
    Group.objects.create(name="Others")
    staff.api.ok("PATCH", "/api/agents/assistant", json={"groups": ["Others"]})


def unsent(tab):
    return tab.page.get_by_role("textbox", name="You had not sent this yet")


def expect_closed(tab, why):
    expect(tab.page.get_by_role("heading", name=why)).to_be_visible()
    expect(tab.page.get_by_role("button", name="Stop")).to_have_count(0)
    expect(tab.page.locator("html")).not_to_contain_text("Once upon")
    expect(tab.page.locator("html")).not_to_contain_text("Tell a story")
    expect(unsent(tab)).to_have_value("My draft")


def test_a_status_that_was_read_before_the_loss_brings_no_title_back(hers, alice, chat):
    late = alice.site.get(f"/status?conversation={chat}").json() | {"version": 99, "html": ""}
    alice.api.delete(f"/api/conversations/{chat}")
    expect_closed(hers, GONE)

    hers.page.evaluate(
        "detail => document.dispatchEvent(new CustomEvent('status:shown', { detail }))", late
    )

    assert late["title"] == "Tell a story"
    expect_closed(hers, GONE)


@pytest.mark.parametrize("loss", ["removed", "deleted", "agent"])
def test_a_chat_that_is_lost_leaves_the_page_and_the_draft_stays(hers, alice, root, chat, loss):
    if loss == "removed":
        alice.site.post(f"/chats/{chat}/unshare", data={"member": "tess"})
    elif loss == "deleted":
        alice.api.delete(f"/api/conversations/{chat}")
    else:
        restrict_assistant(root)

    expect_closed(hers, GONE)
    hers.page.get_by_role("link", name="Start a new chat").click()
    expect(hers.page).to_have_url("/")


def test_a_chat_that_is_shared_again_comes_back_with_its_draft(hers, alice, chat):
    alice.site.post(f"/chats/{chat}/unshare", data={"member": "tess"})
    expect_closed(hers, GONE)

    alice.site.post(f"/chats/{chat}/share", data={"username": "tess", "role": "take_part"})

    expect(hers.answer).to_have_text("Once upon")
    expect(hers.draft).to_have_value("My draft")


def test_a_teammate_who_may_now_only_watch_keeps_what_they_had_typed(hers, alice, chat, answering):
    answering[1].finish()
    press(hers, "Edit question")
    hers.page.get_by_label("New wording").fill("My wording")

    alice.site.post(f"/chats/{chat}/share", data={"username": "tess", "role": "watch"})

    expect(unsent(hers)).to_have_value("My draft\n\nMy wording")
    expect(hers.answer).to_have_text("Once upon")
    expect(hers.button).to_have_count(0)


def test_signing_out_elsewhere_closes_the_chat_until_the_next_sign_in(hers):
    other = hers.another("/")
    other.page.locator(".account").click()
    press(other, "Sign out")

    expect_closed(hers, SIGNED_OUT)
    hers.page.get_by_role("link", name="Sign in").click()
    hers.sign_in("tess")
    expect(hers.answer).to_have_text("Once upon")
    expect(hers.draft).to_have_value("My draft")


def test_being_deactivated_closes_the_chat(hers, root, tess):
    root.site.post(f"/people/{tess.user.pk}/deactivate")

    expect_closed(hers, SIGNED_OUT)


def test_the_back_button_shows_a_kept_page_only_while_its_session_lasts(hers):
    hers.page.evaluate(PUT_AWAY)
    expect(hers.answer).to_be_hidden()
    hers.page.evaluate(BRING_BACK)
    expect(hers.answer).to_be_visible()

    hers.page.evaluate(PUT_AWAY)
    hers.page.context.clear_cookies()
    hers.page.evaluate(BRING_BACK)

    expect(hers.page.get_by_label("Password")).to_be_visible()


def test_an_owner_who_loses_the_agent_is_told_and_can_still_read(tab, root, provider):
    tab.answering(provider).finish()
    tab.draft.fill("My draft")

    restrict_assistant(root)

    expect(tab.page.get_by_text("Assistant is no longer available to you")).to_be_visible()
    expect(tab.answer).to_have_text("Once upon")
    expect(tab.draft).to_have_value("My draft")
