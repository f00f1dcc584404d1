"""Picking an agent's tools, opening them to members, and turning one on for a chat."""

import pytest
from playwright.sync_api import expect

from agents.models import Agent, Conversation, McpServer, OpenTool
from tests.browser.test_accessibility import AXE, FINDINGS
from tests.support.toolbox import READ, WRITE, listing, make_box, open_to_members
from tests.support.waiting import eventually

pytestmark = pytest.mark.browser


def expect_accessible(page):
    page.evaluate(AXE.read_text())
    assert page.evaluate(FINDINGS, {}) == []
    assert page.evaluate(
        "[...document.querySelectorAll('.shelf')].every((s) => s.scrollWidth <= s.clientWidth)"
    )


def test_staff_pick_among_many_tools_on_a_phone_and_open_some(open_tab, server, sam, provider):
    make_box()
    many = listing(*(f"do_thing_{number}" for number in range(128)))
    McpServer.objects.create(id="many", command="true", listed_tools=many)
    page = open_tab(server.url, "sam", viewport={"width": 390, "height": 800}).page
    page.goto("/manage/agents/assistant")

    def choice(tool, value):
        return page.get_by_role("radiogroup", name=tool, exact=True).get_by_label(value)

    def tally(name):
        return page.locator(f"[data-shelf={name}] [data-tally]")

    expect(choice("Write", "Ask")).to_be_hidden()
    choice("All tools of box", "Allow").dblclick()
    page.locator("[data-shelf=box] summary").get_by_text("box").click()
    choice("Write", "Ask").check()
    expect(tally("box")).to_have_text("All, and any that it adds · 1 with approval")
    expect_accessible(page)
    choice("All tools of many", "Ask").check()
    page.get_by_label("Find a tool").fill("thing 127")
    page.get_by_label("Find a tool").press("Enter")
    expect(page.locator("[data-tool]:visible")).to_have_count(1)
    choice("Do thing 127", "Off").check()
    expect(tally("many")).to_have_text("127 of 128 on · 127 with approval")
    page.get_by_label("Ask first for every tool that is not read-only").check()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Assistant has been saved.")).to_be_visible()
    expect(tally("box")).to_have_text("All, and any that it adds · 2 with approval")
    agent, singles = Agent.objects.get(), [f"mcp:many:do_thing_{n}" for n in range(127)]
    assert (agent.tools, agent.approvals) == (["mcp:box", *singles], [WRITE, *singles])

    page.goto("/manage/member-tools")
    page.get_by_label("Find a tool").fill("box")
    page.get_by_role("checkbox", name="All tools of box").check()
    page.get_by_role("button", name="Open to members").dblclick()
    page.get_by_role("link", name="Change All tools of box").click()
    page.get_by_role("checkbox", name="Always asks first", exact=True).check()
    page.get_by_role("button", name="Open to members").click()
    expect(page.locator(".opened-tools")).to_contain_text("Everybody · Always asks first")
    page.get_by_role("button", name="Withdraw All tools of box").dblclick()
    expect(page.get_by_text("No tool is open to members yet.")).to_be_visible()


def test_a_member_turns_tools_on_before_and_after_the_first_message(tab, provider):
    make_box()
    open_to_members("wait", "web_search", READ)
    page = tab.page
    button, menu = page.locator("#tools-button"), page.get_by_role("dialog", name="Tools for this")

    button.dblclick()
    expect(menu.get_by_role("checkbox", name="No search service is set up")).to_be_disabled()
    menu.locator("[value=wait]").check()
    expect_accessible(page)
    page.reload()
    expect(button).to_have_text("Tools 1")
    tab.send()
    first = provider.next_call()
    assert first.tool_names == ["wait"]
    first.say("Done").finish()
    expect(tab.answer).to_have_text("Done")

    other = tab.another().page
    button.click()
    menu.get_by_text("box", exact=True).click()
    menu.locator(f"[value='{READ}']").check()
    expect(other.locator("#tools-button")).to_have_text("Tools 2")
    menu.locator("[value=wait]").uncheck()
    eventually(lambda: Conversation.objects.get().tools == [READ])

    OpenTool.objects.filter(name="wait").delete()
    menu.locator("[value=wait]").click()
    expect(tab.notice).to_have_text("Staff have not opened the tool wait to you.")
    expect(button).to_have_text("Tools 1")
    page.goto("/")
    expect(button).to_have_text("Tools")


@pytest.mark.usefixtures("sandbox_server", "provider")
def test_turning_code_on_takes_back_the_warning_that_a_file_cannot_be_opened(tab):
    open_to_members("run_code")
    page, file = tab.page, {"name": "a.bin", "mimeType": "", "buffer": bytes(range(256)) * 9}
    page.locator("#picker").set_input_files(file)
    expect(page.locator("#attached")).to_contain_text("cannot run code here")

    page.locator("#tools-button").click()
    page.locator("#chat-tools [value=run_code]").check()

    expect(page.locator("#attached")).not_to_contain_text("cannot run code here")
