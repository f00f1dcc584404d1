"""A run uses its sender's token, which is refreshed once, and never lost."""

import pytest
from starlette.responses import Response

from agents.connections.sdk import TOKEN_SECONDS
from agents.models import Connection, McpServer, Member, SignInRecord
from tests.connections.conftest import (
    LEFT_OUT,
    WHOAMI,
    begin,
    come_back,
    connect,
    let_expire,
    note_of_answer,
    state_of,
)
from tests.support.waiting import eventually

ALICE = "alice with [secret]"


def test_each_sender_uses_their_own_token_in_a_shared_chat_and_in_a_delegate(
    notes, alice, tess, chat, provider, equip, result_of, server
):
    Member.objects.create(conversation_id=chat, user=tess.user, role="take_part")
    connect(alice, notes)
    assert ALICE in result_of(WHOAMI)

    notes.seen.clear()
    assert "Unknown tool" in result_of(WHOAMI, api=tess.api)
    assert (result_of.run["steps"][0]["note"], notes.seen) == (LEFT_OUT, [])
    link = f"/connections?chat={chat}"
    assert link in tess.site.get(f"/chats/{chat}").text
    assert link not in alice.site.get(f"/chats/{chat}").text

    connect(tess, notes)
    equip("reader", "mcp:notes")
    equip("assistant", delegates=["reader"])
    run = tess.api.say(chat)
    provider.next_call().use(("delegate", {"agent": "reader", "task": "Look"}))
    provider.next_call().use(WHOAMI)
    (nested := provider.next_call()).say("Seen").finish()
    provider.next_call().say("Done").finish()
    assert "tess with [secret]" in nested.results[0]

    shown = [tess.api.ended(run), server.log, [call.body for call in provider.calls]]
    shown += [tess.site.get(path).text for path in (f"/chats/{chat}", "/connections")]
    shown += [*Connection.objects.values(), *SignInRecord.objects.values()]
    assert [token for token in notes.authority.issued if token in str(shown)] == []


def test_the_first_run_notices_the_sign_in_of_a_server_that_nobody_has_checked(
    start_remote, root, alice, equip, provider, result_of
):
    remote = start_remote()
    root.api.ok("POST", "/api/mcp-servers", json={"id": "notes", "url": remote.url})
    equip("assistant", "mcp:notes")

    assert note_of_answer(alice.api, provider) == LEFT_OUT

    assert McpServer.objects.values_list("state", "last_error").get() == ("needs_sign_in", "")
    connect(alice, remote)
    assert ALICE in result_of(WHOAMI)


def test_what_is_listed_for_a_member_is_not_stored_for_everybody(notes, root, alice, result_of):
    path = "/api/mcp-servers/notes"
    McpServer.objects.update(state="failing")
    connect(alice, notes)

    assert ALICE in result_of(WHOAMI)

    found = root.api.until_ok(path, lambda server: server["state"] != "failing")
    assert (found["state"], found["tools"]) == ("needs_sign_in", [])


def test_another_worker_finishes_a_sign_in_and_two_refresh_only_once(
    notes, alice, chat, provider, start_server, result_of
):
    other = start_server()
    site, api = alice.site_at(other), alice.api_at(other)
    site.cookies = alice.site.cookies
    assert "You are connected" in come_back(site, notes.allow(begin(alice.site), "alice"))
    assert ALICE in result_of(WHOAMI)

    let_expire(alice)
    notes.authority.may_reply.clear()
    runs = [each.say(each.new_conversation()) for each in (api, alice.api)]
    eventually(lambda: notes.authority.refreshes)
    notes.authority.may_reply.set()
    calls = [provider.next_call() for _ in runs]
    for call in calls:
        call.say("Done").finish()

    assert [api.ended(run)["steps"][0]["note"] for run in runs] == ["", ""]
    assert notes.authority.refreshes == 1
    notes.authority.access.clear()  # The rotated token must work too.
    assert ALICE in result_of(WHOAMI, api=api)
    assert notes.authority.refreshes == 2


@pytest.mark.parametrize("is_older", [False, True])
def test_a_stop_does_not_wait_for_a_refresh_whose_token_is_still_kept(
    notes, alice, chat, provider, result_of, is_older
):
    notes.is_older = is_older
    connect(alice, notes)
    run = alice.api.say(chat)
    call = provider.next_call()
    let_expire(alice)
    notes.authority.may_reply.clear()
    call.use(*[("notes__hold", {})] * 4)
    eventually(lambda: notes.authority.refreshes)

    notes.seen.clear()
    alice.api.stop(run)

    assert alice.api.run(run)["state"] == "stopped"
    if is_older:  # Word of a cancel does not wait either.
        eventually(lambda: ("POST", "/mcp") in notes.seen, patience=TOKEN_SECONDS / 2)
    notes.authority.may_reply.set()
    assert ALICE in result_of(WHOAMI)
    assert (notes.authority.refreshes, notes.holding) == (1, 0)


def test_a_sign_in_that_the_server_has_ended_is_asked_for_again(notes, alice, provider, result_of):
    connect(alice, notes)
    notes.authority.forget("alice")

    assert note_of_answer(alice.api, provider) == LEFT_OUT
    assert state_of(alice) == "expired"
    assert "Your sign-in has ended" in alice.site.get("/connections").text
    assert notes.seen.count(("GET", "/authorize")) == 1

    connect(alice, notes)
    assert ALICE in result_of(WHOAMI)


def test_an_outage_of_the_sign_in_service_ends_no_sign_in(notes, alice, provider):
    connect(alice, notes)
    let_expire(alice)
    notes.replies["/token"] = Response(status_code=503)

    assert "could not be renewed" in note_of_answer(alice.api, provider)
    assert state_of(alice) == "connected"


def test_more_permissions_are_asked_for_at_the_next_sign_in(notes, alice, result_of):
    connect(alice, notes)
    challenge = {"WWW-Authenticate": 'Bearer error="insufficient_scope", scope="write"'}
    notes.replies["tools/call"] = Response(status_code=403, headers=challenge)

    assert "asks for more permissions" in result_of(WHOAMI)
    assert state_of(alice) == "needs_permission"

    connect(alice, notes)
    assert [*notes.authority.access.values()][-1].scopes == ["read", "write"]
    assert state_of(alice) == "connected"


def test_tokens_under_another_secret_are_mended_by_connecting_again(notes, alice, provider):
    connect(alice, notes)
    Connection.objects.update(encrypted_tokens="unreadable")

    assert note_of_answer(alice.api, provider) == LEFT_OUT
    connect(alice, notes)
