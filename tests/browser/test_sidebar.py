"""The sidebar among many agents, and lists that follow another tab."""

import re

import pytest
from playwright.sync_api import expect

from agents.chats import agent_list
from agents.models import Agent, Conversation, Project
from tests.browser.test_accessibility import AXE, FINDINGS, RULES
from tests.support.crowd import store_agents, store_crowd
from tests.support.provider import task

pytestmark = pytest.mark.browser


def passes_axe(page):
    page.evaluate(AXE.read_text())
    for scheme, rules in RULES.items():
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        assert page.evaluate(FINDINGS, rules) == []


def test_agents_are_found_and_pinned_and_every_list_follows_another_tab(tab, alice, provider):
    store_agents(30)
    Agent.objects.filter(pk="a25").update(description="Knows the tax rules")
    project = Project.objects.create(owner=alice.user, name="Q3 report")
    Conversation.objects.create(
        owner=alice.user, agent_id="assistant", title="Figures", project=project
    )
    page, other = tab.page, tab.another("/agents?show=pinned").page
    page.get_by_role("link", name="Find an agent").click()

    search = page.get_by_role("searchbox", name="Search agents")
    search.fill("taxi")
    expect(page.locator("#directory")).to_contain_text("No agent here has")
    search.fill("tax")
    search.press("Enter")
    page.wait_for_url("**/agents?q=tax")
    expect(page.locator("#directory li")).to_have_count(1)
    page.get_by_role("button", name="Pin Agent 25").dblclick()
    expect(page.get_by_role("button", name="Pin Agent 25", pressed=True)).to_be_visible()
    expect(other.locator("#directory li")).to_contain_text("Knows the tax rules")
    expect(other.locator("#agent-a25")).to_be_visible()
    passes_axe(page)

    page.locator("#directory").get_by_role("link", name="Agent 25").click()
    tab.answering(provider)
    expect(other.locator("#directory li")).to_contain_text("Answering")
    passes_axe(page)
    other.get_by_role("button", name="Pin Agent 25").click()
    expect(other.locator("#directory")).to_contain_text("Pin an agent")

    chat = page.url.rpartition("/")[2]
    for path, change, words in [
        ("/chats?q=pears", {"title": "Pears"}, "Pears"),
        ("/chats?archived", {"place": "archived"}, "Pears"),
        ("/chats", {"place": None}, "Pears"),
    ]:
        other.goto(path)
        expect(other.locator("#all-chats")).not_to_contain_text(words)
        alice.api.ok("PATCH", f"/api/conversations/{chat}", json=change)
        expect(other.locator("#all-chats")).to_contain_text(words)

    figures = page.locator("#sidebar").get_by_role("link", name="Figures")
    expect(figures).to_be_visible()
    page.get_by_label("Chats in Q3 report").click()
    expect(other.locator("#sidebar").get_by_role("link", name="Figures")).to_be_hidden()
    page.reload()
    expect(page.get_by_role("link", name="Q3 report")).to_be_visible()
    expect(figures).to_be_hidden()


def test_many_projects_start_folded_so_that_todays_chats_are_in_view(tab, alice):
    loose, filed, *_ = store_crowd(alice.user, agents=1, chats=40, projects=5)
    page, unfolded = tab.page, tab.page.locator("[data-fold][open]")

    page.goto(filed.get_absolute_url())
    expect(page.locator(f"#chat-{filed.pk}")).to_be_in_viewport()
    expect(page.locator(f"#chat-{loose.pk}")).to_be_in_viewport()
    page.get_by_label("Chats in Project 3").click()
    expect(unfolded).to_have_count(2)
    page.goto("/")
    expect(unfolded).to_have_count(1)
    expect(unfolded).to_contain_text("Chat 7")


def test_a_busy_agents_stop_is_in_view_and_stays_under_the_pointer(tab, alice, provider, equip):
    for agent in store_agents(30)[:12]:
        agent_list.pin(alice.user, agent.pk)
    equip("assistant", delegates=["a20"])
    page = tab.page
    page.reload()

    def stop_of(name):
        return page.get_by_role("button", name=re.compile(f"^Stop and discard {name}’s"))

    def start(agent_id):
        chat = alice.api.ok("POST", "/api/conversations", json={"agentId": agent_id})["id"]
        return alice.api.say(chat), provider.next_call()

    first, _ = start("a25")
    expect(stop_of("Agent 25")).to_be_in_viewport(ratio=1)
    start("assistant")[1].use(task("a20", "Write it"))
    nested = provider.next_call()
    stop_of("Agent 20").hover()
    aimed_at = stop_of("Agent 20").bounding_box()

    start("a11")  # It is pinned, below the fold.
    expect(stop_of("Agent 11")).to_be_in_viewport(ratio=1)
    alice.api.stop(first)
    expect(stop_of("Agent 25")).to_have_count(0)
    start("a29")
    expect(stop_of("Agent 29")).to_be_in_viewport(ratio=1)
    assert stop_of("Agent 20").bounding_box() == aimed_at
    page.mouse.down()
    page.mouse.up()
    nested.wait_for_hang_up()
    page.mouse.move(900, 300)
    expect(page.locator("#agent-a20")).to_have_count(0)

    page.set_viewport_size({"width": 320, "height": 568})
    page.get_by_role("button", name="Agents and chats").click()
    for name in ("Agent 11", "Agent 29"):
        expect(stop_of(name)).to_be_in_viewport(ratio=1)
