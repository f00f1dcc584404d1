"""Every way in which a connection ends revokes its tokens, deletes them and closes its sessions."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from agents.chats.deleting import hide_person
from agents.models import AuditEntry, Connection, McpServer, Token
from tests.commands.conftest import unused as unused
from tests.commands.test_backup import succeeds
from tests.connections.conftest import (
    LEFT_OUT,
    WHOAMI,
    connect,
    let_expire,
    note_of_answer,
    state_of,
)
from tests.support.client import Api
from tests.support.waiting import eventually


def test_disconnecting_during_a_refresh_revokes_the_new_token_and_closes_the_session(
    notes, alice, bob, chat, provider, result_of
):
    notes.is_older = True
    for person in (alice, bob):
        connect(person, notes)
    result_of(WHOAMI)
    eventually(lambda: notes.open_streams)
    let_expire(alice)
    notes.authority.may_reply.clear()
    run = alice.api.say(chat)
    eventually(lambda: notes.authority.refreshes)
    alice.api.stop(run)

    with ThreadPoolExecutor() as pool:
        reply = pool.submit(alice.api.ok, "DELETE", "/api/connections/notes")
        eventually(Connection.objects.lapsed().exists)
        notes.authority.may_reply.set()

    assert (reply.result(), notes.authority.revoked) == ({"isRevoked": True}, ["alice"])
    assert Connection.objects.get().user == bob.user
    eventually(lambda: not notes.open_streams)
    assert note_of_answer(alice.api, provider) == LEFT_OUT
    assert alice.api.refusal("DELETE", "/api/connections/notes") == "connection_not_found"


def test_a_server_that_cannot_revoke_is_disconnected_all_the_same(start_remote, add_remote, alice):
    connect(alice, add_remote(start_remote(revokes=False)))

    for _ in range(2):
        assert alice.site.post("/connections/notes/disconnect").status_code == 302

    assert "It did not confirm" in alice.site.get("/connections").text
    assert not Connection.objects.exists()


def test_a_person_who_is_deactivated_or_deleted_is_disconnected(
    notes, root, alice, bob, walt, tess
):
    for person in (alice, bob, walt, tess):
        connect(person, notes)

    for is_active in (False, True):
        root.api.ok("PATCH", "/api/people/alice", json={"isActive": is_active})
    hide_person(bob.user, root.user)
    User.objects.filter(username="walt").delete()

    eventually(lambda: Connection.objects.count() == 1)
    assert sorted(notes.authority.revoked) == ["alice", "bob", "walt"]
    assert state_of(tess) == "connected"


def test_an_admin_disconnects_everybody(notes, root, alice, bob):
    for person in (alice, bob):
        connect(person, notes)
    assert root.api.ok("GET", "/api/mcp-servers/notes/sign-in")["connected"] == 2

    assert root.api.ok("DELETE", "/api/mcp-servers/notes/connections") == {"disconnected": 2}
    assert state_of(alice) == "not_connected"
    connect(root, notes)
    page = root.site.post(reverse("disconnect_all", args=["notes"]), follow_redirects=True)

    assert "1 person was disconnected." in page.text
    eventually(lambda: not Connection.objects.exists())
    assert sorted(notes.authority.revoked) == ["alice", "bob", "root"]
    assert AuditEntry.objects.filter(action="disconnect_all", target="notes").count() == 2


def test_a_new_address_and_a_removal_revoke_at_the_old_one_with_its_client(
    notes, start_remote, root, alice
):
    sign_in, moved = "/api/mcp-servers/notes/sign-in", start_remote()
    client = {"clientId": "team", "clientSecret": "very-secret-client"}
    notes.register(root.api.ok("PATCH", sign_in, json=client)["redirectUri"])
    connect(alice, notes)

    root.api.ok("PATCH", "/api/mcp-servers/notes", json={"url": moved.url})
    root.api.ok("POST", "/api/mcp-servers/notes/check")
    server = McpServer.objects.get()
    assert (server.issuer, server.client_id, server.encrypted_client_secret) == (
        moved.origin,
        "",
        "",
    )
    connect(alice, moved)
    assert root.api.delete("/api/mcp-servers/notes?confirm=true").is_success

    eventually(lambda: not Connection.objects.exists())
    assert notes.authority.revoked == moved.authority.revoked == ["alice"]


@pytest.mark.slow
def test_a_restored_sign_in_refreshes_under_a_new_secret(
    notes, alice, chat, result_of, start_server, unused, tmp_path, cleanup
):
    connect(alice, notes)
    let_expire(alice)
    token = Token.objects.issue(alice.user)
    variables = unused | {"STOPPROJECT_SECRET_KEY": "n" * 50}

    succeeds("backup", tmp_path / "a.zip")
    succeeds("restore", tmp_path / "a.zip", **variables)

    api = cleanup.enter_context(Api(start_server(**variables).url, token))
    assert "alice with" in result_of(WHOAMI, api=api)
    assert notes.authority.refreshes == 1
