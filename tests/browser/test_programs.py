"""A coding agent is watched, stopped and let go on, from its chat, Settings and the console."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import AXE, findings_on
from tests.support.offers import offer
from tests.support.program import LS, Program

pytestmark = pytest.mark.browser


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_loop_is_watched_stopped_and_lifted(tab, open_tab, server, provider, cleanup, alice, sam):
    program = Program(server, provider, cleanup, alice)
    page, console = tab.page, open_tab(server.url, "sam").page
    for each in (page, console):
        each.context.add_init_script(path=AXE)
    console.goto("/console")
    page.goto("/settings/programs")
    expect(page.get_by_text("None of your programs is at work.")).to_be_visible()

    program.step("I will look at the files.")
    expect(page.locator("#loops")).to_contain_text("Between calls")
    button(page, "Stop laptop").dblclick()
    expect(page.locator("#loops")).to_contain_text("Blocked")
    assert program.refusal()
    assert list(findings_on(page)) == []
    button(page, "Lift the block on laptop").dblclick()
    expect(page.locator("#loops")).to_contain_text("Between calls")

    page.get_by_role("link", name="laptop").click()
    expect(tab.turns).to_contain_text("Handed to the program")
    call = program.ask().say("Now the tests.")
    expect(tab.answer).to_have_text("Now the tests.")
    expect(tab.turns).to_contain_text("Run by the program")
    expect(page.locator("#loop")).to_contain_text("laptop is in a call.")
    call.use(LS, ("shell", {"command": "pytest -x"}))
    program.reply()
    expect(page.locator("#loop")).to_contain_text("has yet to send the result of Shell (2 calls)")
    expect(page.locator(".asked")).to_have_count(1)
    expect(page.locator(".author:visible")).to_have_count(1)

    button(page, "Stop laptop").click()
    expect(tab.turns).to_contain_text("May still be running: Shell (2 calls).")
    page.reload()
    assert list(findings_on(page)) == []
    button(page, "Lift the block on laptop").click()
    expect(tab.turns).not_to_contain_text("Stopped by")

    call = program.ask().say("One fails")
    expect(console.locator("#loops")).to_contain_text("In a call")
    assert list(findings_on(console)) == []
    button(console, "Stop laptop").dblclick()
    call.wait_for_hang_up()
    assert program.reply().status_code == 400
    expect(tab.turns).to_contain_text("Stopped by sam, who is staff.")
    expect(page.locator("#loop")).to_contain_text("Staff can lift it")
    button(console, "Lift the block on laptop").click()
    expect(console.locator("#loops")).to_have_count(0)
    program.step()


def test_a_loop_on_an_offered_model_says_a_note_once_and_leads_to_its_token(
    tab, server, provider, cleanup, alice
):
    offer("big")
    program, page = Program(server, provider, cleanup, alice), tab.page
    program.options["model"] = "Scripted/big"
    program.token.daily_cost = 5
    program.token.save()
    program.step()
    program.step()
    page.goto("/settings/programs")
    page.get_by_role("link", name="laptop").click()
    program.step("Once more.")
    expect(page.locator("#loop")).to_contain_text("3 requests")
    expect(page.get_by_text("big has no price").filter(visible=True)).to_have_count(1)
    expect(page.get_by_text("no longer available to you")).to_have_count(0)

    page.go_back()
    page.get_by_role("link", name="Pause or limit its token").click()
    button(page, "Pause laptop").click()
    expect(button(page, "Resume laptop")).to_be_visible()
    page.goto("/settings/programs")
    expect(page.locator("#loops")).to_contain_text("Its token is paused")
    page.goto("/usage")
    expect(page.get_by_text("Programs that use no agent")).to_be_visible()
