"""Codex CLI writes user messages of its own, and none of them takes its loop past a Stop."""

import json
import os

import pytest

from agents.models import Run
from tests.clients.desk import Desk
from tests.support.waiting import eventually

pytestmark = pytest.mark.real_clients


@pytest.fixture
def desk(tmp_path, server, alice, cleanup):
    return Desk(tmp_path, server, alice.user, cleanup)


def test_a_stop_holds_although_the_next_request_is_for_a_summary(desk, provider, alice):
    os.mkfifo(pipe := desk.folder / "pipe")
    codex = desk.codex("--config=model_auto_compact_token_limit=1500", "Count")
    command = {"cmd": "cat pipe; seq 3000", "login": False, "yield_time_ms": 30_000}
    provider.next_call().use(("exec_command", command))

    with pipe.open("w"):  # It opens once the command reads it.
        alice.api.ok("POST", f"/api/runs/{Run.objects.get().pk}/stop")

    status, printed = codex.ended()
    assert (status, len(provider.calls)) == (1, 1)
    assert "alice stopped this conversation" in printed
    assert desk.relay.has_seen(b"COMPACTION")


def test_a_stop_of_a_loop_hangs_up_on_its_sub_agent(desk, provider, alice):
    codex = desk.codex("Delegate")
    provider.next_call().use(("multi_agent_v1__spawn_agent", {"message": "Look at the tests"}))
    both = [provider.next_call(), provider.next_call()]
    of_sub_agent, of_parent = sorted(
        both, key=lambda call: call.body["messages"][-1]["role"] == "tool"
    )
    sub_agent = json.loads(of_parent.results[0])["agent_id"]
    of_parent.use(("multi_agent_v1__wait_agent", {"targets": [sub_agent], "timeout_ms": 30_000}))

    alice.api.ok("POST", f"/api/runs/{Run.objects.earliest('created_at').pk}/stop")

    of_sub_agent.wait_for_hang_up()
    status, printed = codex.ended()
    assert (status, len(provider.calls)) == (1, 3)
    assert "alice stopped this conversation" in printed


def test_a_stop_holds_a_goal_that_codex_would_pursue_for_ever(desk, provider, alice):
    codex = desk.codex_server()

    def ask(method, **params):
        codex.send({"id": method, "method": method, "params": params})
        return next(each for each in iter(codex.receive, None) if each.get("id") == method)[
            "result"
        ]

    ask("initialize", clientInfo={"name": "tests", "version": "1"})
    thread = ask("thread/start", cwd=str(desk.folder))["thread"]["id"]
    ask("turn/start", threadId=thread, input=[{"type": "text", "text": "Work"}])
    provider.next_call().use(("goals__create_goal", {"objective": "Never stop"}))
    provider.next_call().say("That is a start.").finish()
    unasked = provider.next_call()

    alice.api.ok("POST", f"/api/runs/{Run.objects.earliest('created_at').pk}/stop")

    unasked.wait_for_hang_up()
    eventually(lambda: ask("thread/goal/get", threadId=thread)["goal"]["status"] == "blocked")
    assert len(provider.calls) == 3
