"""An agent takes single tools, each allowed, asked for or off."""

import re

import pytest

from agents.models import Agent, McpServer
from tests.support.toolbox import ERASE, READ, WRITE

AGENT, PAGE = "/api/agents/assistant", "/manage/agents/assistant"
FIELDS = {"name": "Assistant", "max_rounds": 5, "max_depth": 1}


def stored():
    return Agent.objects.values_list("tools", "approvals").get(pk="assistant")


def choices_on(page):
    return dict(re.findall(r'name="tool:([^"]+)" value="(\w+)" checked', page))


def test_the_model_gets_only_the_chosen_tools_and_can_call_no_other(
    box, sam, alice, chat, offered, result_of
):
    sam.api.ok("PATCH", AGENT, json={"tools": [READ, ERASE]})

    read, erase = offered(alice, chat)

    assert (read, erase.startswith("box__notes_erase_all")) == ("box__read", True)
    assert result_of(("box__write", {})).startswith("Error: Unknown tool")


@pytest.mark.parametrize(
    ("settings", "waiting"),
    [
        ({"tools": ["mcp:box"], "approvals": [WRITE]}, ["box__write"]),
        ({"tools": [READ, WRITE], "approvals": ["mcp:box"]}, ["box__read", "box__write"]),
        ({"tools": ["mcp:box", READ], "asksBeforeActing": True}, ["box__write"]),
    ],
)
def test_which_calls_wait_for_approval(box, sam, alice, chat, asked, settings, waiting):
    assert settings.items() <= sam.api.ok("PATCH", AGENT, json=settings).items()

    assert asked(alice, chat, "box__read", "box__write") == waiting


def test_a_tool_that_has_gone_is_noted_and_can_be_kept(box, equip, sam, alice, chat, offered):
    tools = ["mcp:box:old", READ, "mcp:lost", "mcp:lost:a"]
    equip("assistant", *tools, approvals=["mcp:box:old"])

    assert offered(alice, chat) == ["box__read"]
    assert offered.note == (
        "These tools are no longer installed: mcp:lost, mcp:lost:a. "
        "The tool mcp:box:old is no longer installed."
    )
    assert sam.api.ok("PATCH", AGENT, json={"tools": [*tools, "wait"]})["approvals"]
    assert "Tools: Wait, 2 tools of box, lost." in sam.site.get("/manage/agents").text
    page = sam.site.get(PAGE).text
    assert (choices_on(page)["mcp:box:old"], page.count("Not installed at present")) == ("ask", 3)


def test_the_api_refuses_a_name_that_would_do_nothing(box, sam):
    McpServer.objects.create(id="new", command="true")
    for settings, words in [
        ({"tools": ["mcp:box:raed"]}, "tools: mcp:box:raed is not known"),
        ({"tools": ["mcp:box:"]}, "is not known"),
        ({"tools": ["mcp:"]}, "is not known"),
        ({"tools": ["mcp:other:read"]}, "is not known"),
        ({"tools": ["mcp:box"], "approvals": ["mcp:box:wirte"]}, "mcp:box:wirte is not known"),
        ({"tools": [READ], "approvals": [WRITE]}, "is not among its tools"),
    ]:
        reply = sam.api.patch(AGENT, json=settings)
        assert (reply.status_code, words in reply.text) == (422, True), settings

    assert sam.api.ok("PATCH", AGENT, json={"tools": ["mcp:new:any"]})["tools"] == ["mcp:new:any"]
    assert choices_on(sam.site.get(PAGE).text)["mcp:new:any"] == "allow"


def test_the_pages_choices_become_lists_and_come_back(box, sam):
    for choices, expected in [
        ({"mcp:box": "allow", WRITE: "ask"}, (["mcp:box"], [WRITE])),
        ({"mcp:box": "allow", WRITE: "off"}, ([READ, ERASE], [])),
        ({"mcp:box": "ask", READ: "allow"}, ([READ, WRITE, ERASE], [WRITE, ERASE])),
        ({"mcp:box": "ask"}, (["mcp:box"], ["mcp:box"])),
        ({READ: "ask"}, ([READ], ["mcp:box"])),
        ({"wait": "ask", READ: "allow"}, (["wait", READ], ["wait"])),
        ({"mcp:box": "off"}, ([], [])),
    ]:
        for _ in range(2):
            posted = {f"tool:{name}": choice for name, choice in choices.items()}
            assert sam.site.submit(PAGE, **FIELDS, **posted).status_code == 302
            assert stored() == expected
            choices = choices_on(sam.site.get(PAGE).text)


def test_a_form_may_still_post_the_lists(box, sam):
    sam.site.submit(PAGE, **FIELDS, tools=["mcp:box", "wait"], approvals=[WRITE, "echo"])
    assert stored() == (["mcp:box", "wait"], [WRITE])

    many = "\n".join(f"t{number}" for number in range(1001))
    refused = sam.site.submit("/admin/agents/agent/assistant/change/", **FIELDS, tools=many)
    assert "At most 1000 tools" in refused.text


def test_the_admin_takes_a_name_on_each_line(box, sam):
    path = "/admin/agents/agent/assistant/change/"

    sam.site.submit(path, **FIELDS, tools=f"wait\r\n {READ}\r\n\r\n", approvals="mcp:box")
    assert f"wait\n{READ}</textarea>" in sam.site.get(path).text
    assert (
        "mcp:box:raed is not one of" in sam.site.submit(path, **FIELDS, tools="mcp:box:raed").text
    )
    assert sam.site.submit(path, **FIELDS).status_code == 302

    assert stored() == (["wait", READ], ["mcp:box"])
