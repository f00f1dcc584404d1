"""From a check that notices a sign-in, through the consent page, to a stored token."""

import json

import httpx
import pytest
from django.urls import reverse
from starlette.responses import HTMLResponse, JSONResponse, Response

from agents.connections.store import MAX_RECORDS
from agents.errors import ToolError
from agents.models import AuditEntry, Connection, McpServer, SignInRecord
from tests.connections.conftest import WHOAMI, begin, check, come_back, connect, state_of

METADATA = "/.well-known/oauth-authorization-server"
SIGN_IN = "/api/mcp-servers/notes/sign-in"


def publish(remote, **changes):
    remote.replies.pop(METADATA, None)
    published = httpx.get(remote.origin + METADATA, trust_env=False).json()
    remote.replies[METADATA] = JSONResponse(published | changes)


def refusal_to_connect(person):
    return person.site.post("/connections/notes/connect", follow_redirects=True).text


def test_adding_a_server_notices_its_sign_in_and_an_admins_own_lists_its_tools(start_remote, root):
    remote = start_remote()
    root.api.ok("POST", "/api/mcp-servers", json={"id": "notes", "url": remote.url})
    added = root.api.ok("POST", "/api/mcp-servers/notes/check")
    assert (added["state"], remote.authority.clients) == ("needs_sign_in", {})
    assert root.api.ok("GET", SIGN_IN)["issuer"] == remote.origin

    connect(root, remote)
    root.api.ok("POST", "/api/mcp-servers/notes/check")

    assert [tool["name"] for tool in McpServer.objects.get().listed_tools] == ["whoami", "hold"]
    assert "1 person is connected" in root.site.get(reverse("mcp_server", args=["notes"])).text


def test_a_pasted_address_leads_to_connect_and_then_to_its_tools(start_remote, root):
    remote, site = start_remote(), root.site
    pasted = json.dumps({"notes": {"url": remote.url}})
    page = site.submit("/manage/connectors/add", text=pasted).headers["Location"]

    assert "Connect notes" in site.post(f"{page}/check").text
    connect(root, remote)
    assert "whoami" in site.post(f"{page}/check").text

    site.submit(page, url=remote.url, timeout=9)
    assert state_of(root) == "connected"


def test_a_sign_in_is_bound_to_its_person_and_browser_and_works_once(notes, alice, bob, server):
    url = begin(alice.site)
    asked = httpx.URL(url).params
    assert (asked["resource"], asked["code_challenge_method"]) == (notes.url, "S256")
    callback = notes.allow(url, "alice")

    assert "begun by somebody else" in come_back(bob.site, callback)
    begin(bob.site)
    assert "begun by somebody else" in come_back(bob.site, callback)
    assert "in another browser" in come_back(alice.site_at(server), callback)
    assert notes.authority.issued == []

    for _ in range(2):
        assert "You are connected to notes." in come_back(alice.site, callback)
    assert notes.seen.count(("POST", "/token")) == 1
    assert (state_of(alice), state_of(bob)) == ("connected", "not_connected")
    alice.api.ok("DELETE", "/api/connections/notes")
    assert "has expired" in come_back(alice.site, callback)


def test_a_reply_that_declines_or_names_another_issuer_connects_nothing(notes, alice):
    assert "Access was declined." in come_back(alice.site, notes.allow(begin(alice.site), ""))

    callback = notes.allow(begin(alice.site), "alice").copy_set_param("iss", "https://other.test")
    assert "did not come from" in come_back(alice.site, callback)
    callback = notes.allow(begin(alice.site), "alice")
    elsewhere = callback.copy_with(path="/connections/notes/callback/other")
    assert "did not come from" in come_back(alice.site, elsewhere)

    assert (notes.authority.issued, state_of(alice)) == ([], "not_connected")


def test_unfinished_sign_ins_do_not_pile_up(notes, alice):
    for _ in range(MAX_RECORDS + 1):
        url = begin(alice.site)

    assert SignInRecord.objects.count() == MAX_RECORDS
    assert "You are connected" in come_back(alice.site, notes.allow(url, "alice"))


def test_only_somebody_who_can_use_its_tools_sees_a_server_or_connects(notes, alice, bob, equip):
    connect(alice, notes)
    equip("assistant")

    assert bob.api.ok("GET", "/api/connections")["connections"] == []
    assert "None of your agents" in bob.site.get("/connections").text
    for person in (alice, bob):
        assert person.site.post("/connections/notes/connect").status_code == 404
    assert state_of(alice) == "connected"


