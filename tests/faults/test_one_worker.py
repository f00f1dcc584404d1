"""Faults that need no second worker."""

import resource
import socket

import psutil
import pytest
from django.db import connection

from agents.models import Token
from tests.support.waiting import eventually
from tests.support.workspace import workspace_of, write
from tests.workers.conftest import begin_answer

pytestmark = pytest.mark.slow


@pytest.mark.sqlite
def test_while_the_disk_takes_no_writes_runs_end_and_afterwards_nothing_is_lost(
    start_server, alice, provider
):
    server = start_server()
    api, process = alice.api_at(server), psutil.Process(server.process.pid)
    chat, run, call = begin_answer(api, provider)
    with api.events(run) as events:
        process.rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        call.say(" upon")

        call.wait_for_hang_up()
        assert events.last().data["error"]["code"] == "storage_failed"
    refused = api.post("/api/conversations", json={"agentId": "assistant"})
    assert (refused.status_code, refused.json()["error"]) == (503, "database_unavailable")
    assert "cannot be written" in api.get("/healthz").json()["message"]

    process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

    eventually(lambda: api.run(run)["state"] == "failed")
    assert api.get("/healthz").status_code == 200
    assert [text for _, text, _ in api.messages(chat)] == ["Hello", "Once upon"]
    api.say(chat, "Again")
    assert provider.next_call().messages[-1] == ("user", "Again")


@pytest.mark.sqlite
def test_a_failure_as_files_are_saved_ends_the_run_and_is_not_quoted(
    start_server, alice, provider, equip, cleanup
):
    equip("assistant", "write_file")
    api = alice.api_at(start_server())
    run = api.say(chat := api.new_conversation())
    cursor = cleanup.enter_context(connection.cursor())
    overflow = "SELECT abs(-9223372036854775808)"
    cursor.execute(f"CREATE TRIGGER fault AFTER INSERT ON agents_filechange BEGIN {overflow}; END")
    cleanup.callback(cursor.execute, "DROP TRIGGER fault")

    provider.next_call().use(write("a.txt", "Tea"))

    ended = api.ended(run)
    assert (ended["error"]["code"], workspace_of(api, chat)) == ("storage_failed", {})
    assert ended["steps"][-1]["result"].endswith("Its effects are unknown.")


def test_a_viewer_who_stops_reading_is_sent_no_more_until_it_reads(server, alice, chat, provider):
    """Each update of the page holds the whole unfinished block, so unread ones would pile up."""
    run, block, updates = alice.api.say(chat), "x" * 500_000, 30
    call = provider.next_call().say(f"```\n{block}")
    stalled = socket.socket()
    stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    stalled.connect(("127.0.0.1", server.port))
    stalled.sendall(
        f"GET /runs/{run}/stream HTTP/1.0\r\nHost: 127.0.0.1\r\n"
        f"Cookie: sessionid={alice.site.cookies['sessionid']}\r\n\r\n".encode()
    )
    with stalled, alice.site.events_at(f"/runs/{run}/stream") as reading:
        for number in range(updates):
            call.say(mark := f"-{number}-")
            next(event for event in reading if mark in event.data["tail"])
        call.finish()
        assert reading.last().name == "end"

        with stalled.makefile("rb") as stream:
            sent = stream.read().decode()

    assert mark in sent
    assert sent.count(block) < updates / 2  # What the kernel's buffers held, and the last.


def test_past_its_limit_a_worker_refuses_runs_and_still_stops_them(start_server, alice, provider):
    api = alice.api_at(start_server(STOPPROJECT_MAX_RUNS=1))
    first, second = api.new_conversation(), api.new_conversation()
    run = api.say(first, clientId="a")

    refused = api.post(f"/api/conversations/{second}/messages", json={"text": "Hi"})

    assert (refused.status_code, refused.json()["error"]) == (503, "overloaded")
    assert (refused.headers["Retry-After"], api.messages(second)) == ("1", [])
    assert api.say(first, clientId="a") == run
    assert api.stop(run)["aborted"]
    api.say(second)


def test_a_stream_closes_when_its_token_is_revoked(alice, sam, root, answering):
    with sam.api.events(answering[0]) as events:
        events.until_text("Once upon")
        token = Token.objects.get(user=sam.user)

        root.site.submit(f"/admin/agents/token/{token.pk}/delete/", post="yes")

        assert list(events) == []
    assert alice.api.stop(answering[0])["aborted"]


def test_a_user_deactivated_behind_the_apps_back_has_their_runs_stopped(alice, sam, answering):
    type(alice.user).objects.filter(pk=alice.user.pk).update(is_active=False)

    answering[1].wait_for_hang_up()
    assert sam.api.ended(answering[0])["stop"]["reason"] == "admin"


def test_nobody_can_take_all_of_a_workers_runs(start_server, alice, bob, provider):
    server = start_server(STOPPROJECT_MAX_RUNS=4)
    greedy, other = alice.api_at(server), bob.api_at(server)
    runs = [greedy.say(greedy.new_conversation()) for _ in range(2)]
    path = f"/api/conversations/{greedy.new_conversation()}/messages"

    assert greedy.refusal("POST", path, json={"text": "Third"}) == "too_many_runs"

    assert other.stop(other.say(other.new_conversation()))["aborted"]
    greedy.stop(runs[0])
    assert greedy.post(path, json={"text": "Third"}).status_code == 202
