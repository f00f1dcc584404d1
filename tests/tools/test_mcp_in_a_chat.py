"""What an MCP server gives reaches the model, the workspace and staff."""

import base64
import shlex

import pytest
from django.urls import reverse

from agents.models import McpServer, Provider
from tests.loop.test_images import widths
from tests.support import scripted_mcp
from tests.support.pictures import plain
from tests.support.waiting import eventually
from tests.support.workspace import workspace_of

TASK = {
    "name": "<slow>",
    "inputSchema": {"type": "object"},
    "execution": {"taskSupport": "required"},
}


@pytest.fixture
def box(equip):
    script = {"instructions": "Act before you speak.", "tools": [*scripted_mcp.TOOLS, TASK]}
    equip("assistant", "mcp:box", instructions="Be kind.")
    command = shlex.join(scripted_mcp.command("2025-11-25", **script))
    return McpServer.objects.create(id="box", command=command)


@pytest.mark.parametrize("is_error", [False, True])
def test_an_image_lands_in_the_workspace_and_reaches_a_model_that_sees(
    box, alice, chat, provider, is_error
):
    Provider.objects.update(can_see_images=True)
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(plain(33)).decode()}
    given = {"content": [image], "structuredContent": {"width": 33}, "isError": is_error}
    reports = [{"progress": 1, "total": 2, "message": "Drawing"}]

    run = alice.api.say(chat)
    provider.next_call().use(("box__act", {"result": given, "reports": reports}))
    provider.next_call().say("Done").finish()
    run = alice.api.ended(run)

    [(path, data)] = workspace_of(alice.api, chat).items()
    step, result = run["steps"][1], dict(provider.calls[1].messages)["tool"]
    assert data == plain(33)
    assert [change["path"] for change in run["changes"]] == [path]
    assert widths(provider.calls[1]) == [33]
    assert f'[Image: {path}]\n\n[Structured content]\n{{"width": 33}}' in result
    assert (step["state"] == "failed", result.startswith("Error: ")) == (is_error, is_error)
    assert step["output"].strip() == "50% Drawing"


def test_a_servers_instructions_go_once_to_each_agent_that_has_its_tools(
    box, equip, alice, chat, provider
):
    equip("writer")
    equip("assistant", "mcp:box", delegates=["writer"])
    run = alice.api.say(chat)
    provider.next_call().use(("delegate", {"agent": "writer", "task": "Write"}))
    provider.next_call().say("Written").finish()
    provider.next_call().say("Done").finish()
    alice.api.ended(run)

    first, writers, last = (call.history[0]["content"] for call in provider.calls)

    assert first.startswith("Be kind.\n\nThe MCP server box wrote")
    assert (first.count("\n> Act before you speak.\n"), last) == (1, first)
    assert "Act before" not in writers


def test_staff_set_the_timeout_and_see_why_a_tool_is_not_offered(box, root, sam):
    change, reason = "/admin/agents/mcpserver/box/change/", "It runs only as an MCP task"
    assert "greater than or equal to 1" in root.site.submit(change, command="x", timeout=0).text
    root.site.submit(change, command=box.command, timeout=900)

    root.site.submit("/admin/agents/mcpserver/", action="list_tools", _selected_action="box")

    assert McpServer.objects.get().address().timeout == 900
    assert f"&lt;slow&gt; of box is not offered. {reason}" in root.site.get("/admin/").text
    page = sam.site.get(reverse("edit_agent", args=["assistant"])).text
    assert f"<code>&lt;slow&gt;</code> is not offered. {reason}" in page


def test_people_see_a_tools_title_and_approve_its_exact_name(alice, chat, provider, equip):
    log = {"name": "git_log", "title": "Show <b>the</b> log", "inputSchema": {"type": "object"}}
    equip("assistant", "mcp:git", approvals=["mcp:git"])
    command = shlex.join(scripted_mcp.command("2025-11-25", tools=[log]))
    McpServer.objects.create(id="git", command=command)

    run = alice.api.say(chat)
    provider.next_call().use(("git__git_log", {}))

    assert alice.api.step_in(run, "awaiting_approval")["name"] == "git__git_log"
    asked = "asks to use “Git: show &lt;b&gt;the&lt;/b&gt; log”"
    eventually(lambda: asked in alice.site.get(f"/chats/{chat}").text)
    assert "<samp>git__git_log<" in alice.site.get(f"/chats/{chat}").text
