"""A tool that is turned on for one chat."""

import re
from uuid import uuid4

from agents.models import Conversation, McpServer, Member, OpenTool
from tests.support.provider import task
from tests.support.toolbox import READ, WRITE, open_to_members


def turn_on(person, chat, *tools):
    return person.api.patch(f"/api/conversations/{chat}", json={"tools": tools})


def menu_of(person, agent="assistant", **query):
    page = person.site.get(f"/agents/{agent}/tools", params=query).text
    return dict(re.findall(r'<li data-tool="([^"]+)">(.*?)</li>', page, re.DOTALL))


def test_it_is_on_for_that_chat_alone_and_not_for_delegates(alice, chat, equip, provider, offered):
    open_to_members("wait")
    body = {"agentId": "assistant", "tools": ["wait", "wait"]}
    made = alice.api.ok("POST", "/api/conversations", json=body)
    assert made["tools"] == ["wait"]
    assert (offered(alice, made["id"]), offered(alice, chat)) == (["wait"], [])

    equip("assistant", delegates=[equip("writer")])
    alice.api.say(made["id"])
    provider.next_call().use(task("writer", "Write"))

    assert provider.next_call().tool_names == []


def test_only_what_is_open_and_known_can_be_turned_on(alice, sam, chat):
    open_to_members("search_knowledge")
    own = sam.api.new_conversation()
    body = {"agentId": "assistant", "tools": ["wait"]}

    assert alice.api.refusal("POST", "/api/conversations", json=body) == "tool_not_allowed"
    assert turn_on(alice, chat, "wait").json()["error"] == "tool_not_allowed"
    assert "only be given to an agent" in turn_on(alice, chat, "search_knowledge").text
    assert turn_on(sam, own, "teleport").status_code == 422
    assert turn_on(sam, own, *map(str, range(129))).status_code == 413
    assert turn_on(sam, chat, "wait").status_code == 404
    assert turn_on(sam, own, "wait").json()["tools"] == ["wait"]


def test_each_sender_gets_only_what_is_open_to_them(box, alice, tess, walt, chat, offered):
    open_to_members("wait", "mcp:box", groups=[alice.user.groups.create(name="Team")])
    open_to_members(READ)
    Member.objects.create(conversation_id=chat, user=tess.user, role="take_part")
    Member.objects.create(conversation_id=chat, user=walt.user, role="watch")
    turn_on(alice, chat, "wait", "mcp:box")

    assert offered(tess, chat) == ["box__read"]
    assert "without wait, which staff have not opened" in offered.note
    assert "not opened it to you" in menu_of(tess, chat=chat)["wait"]
    assert turn_on(walt, chat).status_code == 404
    assert turn_on(tess, chat, "wait").json()["tools"] == ["wait"]
    assert offered(alice, chat) == ["wait"]


def test_it_weakens_no_approval(box, alice, chat, equip, asked):
    open_to_members("mcp:box", "echo")
    open_to_members("wait", always_asks=True)
    turn_on(alice, chat, READ, WRITE, "wait", "echo")
    names = ["box__read", "box__write", "echo", "wait"]

    equip("assistant", "echo", approvals=["echo"])
    assert asked(alice, chat, *names) == ["echo", "wait"]
    equip("assistant", READ, approvals=["mcp:box"])
    assert asked(alice, chat, *names) == ["box__read", "box__write", "wait"]
    equip("assistant", approvals=[], asks_before_acting=True)
    assert asked(alice, chat, *names) == names[1:]
    box.needs_approval = True
    box.save()
    assert asked(alice, chat, "box__read") == ["box__read"]


def test_turning_it_off_reaches_a_call_that_awaits_approval(alice, chat, provider, witness):
    open_to_members("touch", always_asks=True)
    turn_on(alice, chat, "touch")
    run = alice.api.say(chat)
    provider.next_call().use(("touch", {"port": witness.port}))
    step = alice.api.step_in(run, "awaiting_approval")

    alice.site.post(f"/chats/{chat}/tools", data={"tool": "touch", "on": "false"})
    alice.api.ok("POST", f"/api/runs/{run}/steps/{step['id']}/approve")

    assert "taken from you" in provider.next_call().results[0]
    assert witness.connections == []


def test_a_members_agent_gets_nothing_from_a_chat_that_its_maker_lacks(alice, sam, equip, offered):
    open_to_members("wait")
    equip("own", owner=alice.user).people.add(sam.user)
    chat = sam.api.new_conversation("own")

    assert "maker of this agent" in turn_on(sam, chat, "echo").text
    assert "maker of this agent" in menu_of(sam, "own")["echo"]
    assert turn_on(sam, chat, "wait").is_success
    OpenTool.objects.all().delete()
    assert offered(sam, chat) == []


def test_a_new_chats_first_message_brings_its_tools(alice, provider):
    open_to_members("wait")
    path, fields = f"/chats/{uuid4()}/send", {"text": "Hi", "new_agent": "assistant"}

    assert alice.site.post(path, data=fields | {"tools": "echo"}).status_code == 403
    assert not Conversation.objects.exists()
    alice.site.post(path, data=fields | {"tools": "wait"})

    assert provider.next_call().tool_names == ["wait"]


def test_the_menu_says_why_a_tool_cannot_be_turned_on(box, alice, equip):
    assert "not opened any tools" in alice.site.get("/agents/assistant/tools").text
    open_to_members("web_search", "wait", "search_knowledge", READ)
    equip("assistant", "wait")

    menu = menu_of(alice, on="echo")

    assert list(menu) == ["web_search", "wait", "echo", READ]
    assert "No search service is set up." in menu["web_search"]
    assert "Assistant has this in every chat." in menu["wait"]
    assert "Staff have not opened it to you." in menu["echo"]


def test_a_name_with_a_nul_is_refused_although_its_server_has_listed_nothing(alice, chat):
    McpServer.objects.create(id="new", command="true")
    open_to_members("mcp:new")

    def status_of(name):
        data = {"tool": name, "on": "true"}
        return alice.site.post(f"/chats/{chat}/tools", data=data).status_code

    assert (status_of("mcp:new:a\0"), status_of("mcp:new:a") < 300) == (422, True)
