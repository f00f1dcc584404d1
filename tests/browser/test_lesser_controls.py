"""The buttons that no longer story passes through."""

import pytest
from playwright.sync_api import expect

from agents.models import Conversation
from tests.browser.test_controls import FOREVER, press

pytestmark = pytest.mark.browser


def test_an_unfinished_answer_goes_on_however_it_ended(tab, provider, equip):
    equip("assistant", "wait")
    tab.answering(provider, "One.").finish("length")

    expect(tab.turns).to_contain_text("cut short by the token limit")
    press(tab, "Continue")
    call = provider.next_call().say(" Two.")
    expect(tab.answer).to_have_text("One. Two.")
    call.drop()

    expect(tab.page.locator(".is-failed")).to_be_visible()
    press(tab, "Continue")
    provider.next_call().say(" Three.").use(FOREVER)
    expect(tab.page.locator(".step[data-state=running]")).to_be_visible()
    tab.button.click()

    tab.expect_interrupted()
    press(tab, "Wrap up")
    provider.next_call().say("In short").finish()
    expect(tab.answer).to_contain_text("In short")


def test_cancel_changes_nothing_and_versions_are_leafed_through_and_copied(
    open_tab, server, alice, provider
):
    tab = open_tab(server.url, "alice", permissions=["clipboard-read", "clipboard-write"])
    tab.answering(provider, "First").finish()
    for text in ("Second", "Third"):
        press(tab, "Regenerate")
        provider.next_call().say(text).finish()
        expect(tab.answer).to_have_text(text)
        expect(tab.button).to_have_text("Send")

    for opener in ("Rename", "Delete", None):
        tab.from_menu(opener) if opener else press(tab, "Edit question")
        press(tab, "Cancel")
        expect(tab.page.locator(".dialog:popover-open")).to_have_count(0)
    assert (Conversation.objects.get().title, len(provider.calls)) == ("Tell a story", 3)

    press(tab, "Earlier version")
    expect(tab.answer).to_have_text("Second")
    tab.page.get_by_role("button", name="Earlier version").hover()
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)
    expect(tab.answer).to_have_text("First")
    press(tab, "Later version")
    expect(tab.answer).to_have_text("Second")
    press(tab, "Copy")
    expect(tab.announcer).to_have_text("Copied.")
    assert tab.page.evaluate("navigator.clipboard.readText()") == "Second"


def test_staff_stop_a_run_from_its_chat_and_open_the_drawer(open_tab, server, sam, chat, answering):
    staff = open_tab(server.url, "sam", viewport={"width": 360, "height": 640})
    staff.page.goto(f"/chats/{chat}")

    press(staff, "Stop")

    answering[1].wait_for_hang_up()
    expect(staff.turns).to_contain_text("Stopped by sam")
    expect(staff.agent).to_be_hidden()
    press(staff, "Agents and chats")
    expect(staff.agent).to_be_visible()


def test_an_export_is_imported(open_tab, server, alice, bob, chat, answering):
    run, call = answering
    call.finish()
    alice.api.ended(run)
    export = alice.api.get(f"/api/conversations/{chat}/export?format=json").content
    tab = open_tab(server.url, "bob")
    tab.page.goto("/transfer")

    with tab.page.expect_file_chooser() as chooser:
        press(tab, "Choose a file to import")
    chooser.value.set_files({"name": "chat.json", "mimeType": "", "buffer": export})

    expect(tab.page.get_by_text("Imported 1 chat.")).to_be_visible()
    assert Conversation.objects.get(owner=bob.user).title == "Tell a story"
