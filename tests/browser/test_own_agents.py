"""A member makes, tries, shares and deletes an agent, and staff oversee it."""

import pytest
from playwright.sync_api import expect

from agents.models import Agent, MemberLimits
from tests.browser.test_accessibility import AXE, findings_on
from tests.browser.test_staff_pages import button, follow

pytestmark = pytest.mark.browser


def test_an_agent_is_tried_unsaved_then_saved_and_shared(tab, alice, bob, provider):
    page = tab.page
    page.context.add_init_script(path=AXE)
    page.goto("/my/agents")
    follow(page, "New agent")
    page.get_by_label("Name", exact=True).fill("Poet")
    page.get_by_label("Instructions").fill("Rhyme.")
    button(page, "Start a trial").dblclick()
    chat = page.frame_locator("#trial-frame")
    draft = chat.locator("#draft")
    expect(draft).to_be_focused()

    page.get_by_label("Starters").fill("A sonnet, please")
    expect(chat.get_by_role("button", name="A sonnet, please")).to_be_visible()
    page.get_by_text("More settings").click()
    page.get_by_label("Temperature").fill("9")
    draft.fill("Begin")
    draft.press("Enter")
    expect(chat.get_by_role("alert")).to_contain_text("Mend this in the editor first. Temperature")
    expect(draft).to_have_value("Begin")

    page.get_by_label("Temperature").fill("0")
    page.get_by_label("Instructions").fill("Never rhyme.")
    chat.locator("#send-or-stop").click()
    call = provider.next_call().say("Once upon")
    assert call.body["messages"][0]["content"].startswith("Never rhyme.")
    expect(chat.locator(".prose")).to_have_text("Once upon")
    draft.press("Escape")
    call.wait_for_hang_up()
    expect(chat.locator("#turns")).to_contain_text("Interrupted.")
    expect(page.locator("#sidebar")).not_to_contain_text("Begin")
    button(page, "Start again").click()
    expect(chat.get_by_role("heading", name="Poet")).to_be_visible()
    assert not Agent.objects.of_members()

    button(page, "Save").dblclick()
    expect(page.get_by_text("Poet has been saved.")).to_be_visible()
    assert Agent.objects.of_members().get().instructions == "Never rhyme."
    page.get_by_label("Description").fill("Not saved")
    page.get_by_label("Username or group").fill("Bob")
    button(page, "Add").click()
    expect(page.locator("#shares")).to_contain_text("bob")
    assert list(findings_on(page)) == []
    button(page, "Remove bob").click()
    expect(page.locator("#shares")).to_contain_text("Only you")
    expect(page.get_by_label("Description")).to_have_value("Not saved")


def test_an_agent_is_left_deleted_brought_back_and_overseen(open_tab, server, sam, bob):
    Agent.objects.create(id="lent", name="Lent", owner=bob.user).people.add(sam.user)
    Agent.objects.create(id="poet", name="Poet", owner=sam.user)
    sam.api.new_conversation("poet")
    page = open_tab(server.url, "sam").page
    page.goto("/my/agents")
    button(page, "Remove Lent").click()
    expect(page.get_by_text("Shared with you")).to_be_hidden()

    follow(page, "Edit Poet")
    button(page, "Delete this agent").click()
    button(page, "Cancel").click()
    expect(page.get_by_role("alertdialog")).to_be_hidden()
    button(page, "Delete this agent").click()
    button(page, "Delete").click()
    expect(page.get_by_text("Poet is retired.")).to_be_visible()
    follow(page, "Open Poet")
    button(page, "Bring back").click()
    expect(page.get_by_text("Poet is back.")).to_be_visible()

    follow(page, "Members’ agents")
    page.get_by_label("Agents for each person").fill("3")
    button(page, "Save").click()
    expect(page.get_by_text("The limits have been saved.")).to_be_visible()
    assert MemberLimits.load().max_agents == 3
    page.get_by_label("Agent or maker").fill("bob")
    button(page, "Search").click()
    expect(page.locator(".agent-rows li")).to_have_count(1)
    follow(page, "Open Lent (bob)")
    button(page, "Retire this agent").click()
    expect(page.get_by_text("Retired by staff")).to_be_visible()
    button(page, "Bring back").click()
    expect(page.get_by_text("Lent is back.")).to_be_visible()
