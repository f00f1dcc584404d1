"""MCP servers and the search service: adding, checking, changing and removing them."""

import json
import shlex
import sys

import pytest

from agents.models import Agent, AuditEntry, Conversation, McpServer, SearchService
from tests.builtin_tools.test_web_search import SEARCH, SEARXNG
from tests.support import scripted_mcp
from tests.tools.test_mcp_in_a_chat import TASK

SERVERS, BOX, PASTE = "/api/mcp-servers", "/api/mcp-servers/box", "/api/import/mcp-servers"
LOOK = {
    "name": "look",
    "title": "Look <around>",
    "description": "Looks, with very-secret.",
    "inputSchema": {"type": "object"},
    "annotations": {"readOnlyHint": True},
}
COMMAND = shlex.join(scripted_mcp.command(tools=[*scripted_mcp.TOOLS, LOOK, TASK]))
DYING = shlex.join(
    [sys.executable, "-Sc", "import os; raise SystemExit('Bad ' + os.environ['KEY'])"]
)
SECRETS = {"KEY": "very-secret"}


def audited():
    return list(
        AuditEntry.objects.filter(action__endswith="connector")
        .order_by("pk")
        .values_list("action", "target")
    )


def test_a_server_is_added_checked_mended_and_removed(root, server, equip):
    api = root.api
    made = api.post(SERVERS, json={"id": "box", "command": DYING, "secrets": SECRETS})
    assert made.status_code == 201
    assert made.json().items() >= {"state": "unchecked", "timeout": 300, "isShared": False}.items()
    assert api.refusal("POST", SERVERS, json={"id": "box", "command": "x"}) == "id_taken"

    failed = api.ok("POST", f"{BOX}/check")
    assert (failed["state"], failed["secretNames"]) == ("failing", ["KEY"])
    assert failed["lastError"].endswith("it exited, saying: Bad [secret]")
    assert "Bad [secret]" in root.site.get("/manage/connectors").text

    assert api.ok("PATCH", BOX, json={"command": COMMAND, "timeout": 9})["state"] == "unchecked"
    working = api.ok("POST", f"{BOX}/check")
    assert (working["state"], working["lastError"], working["timeout"]) == ("working", None, 9)
    assert working["tools"][1] == {
        **{"name": "look", "title": "Look <around>"},
        **{"description": "Looks, with [secret].", "readOnly": True},
    }
    assert [each["name"] for each in working["leftOut"]] == ["<slow>"]
    assert api.ok("GET", SERVERS) == {"servers": [api.ok("GET", BOX)]}
    assert McpServer.objects.get().address().secrets == SECRETS
    assert "very-secret" not in server.log

    equip("assistant", "echo", "mcp:box:look", "mcp:box2", approvals=["mcp:box:look"])
    assert "It is used by assistant." in api.delete(BOX).json()["message"]
    assert api.delete(BOX, params={"confirm": True}).status_code == 204
    assert Agent.objects.values_list("tools", "approvals").get() == (["echo", "mcp:box2"], [])
    assert api.refusal("GET", BOX) == "connector_not_found"
    assert audited() == [(f"{verb}_connector", "box") for verb in ("add", "change", "remove")]


def test_a_removed_server_is_turned_off_in_chats(root, chat):
    McpServer.objects.create(id="box", command="run")
    others = ["mcp:box2", "mcp:BOX", "echo"]
    Conversation.objects.update(tools=["mcp:box", "mcp:box:look", *others])

    assert root.api.delete(BOX).status_code == 204

    assert Conversation.objects.get(pk=chat).tools == others


def test_runs_keep_a_servers_state_tools_and_last_error(root, equip, result_of):
    root.api.ok("POST", SERVERS, json={"id": "box", "command": COMMAND})
    equip("assistant", "mcp:box")

    assert "died" in result_of(("box__act", {"dies": True}))

    found = root.api.until_ok(BOX, lambda box: box["lastError"] and box["state"] == "working")
    assert found["lastError"].startswith("The MCP server box died")
    assert ([tool["name"] for tool in found["tools"]], found["agents"]) == (
        ["act", "look"],
        ["assistant"],
    )


def test_wrong_settings_are_refused(root):
    url = "http://127.0.0.1:9/mcp"
    for body, fault in [
        ({}, "either a command or an address"),
        ({"command": "x", "url": url}, "either a command or an address"),
        ({"id": "a b", "command": "x"}, "id: "),
        ({"id": "a" * 25, "command": "x"}, "id: "),
        ({"command": "x '"}, "command: "),
        ({"command": "x", "timeout": 0}, "timeout: "),
        ({"url": "ftp://a.test"}, "url: "),
        ({"url": f"{url}?key=very-secret"}, "its own field"),
        ({"url": url, "secrets": {"A": "very-secret\nB: c"}}, "one line"),
        ({"command": "x", "secrets": {"A=very-secret": ""}}, "name is empty"),
        ({"command": "x", "secrets": {"A": "a" * 20_000}}, "20,000"),
    ]:
        refused = root.api.post(SERVERS, json={"id": "box"} | body)
        assert (refused.status_code, fault in refused.text) == (422, True), refused.text
        assert "very-secret" not in refused.text
    assert not McpServer.objects.exists()


