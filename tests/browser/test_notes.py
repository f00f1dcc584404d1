"""Add note and Redirect, as a person uses them."""

import pytest
from playwright.sync_api import expect

from agents.models import Run
from tests.browser.test_sidebar import passes_axe
from tests.support.offers import offer
from tests.support.provider import task

pytestmark = pytest.mark.browser


def test_a_live_answer_is_redirected_and_sent_notes(tab, provider, equip):
    equip("writer")
    equip("assistant", "echo", delegates=["writer"])
    offer("larger")
    page, dialog = tab.page, tab.page.get_by_role("dialog", name="Redirect Writer")
    words, told = dialog.get_by_role("textbox"), tab.turns.locator(".told")
    tab.answering(provider).use(task("writer", "Write the opening"))
    nested = provider.next_call().say("It was a dark night")
    expect(tab.turns).to_contain_text("It was a dark night")

    page.get_by_role("button", name="Redirect Writer").dblclick()
    expect(dialog).to_contain_text("Write the opening")
    dialog.get_by_role("button", name="Cancel").click()
    expect(dialog).to_be_hidden()
    page.get_by_role("button", name="Redirect Writer").click()
    words.fill("Half a thought")
    page.reload()
    expect(tab.draft).to_have_value("Half a thought")
    page.get_by_role("button", name="Redirect Writer").click()
    words.fill("x" * 10_001)
    dialog.get_by_role("button", name="Redirect").click()
    expect(tab.notice).to_contain_text("the limit is 10,000")
    expect(words).to_have_value("x" * 10_001)
    words.fill("Make it <b>cheerful</b>")
    dialog.get_by_label("Go on with").select_option(index=1)
    passes_axe(page)
    dialog.get_by_role("button", name="Redirect").dblclick()

    nested.wait_for_hang_up()
    again = provider.next_call().say("The sun rose")
    assert (again.body["model"], again.messages[1][1]) == ("larger", "It was a dark night")
    expect(dialog).to_be_hidden()
    expect(tab.turns).to_contain_text("The sun rose")
    expect(told).to_have_count(1)
    expect(told).to_contain_text("Make it <b>cheerful</b>")

    tab.draft.fill("Keep it short")
    page.get_by_role("button", name="Add note").dblclick()
    expect(tab.draft).to_be_empty()
    page.reload()
    expect(told.last).to_contain_text("to be read at the next step")
    passes_axe(page)
    page.get_by_role("button", name="Redirect Writer").click()
    words.fill("Too late")
    again.finish()
    own = provider.next_call().say("Here it is.")
    expect(tab.answer).to_have_text("Here it is.")
    expect(told).to_have_count(2)
    expect(told.last).not_to_contain_text("to be read")
    expect(tab.turns).to_contain_text("Redirected · Done")
    words.press("Escape")
    expect(tab.draft).to_have_value("Too late")

    tab.draft.fill("And a title")
    page.get_by_role("button", name="Add note").click()
    expect(told).to_have_count(3)
    own.finish()
    provider.next_call().say("Dawn")
    expect(tab.answer).to_have_text("Dawn")
    expect(tab.turns.get_by_text("Here it is.", exact=True)).to_have_count(1)

    settings = tab.another("/settings").page
    settings.get_by_label("Adds my text as a note").check()
    settings.get_by_role("button", name="Save").click()
    expect(settings.get_by_text("have been saved")).to_be_visible()
    settings.close()
    page.reload()
    tab.draft.fill("One more thing")
    tab.draft.press("Enter")
    expect(told).to_have_count(4)
    tab.draft.press("Escape")
    expect(told.last).to_contain_text("not read")
    page.get_by_role("button", name="Put it in the message box").click()
    expect(tab.draft).to_have_value("One more thing")
    assert [note["text"] for note in Run.objects.get().unread_notes] == ["One more thing"]