def test_an_admin_gives_the_client_where_the_app_cannot_register(
    start_remote, add_remote, root, alice, result_of
):
    remote = add_remote(start_remote(registers=False))
    assert "An admin must first register" in refusal_to_connect(alice)
    uri, page = root.api.ok("GET", SIGN_IN)["redirectUri"], reverse("edit_sign_in", args=["notes"])
    assert uri in root.site.get(page).text
    remote.register(uri)
    assert "needs its client ID" in root.site.submit(page, secret="wrong").text
    assert root.api.refusal("PATCH", SIGN_IN, json={"clientId": "é"}) == "invalid_client"

    root.site.submit(page, client_id="team", secret="wrong", scopes=" read  write")
    assert "client ID or secret" in come_back(alice.site, remote.allow(begin(alice.site), "alice"))
    reply = root.api.ok("PATCH", SIGN_IN, json={"clientSecret": "very-secret-client"})
    root.site.submit(page, client_id="team", scopes="read write")
    connect(alice, remote)

    assert (reply["hasClientSecret"], reply["scopes"]) == (True, "read write")
    rows = [*McpServer.objects.values(), *Connection.objects.values()]
    assert "very-secret" not in f"{reply} {root.site.get(page).text} {rows}"
    assert result_of(WHOAMI).startswith("alice")
    assert AuditEntry.objects.filter(action="set_sign_in").count() == 2

    assert not root.api.ok("PATCH", SIGN_IN, json={"clientId": "other"})["hasClientSecret"]
    assert state_of(alice) == "not_connected"


def test_unusable_metadata_is_refused_in_words(notes, root, alice):
    server = McpServer.objects.get()
    for changes, words in [
        ({"authorization_endpoint": "javascript:alert(1)"}, "Expected an http or https URL"),
        ({"issuer": "https://other.test"}, "has a different issuer"),
        ({"padding": "x" * 300_000}, "publishes no authorization server metadata"),
    ]:
        publish(notes, **changes)
        with pytest.raises(ToolError, match=words):
            check(server, root)
        assert words in refusal_to_connect(alice)

    publish(notes, code_challenge_methods_supported=["plain"])
    assert "does not offer PKCE" in refusal_to_connect(alice)


def test_a_server_that_was_public_is_not_followed_into_a_private_network(notes, alice):
    """Its name now leads to loopback, as any name in its metadata might."""
    McpServer.objects.update(network="public")
    notes.seen.clear()

    assert "leads to 127.0.0.1, which is in a private network" in refusal_to_connect(alice)
    assert notes.seen == []


def test_a_server_that_wants_a_key_or_has_one_needs_no_sign_in(start_remote, root):
    remote = start_remote()
    remote.replies["/old"] = Response(status_code=307, headers={"Location": "/mcp"})
    keyed = McpServer(id="notes", url=remote.url)
    keyed.set_secrets({"Authorization": "Bearer key"})
    keyed.save()
    assert check(keyed, root).sign_in is None
    assert root.api.refusal("PATCH", SIGN_IN, json={"clientId": "a"}) == "no_sign_in"

    remote.replies["/mcp"] = Response(status_code=401)
    for path in (METADATA, "/.well-known/oauth-protected-resource/mcp"):
        remote.replies[path] = Response(status_code=404)
    moved = McpServer.objects.create(id="moved", url=f"{remote.origin}/old")
    assert check(moved, root).sign_in is None
    assert ("GET", METADATA) in remote.seen


def test_a_check_during_an_outage_disconnects_nobody_but_a_new_issuer_does(
    notes, start_remote, root, alice
):
    connect(alice, notes)
    for outage in (Response(status_code=503), HTMLResponse("Back soon")):
        notes.replies["/mcp"] = outage
        with pytest.raises(ToolError):
            check(McpServer.objects.get(), root)
        assert state_of(alice) == "connected"

    other = start_remote().origin
    metadata = JSONResponse({"resource": notes.url, "authorization_servers": [other]})
    notes.replies = {"/.well-known/oauth-protected-resource/mcp": metadata}
    assert begin(alice.site).startswith(notes.origin)
    with pytest.raises(ToolError):
        check(McpServer.objects.get(), root)

    assert state_of(alice) == "not_connected"
    assert begin(alice.site).startswith(other)
