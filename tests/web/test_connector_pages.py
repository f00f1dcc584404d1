"""The pages of MCP servers and of the search service."""

import json

from agents.models import McpServer, SearchService
from tests.api.test_connectors import COMMAND, audited
from tests.builtin_tools.test_web_search import SEARXNG

LIST = "/manage/connectors"
BOX = f"{LIST}/mcp/box"


def test_a_pasted_server_is_checked_edited_and_removed(root, sam, equip):
    site = root.site
    entry = {"command": COMMAND, "env": {"KEY": "very-secret", "MODE": "a"}, "alwaysAllow": ["a"]}
    refused = site.submit(f"{LIST}/add", text=json.dumps({"box": entry | {"cwd": "/"}})).text
    assert "“cwd” is not supported" in refused
    assert "very-secret" not in refused

    for _ in range(2):
        assert (
            site.submit(f"{LIST}/add", text=json.dumps({"box": entry})).headers["Location"] == BOX
        )
    assert "alwaysAllow" in site.get(BOX).text
    assert "Look &lt;around&gt;" in site.post(f"{BOX}/check").text
    assert "2 tools" in site.post(f"{BOX}/check?row").text
    assert "mcp/box" not in sam.site.get(LIST).text

    site.submit(BOX, command=COMMAND, secrets="MODE=b\nMORE=c")
    secrets = {"KEY": "very-secret", "MODE": "b", "MORE": "c"}
    assert McpServer.objects.get().address().secrets == secrets
    assert "Stored: KEY, MODE, MORE." in site.get(BOX).text
    assert "already exists" in site.submit(f"{LIST}/new-server", id="box", command="x").text

    equip("assistant", "mcp:box")
    assert "<li><div>Assistant" in site.get(f"{BOX}/remove").text
    for _ in range(2):
        assert site.post(f"{BOX}/remove").headers["Location"] == LIST
    assert [action for action, _ in audited()] == [
        f"{v}_connector" for v in ("add", "change", "remove")
    ]


def test_secrets_that_can_no_longer_be_read_are_asked_for_again(root):
    McpServer.objects.create(id="box", command=COMMAND, encrypted_secrets="unreadable")
    root.site.submit(BOX, command=COMMAND)
    assert "must enter it again" in root.site.post(f"{BOX}/check").text

    root.site.submit(BOX, command=COMMAND, secrets="KEY=new")

    assert McpServer.objects.get().address().secrets == {"KEY": "new"}


def test_staff_set_up_web_search_and_try_it(sam, witness):
    site, search = sam.site, f"{LIST}/search"
    assert "address of your SearXNG" in site.submit(search, kind="searxng").text
    assert site.post(f"{search}/check").status_code == 409
    site.submit(search, kind="searxng", base_url=f"http://127.0.0.1:{witness.port}")
    witness.answer_with(lambda call: call.reply(200, SEARXNG))

    assert "https://a.test/" in site.post(f"{search}/check", data={"query": "tea"}).text

    assert "Working" in site.get(LIST).text
    site.submit(f"{search}/remove")
    assert not SearchService.objects.exists()


def test_the_admin_writes_to_the_audit_log_too(root):
    admin = "/admin/agents/mcpserver"
    root.site.submit(f"{admin}/add/", id="box", command="run")
    root.site.submit(f"{admin}/box/delete/", post="yes")

    assert audited() == [("add_connector", "box"), ("remove_connector", "box")]
