"""An admin connects a server and web search, and a member answers a server's question."""

import json
import shlex

import pytest
from playwright.sync_api import expect

from agents.models import McpServer
from tests.api.test_connectors import COMMAND
from tests.browser.test_accessibility import AXE, FINDINGS
from tests.builtin_tools.test_web_search import SEARXNG
from tests.tools.test_mcp_forms import SEVERAL, TEXT, TITLED
from tests.tools.test_mcp_questions import COMMAND as ASKING

pytestmark = pytest.mark.browser

FORM = {
    "properties": {
        "name": TEXT | {"title": "Name", "description": "As on your passport"},
        "guests": {"type": "integer", "title": "Guests", "default": 2, "maximum": 8},
        "when": TEXT | {"title": "When", "format": "date-time", "default": "2030-01-31T09:00:00Z"},
        "outside": {"type": "boolean", "title": "Outside"},
        "starter": TEXT | {"title": "Starter", "oneOf": TITLED},
        "fruit": SEVERAL | {"title": "Fruit", "maxItems": 1, "default": ["a"]},
    },
    "required": ["name"],
}


def expect_accessible(page):
    page.evaluate(AXE.read_text())
    assert page.evaluate(FINDINGS, {}) == []


def test_an_admin_connects_servers_and_search(open_tab, server, root, provider, equip, witness):
    page = open_tab(server.url, "root").page
    main = page.locator("main")
    page.goto("/manage/connectors")
    page.get_by_role("link", name="Add a server").click()
    box = {"command": COMMAND, "env": {"KEY": "${input:key}"}}
    text = json.dumps({"mcpServers": {"box": box, "broken": {"command": "no-such-program"}}})
    page.get_by_label("JSON or an address").fill(text)
    page.get_by_role("button", name="Add", exact=True).click()
    expect(main).to_contain_text("holds the placeholder")
    expect(page.get_by_label("JSON or an address")).to_have_value(text)

    page.get_by_label("JSON or an address").fill(text.replace("${input:key}", "very-secret"))
    page.get_by_role("button", name="Add", exact=True).dblclick()
    expect(page.locator("#server-box")).to_contain_text("Working")
    expect(page.locator("#server-broken")).to_contain_text("Not working")
    expect_accessible(page)

    page.get_by_role("link", name="box", exact=True).click()
    page.get_by_label("Timeout").fill("30")
    page.locator("#server-form").get_by_role("button", name="Save").click()
    expect(main).to_contain_text("box has been saved.")
    McpServer.objects.update(listed_tools=[], left_out_tools=[])
    page.reload()
    page.get_by_role("button", name="Check again").click()
    expect(page.locator(".listed-tools")).to_contain_text("Look <around>")
    expect_accessible(page)
    page.get_by_role("link", name="Open to members").click()
    expect(page.get_by_role("checkbox", name="All tools of box")).to_be_checked()
    page.go_back()
    equip("assistant", "mcp:box")
    page.get_by_role("link", name="Remove…").click()
    expect(main.locator("form")).to_contain_text("Assistant")
    page.get_by_role("button", name="Remove", exact=True).dblclick()
    expect(main).to_contain_text("box has been removed.")

    witness.answer_with(lambda call: call.reply(200, SEARXNG))
    page.get_by_role("link", name="Set up web search").click()
    page.get_by_label("Service").select_option("SearXNG")
    page.get_by_label("Address").fill(f"http://127.0.0.1:{witness.port}")
    page.get_by_role("button", name="Save").click()
    main.get_by_role("button", name="Search").click()
    expect(page.locator("#searched")).to_contain_text("https://a.test/")
    expect_accessible(page)


def test_a_member_answers_a_servers_questions(open_tab, server, alice, provider, equip, tmp_path):
    box = McpServer(id="box", command=shlex.join(ASKING))
    box.set_secrets({"LOG": str(tmp_path / "log"), "OLD": "1"})
    box.save()
    equip("assistant", "mcp:box")
    tab = open_tab(server.url, "alice", timezone_id="Asia/Tokyo")
    page, card = tab.page, tab.page.locator(".server-question")
    tab.send()
    provider.next_call().use(("box__ask", {"message": "Which table?", "form": FORM}))
    card.get_by_label("Name").fill("Alice")
    card.get_by_label("Banana", exact=True).check()
    page.reload()
    expect(card.get_by_label("Name")).to_have_value("Alice")
    expect(card.get_by_label("When")).to_have_value("2030-01-31T18:00")
    expect_accessible(page)
    card.get_by_role("button", name="Send answer").click()
    expect(tab.notice).to_have_text("Fruit: Choose at most 1.")
    card.get_by_label("Apple", exact=True).uncheck()
    card.get_by_role("button", name="Send answer").dblclick()
    call = provider.next_call()
    assert json.loads(call.results[0])[1] == {
        **{"name": "Alice", "guests": 2, "when": "2030-01-31T09:00:00.000Z"},
        **{"outside": False, "fruit": ["b"]},
    }

    for button, action in [("Decline", "decline"), ("Not now", "cancel")]:
        call.use(("box__ask", {"message": button, "form": FORM}))
        expect(card.locator(".question-message")).to_have_text(button)
        card.get_by_role("button", name=button).click()
        call = provider.next_call()
        assert json.loads(call.results[-1]) == [action, None]

    call.use(("box__visit", {"url": f"{server.url}/healthz"}))
    expect(card.locator("strong")).to_have_text("127.0.0.1")
    assert len(page.context.pages) == 1
    with page.context.expect_page() as opened:
        card.get_by_role("link", name="Open in a new tab").click()
    assert opened.value.evaluate("window.opener") is None
    opened.value.close()
    page.keyboard.press("Escape")
    tab.expect_interrupted()
    expect(card).to_have_count(0)