def test_secrets_follow_no_server_to_another_host_and_a_hidden_one_survives_a_change(root):
    api = root.api
    api.ok("POST", SERVERS, json={"id": "box", "url": "http://a.test/", "secrets": SECRETS})
    assert api.ok("PATCH", BOX, json={"url": "http://a.test/mcp"})["secretNames"] == ["KEY"]
    assert "secrets again" in api.patch(BOX, json={"url": "http://b.test/"}).text

    changes = {"url": None, "command": "run --token very-secret", "secrets": None}
    shown = api.ok("PATCH", BOX, json=changes)
    assert (shown["command"], shown["secretNames"]) == ("run --token '[secret]'", [])
    api.ok("PATCH", BOX, json={"command": shown["command"], "isShared": True})
    assert "real value" in api.patch(BOX, json={"command": shown["command"] + " -v"}).text
    assert McpServer.objects.get().command == changes["command"]
    for path in ("/manage/connectors", "/manage/connectors/mcp/box", "/admin/agents/mcpserver/"):
        assert "very-secret" not in root.site.get(path).text


def test_a_paste_adds_all_or_nothing_and_overwrites_none(root):
    def paste(servers):
        return root.api.post(PASTE, json={"text": json.dumps({"mcpServers": servers})}).json()

    servers = {
        "My Files": {"command": "run", "args": ["a b", "--key", "k1"], "env": {"A": "1\n茶"}},
        "github.com/example-owner/issue-tools": {"url": "http://a.test/", "headers": SECRETS},
        "搜索": {"command": "one"},
        "地图": {"command": "two"},
        "off": {"command": "run", "disabled": True},
    }
    refused = paste(servers | {"old": {"type": "sse"}, "bad": {"url": "a.test"}})
    assert [line[:6] for line in refused["message"].splitlines()] == ["“old”:", "“bad”:"]
    assert (McpServer.objects.count(), audited()) == (0, [])

    pasted, ids = paste(servers), ["my-files", "owner-issue-tools", "server", "server-2"]
    assert [each["id"] for each in pasted["added"]] == ids
    for said in (
        "named my-files here",
        "seems to hold a secret",
        "“off”: It is marked as disabled",
    ):
        assert said in " ".join(pasted["notes"])
    address = McpServer.objects.get(pk="my-files").address()
    assert (address.command, address.secrets) == (("run", "a b", "--key", "k1"), {"A": "1\n茶"})

    assert paste(servers)["unchanged"] == ids
    assert "Another server is named my-files" in paste({"my files": {"command": "x"}})["message"]
    assert McpServer.objects.get(pk="my-files").address() == address


@pytest.fixture
def service(sam, witness):
    body = {
        "kind": "searxng",
        "baseUrl": f"http://127.0.0.1:{witness.port}",
        "apiKey": "very-secret",
    }
    return f"/api/search-services/{sam.api.ok('POST', '/api/search-services', json=body)['id']}"


def test_staff_try_change_and_remove_the_search_service(service, sam, witness, equip):
    api = sam.api
    witness.answer_with(lambda call: call.reply(200, SEARXNG))
    tried = api.ok("POST", f"{service}/check", json={"query": "tea"})
    assert tried["results"] == [{"title": "A", "url": "https://a.test/"}]
    assert (tried["service"]["state"], witness.calls[0].path) == (
        "working",
        "/search?q=tea&format=json",
    )
    witness.answer_with(lambda call: call.reply(403, {}))
    assert "search.formats" in api.ok("POST", f"{service}/check")["service"]["lastError"]

    second = {"kind": "perplexity"}
    assert api.refusal("POST", "/api/search-services", json=second) == "search_service_exists"
    assert "key again" in api.patch(service, json=second | {"baseUrl": ""}).text
    changed = api.ok("PATCH", service, json=second | {"baseUrl": "", "apiKey": None})
    assert changed.items() >= {"baseUrl": "https://api.perplexity.ai", "hasKey": False}.items()
    assert api.ok("GET", "/api/search-services") == {"services": [changed]}

    equip("assistant", "web_search")
    assert api.refusal("DELETE", service) == "connector_in_use"
    assert api.delete(service, params={"confirm": True}).status_code == 204
    assert not SearchService.objects.exists()


def test_runs_keep_the_search_services_state(service, sam, witness, equip, result_of):
    equip("assistant", "web_search")
    for status, state in [(500, "failing"), (200, "working")]:
        witness.answer_with(lambda call, status=status: call.reply(status, SEARXNG))
        result_of(SEARCH)
        found = sam.api.ok("GET", service)
        assert (found["state"], found["lastError"]) == (
            state,
            "The search service answered HTTP 500.",
        )
