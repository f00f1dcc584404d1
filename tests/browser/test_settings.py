"""Personal instructions, saved prompts in the composer, and what Enter does."""

import pytest
from playwright.sync_api import expect

from agents.models import Run
from tests.browser.test_accessibility import AXE, findings_on

pytestmark = pytest.mark.browser


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def findings(page):
    page.evaluate(AXE.read_text())
    return list(findings_on(page))


def test_a_prompt_is_saved_in_another_tab_and_taken_without_sending_or_stopping(
    tab, alice, provider
):
    page, keyboard, picker = tab.page, tab.page.keyboard, tab.page.locator("#prompt-picker")
    options = picker.get_by_role("option")
    call = tab.answering(provider)
    held = []
    page.route("**/api/prompts", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/prompts"):
        keyboard.type("/")
    expect(picker.get_by_text("Loading")).to_be_visible()
    keyboard.press("Tab")
    keyboard.press("Enter")
    held.pop().continue_()
    expect(picker.get_by_text("You have no saved prompts yet.")).to_be_visible()
    keyboard.press("Enter")
    keyboard.press("Tab")
    with page.context.expect_page() as opened:
        keyboard.press("Enter")
    other = opened.value
    other.get_by_label("Name", exact=True).fill("Weekly report")
    other.get_by_label("Prompt", exact=True).fill("Sum up <b>my</b> week")
    other.get_by_role("button", name="Save", exact=True).dblclick()
    expect(other.get_by_text("The prompt has been saved.")).to_be_visible()
    alice.api.ok("POST", "/api/prompts", json={"name": "Résumé", "text": "Shorten this"})
    expect(other.locator("#saved-prompts li")).to_have_count(2)

    page.bring_to_front()
    tab.draft.focus()
    expect(options).to_contain_text(["/Résumé", "/Weekly report"])
    assert findings(page) == []
    keyboard.press("ArrowUp")
    expect(tab.draft).to_have_attribute("aria-activedescendant", options.last.get_attribute("id"))
    for key in ("Enter", "Escape", "Tab", "ArrowDown"):
        tab.draft.dispatch_event("keydown", {"key": key, "isComposing": True})
    expect(options.last).to_have_attribute("aria-selected", "true")
    # A key that bounces must not go on to stop the answer.
    tab.draft.evaluate(
        """box => [1, 2].forEach(() =>
            box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true })))"""
    )
    expect(tab.draft).to_have_value("Sum up <b>my</b> week")
    expect(page.get_by_role("button", name="Steer")).to_be_visible()

    tab.draft.fill("/resu")
    expect(options).to_have_count(1)
    keyboard.press("Tab")
    expect(tab.draft).to_have_value("Shorten this")
    tab.draft.fill("/week")
    expect(options).to_have_count(1)
    keyboard.press("Escape")
    expect(picker).to_be_hidden()
    call.say(" a time").finish()
    expect(tab.announcer).to_have_text("The answer is complete.")

    keyboard.press("Enter")
    call = provider.next_call()
    assert call.messages[-1] == ("user", "/week")
    call.say("Yes").finish()
    expect(tab.answer).to_have_text("Yes")
    tab.send("/etc/hosts is empty")
    assert provider.next_call().messages[-1] == ("user", "/etc/hosts is empty")

    other.get_by_role("link", name="Edit Résumé").click()
    other.get_by_role("button", name="Delete this prompt").dblclick()
    for name in ("Cancel", "Delete", "Cancel"):
        expect(other.get_by_role("alertdialog").get_by_role("button", name=name)).to_be_focused()
        other.keyboard.press("Tab")
    press(other, "Cancel")
    expect(other.locator("#delete-prompt")).to_be_hidden()
    press(other, "Delete this prompt")
    press(other, "Delete")
    expect(other.locator("#saved-prompts li")).to_have_count(1)


def test_enter_queues_for_one_who_has_chosen_that(tab, provider):
    page = tab.page
    press(page, "alice")
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Personal instructions").fill("Answer in French.")
    page.get_by_label("Queues my text").check()
    press(page, "Save")
    expect(page.get_by_text("Your settings have been saved.")).to_be_visible()
    page.goto("/")

    call = tab.answering(provider)
    assert "Answer in French." in call.body["messages"][0]["content"]
    tab.draft.fill("And then?")
    tab.draft.press("Enter")
    expect(page.locator("#queue [data-wording]")).to_have_text(["And then?"])
    assert Run.objects.filter(state="running").exists()

    tab.draft.fill(" ")
    tab.draft.press("Enter")
    call.wait_for_hang_up()


def test_on_a_phone_a_tap_takes_a_prompt_and_enter_adds_a_line(open_tab, server, alice, provider):
    alice.user.saved_prompts.create(name="Review", text="Review this:")
    phone = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
    tab = open_tab(server.url, "alice", **phone)

    tab.page.keyboard.type("/")
    tab.page.get_by_role("option", name="Review").tap()
    expect(tab.draft).to_be_focused()
    tab.page.keyboard.type("\nMy plan")
    tab.button.tap()
    call = provider.next_call().say("Good")
    expect(tab.answer).to_have_text("Good")
    tab.draft.press("Enter")
    expect(tab.draft).to_have_value("\n")
    call.finish()

    assert call.messages[-1] == ("user", "Review this:\nMy plan")
    expect(tab.announcer).to_have_text("The answer is complete.")
    tab.page.goto("/usage")
    expect(tab.page.locator("#settings-nav [aria-current]")).to_be_in_viewport(ratio=0.9)
