"""What staff open to members, and how that bounds a member's agent."""

import pytest
from django.contrib.auth.models import Group

from agents.models import Agent, AuditEntry, McpServer, OpenTool
from tests.support.provider import task
from tests.support.toolbox import READ, WRITE, open_to_members

ROUTE, PAGE = "/api/member-tools", "/manage/member-tools"


def open_to(person):
    return {
        tool["name"]: tool["alwaysAsks"] for tool in person.api.ok("GET", "/api/tools")["tools"]
    }


@pytest.fixture
def team(alice):
    return alice.user.groups.create(name="Team")


@pytest.fixture
def chat_with(equip):
    """Returns a chat of the sender's with an agent that the maker has shared with them."""

    def chat_with(maker, sender, *tools):
        agent = equip("own", *tools, owner=maker.user)
        agent.people.add(sender.user)
        return sender.api.new_conversation("own")

    return chat_with


def test_staff_open_tools_to_everybody_or_to_groups(box, sam, alice, bob, team):
    assert (open_to(alice), "mcp:box" in open_to(sam)) == ({}, True)

    for _ in range(2):
        sam.api.ok("PUT", ROUTE, json={"name": READ})
    listed = sam.api.ok("PUT", ROUTE, json={"name": "wait", "groups": ["Team"], "alwaysAsks": True})

    assert listed["tools"][1] == {
        "name": "wait",
        "groups": ["Team"],
        "alwaysAsks": True,
        "isRestricted": True,
    }
    assert (open_to(alice), open_to(bob)) == ({"wait": True, READ: False}, {READ: False})
    assert len(sam.api.ok("DELETE", f"{ROUTE}/{READ}")["tools"]) == 1
    assert list(AuditEntry.objects.values_list("action", "target")) == [
        ("withdraw_tool", READ),
        ("open_tool", "wait: Team, always asks first"),
        ("open_tool", f"{READ}: everybody"),
    ]


def test_a_tool_can_be_opened_before_its_server_has_listed_any(sam, alice):
    McpServer.objects.create(id="new", command="true", needs_approval=True)

    sam.api.ok("PUT", ROUTE, json={"name": "mcp:new:a/b"})

    assert open_to(alice) == {"mcp:new:a/b": True}
    assert sam.api.ok("DELETE", f"{ROUTE}/mcp:new:a/b") == {"tools": []}


def test_a_mistake_opens_nothing(sam):
    for body in ({"name": "teleport"}, {"groups": ["Nobody"]}, {"group": ["Team"]}):
        assert sam.api.put(ROUTE, json={"name": "wait"} | body).status_code == 422
    assert "Tick at least one tool" in sam.site.submit(PAGE).text
    assert "is not one of" in sam.site.submit(PAGE, tools="teleport").text

    assert sam.api.ok("GET", ROUTE) == {"tools": []}


def test_the_page_opens_changes_and_withdraws(box, sam, alice, team):
    sam.site.submit(PAGE, tools=["wait", "mcp:box"], groups=team.pk, always_asks="on")
    assert all(open_to(alice).values())
    assert 'value="mcp:box" checked' in sam.site.get(PAGE, params={"tool": "mcp:box"}).text

    sam.site.post(f"{PAGE}/withdraw", data={"tool": "mcp:box"})

    assert open_to(alice) == {"wait": True}


def test_deleting_a_group_or_a_server_opens_nothing_further(box, sam, alice, team):
    open_to_members("wait", groups=[team])
    open_to_members("mcp:box", READ, "mcp:boxes")

    Group.objects.all().delete()
    box.delete()

    assert open_to(alice) == {}
    assert [row.name for row in OpenTool.objects.all()] == ["mcp:boxes", "wait"]
    assert "Nobody, since its groups have been deleted" in sam.site.get(PAGE).text


def test_a_member_gives_an_agent_only_what_is_open(box, alice):
    open_to_members(READ)
    for name in ("wait", "mcp:box", WRITE, "mcp:secret"):
        body = {"name": "Mine", "tools": [name]}
        assert alice.api.refusal("POST", "/api/my/agents", json=body) == "tool_not_allowed"

    made = alice.api.ok("POST", "/api/my/agents", json={"name": "Mine", "tools": [READ]})
    page = f"/my/agents/{made['id']}"
    assert WRITE not in alice.site.get(page).text
    alice.site.submit(page, name="Mine", **{"tool:mcp:box": "allow", "tool:wait": "allow"})
    assert "wait is not one of" in alice.site.submit(page, name="Mine", tools="wait").text
    assert Agent.objects.get(pk=made["id"]).tools == [READ]

    OpenTool.objects.all().delete()
    assert "Staff have not opened it to you" in alice.site.get(page).text


def test_a_run_gets_what_is_open_to_both_the_maker_and_the_sender(
    box, alice, bob, sam, team, chat_with, offered
):
    open_to_members("wait", "mcp:box", groups=[team])
    open_to_members(READ)
    tools = ("wait", "echo", "mcp:box")

    assert offered(bob, chat_with(alice, bob, *tools)) == ["box__read"]
    assert "works without wait, echo. It gets only tools that are open to both" in offered.note
    assert "Echo" not in bob.site.get("/agents/own").text
    assert offered(sam, chat_with(alice, sam, *tools))[:3] == ["wait", "box__read", "box__write"]
    assert offered(alice, chat_with(bob, alice, *tools)) == ["box__read"]
    assert offered(bob, chat_with(sam, bob, *tools)) == ["box__read"]


def test_a_required_approval_holds_whatever_the_agent_says_and_whoever_asks(
    box, alice, sam, chat_with, asked
):
    open_to_members("mcp:box")
    open_to_members(WRITE, always_asks=True)

    chat = chat_with(alice, sam, "mcp:box")

    assert asked(sam, chat, "box__read", "box__write") == ["box__write"]


def test_the_teams_agents_keep_what_staff_gave_them(alice, chat, equip, asked):
    open_to_members("wait", always_asks=True)
    equip("assistant", "wait", "echo")

    assert asked(alice, chat, "wait", "echo") == []


def test_a_members_agent_is_held_to_it_as_a_delegate_too(alice, equip, provider):
    open_to_members("wait")
    equip("own", "wait", "echo", owner=alice.user)
    equip("lead", delegates=["own"], owner=alice.user)

    alice.api.say(alice.api.new_conversation("lead"))
    provider.next_call().use(task("own", "Work"))

    assert provider.next_call().tool_names == ["wait"]


@pytest.mark.parametrize("loss", ["withdrawn", "maker left the group"])
def test_a_withdrawal_reaches_a_call_that_awaits_approval(
    alice, sam, team, chat_with, provider, witness, loss
):
    open_to_members("touch", groups=[team], always_asks=True)
    run = sam.api.say(chat_with(alice, sam, "touch"))
    provider.next_call().use(("touch", {"port": witness.port}))
    step = sam.api.step_in(run, "awaiting_approval")

    if loss == "withdrawn":
        sam.api.ok("DELETE", f"{ROUTE}/touch")
    else:
        alice.user.groups.clear()
    sam.api.ok("POST", f"/api/runs/{run}/steps/{step['id']}/approve")

    following = provider.next_call()
    assert ("taken from you" in following.results[0], following.tool_names) == (True, [])
    assert witness.connections == []
