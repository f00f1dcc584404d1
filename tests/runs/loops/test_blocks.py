"""A person's Stop ends a client's call, and keeps its loop from going on."""

import json
import socket
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import Allowance, AuditEntry, Block, Conversation, Member, Run
from agents.runs import blocks, loops, versions
from tests.gateway.program import with_image
from tests.support.program import LS
from tests.support.waiting import eventually


def loops_of(person):
    return person.api.ok("GET", "/api/loops")["loops"]


def lift(person, loop):
    return person.api.post(f"/api/loops/{loop}/lift")


def test_a_stop_in_a_call_hangs_up_and_refuses_the_retry_until_a_new_message(program, alice):
    first = program.step()
    call = program.ask().say("Let me").begin_using(0, *LS)

    assert alice.api.stop(first)["aborted"]

    call.wait_for_hang_up()
    ended = program.reply()
    assert (ended.status_code, ended.headers["X-Should-Retry"]) == (400, "false")
    assert ended.json()["error"]["message"] == program.refusal() == program.refusal(stream=True)
    assert program.refusal().startswith("alice stopped this conversation. To go on, send a new")
    assert not alice.api.stop(first)["aborted"]
    stale = [*program.messages]

    program.tell("Only the first").step()
    program.step()

    assert Conversation.objects.count() == 1
    assert [loop["state"] for loop in loops_of(alice)] == ["between_calls"]
    assert program.refusal(messages=stale)


@pytest.mark.parametrize(
    "options", [{}, {"tools": None, "response_format": {"type": "json_object"}}]
)
def test_a_stopped_stream_ends_with_the_error_and_no_finish(program, alice, options):
    program.options |= options
    call = program.ask(stream=True).say('{"half')

    alice.api.abort()

    call.wait_for_hang_up()
    *chunks, last = (line[6:] for line in program.reply().text.splitlines() if line[:5] == "data:")
    assert json.loads(last)["error"]["code"] == "stopped_by_person"
    assert not any(json.loads(chunk)["choices"][0]["finish_reason"] for chunk in chunks)
    assert program.refusal()

    Block.objects.update(created_at=timezone.now() - blocks.RETRIES_WITHIN)
    program.ask().say("{}").finish()
    assert program.reply().is_success


def test_a_plain_request_ends_as_ever_and_can_be_asked_again(program, alice):
    del program.options["tools"]
    call = program.ask().say("Once")
    alice.api.stop(loops_of(alice)[0]["id"])

    call.wait_for_hang_up()
    assert program.reply().json()["choices"][0]["finish_reason"] == "stop"
    program.ask(messages=program.messages[:1]).say("Twice").finish()
    assert program.reply().is_success
    assert loops_of(alice) == []


def test_every_kind_of_stop_finds_a_loop_between_its_calls(program, alice, sam, root):
    def over_the_socket(command):
        with alice.site.socket() as connection:
            assert connection.ask(command)["type"] == "stopped"

    def in_the_admin(run):
        chosen = {"action": "stop", "_selected_action": run}
        assert root.site.submit("/admin/agents/run/", **chosen).status_code == 302

    def stop_all(**selection):
        return sam.api.ok("POST", "/api/stop-all", json=selection)["runIds"]

    first = program.step()
    for stop in (
        alice.api.stop,
        sam.api.stop,
        in_the_admin,
        lambda run: alice.api.abort(),
        lambda run: sam.api.abort(json={"scope": "all"}),
        lambda run: over_the_socket({"type": "stop", "id": run}),
        lambda run: over_the_socket({"type": "abort", "id": "assistant"}),
        lambda run: stop_all(user="alice"),
        lambda run: stop_all(agent="assistant"),
        lambda run: stop_all(provider="Scripted"),
    ):
        stop(first)
        assert program.refusal()
        assert lift(sam, first).json() == {"ok": True, "lifted": True}

    latest = program.step()
    assert (stop_all(), stop_all()) == ([latest], [])
    assert AuditEntry.objects.filter(action="stop_all").last().run_ids == [latest]
    assert alice.api.run(latest)["state"] == "done"


def test_a_stop_leaves_other_loops_alone(start_program, alice, bob, sam, equip):
    equip("poet")
    gone, finished, other, bobs = (start_program(who) for who in (alice, alice, alice, bob))
    other.options["model"] = "poet"
    for each in (gone, finished, other, bobs):
        each.step()
    Run.objects.filter(pk=gone.run).update(ended_at=timezone.now() - loops.LATELY)
    finished.ask().say("Done").finish()
    finished.reply()

    assert alice.api.abort()["runIds"] == []
    assert not alice.api.stop(finished.run)["aborted"]
    assert bob.api.post(f"/api/runs/{other.run}/stop").status_code == 404
    assert [loop["runId"] for loop in loops_of(alice)] == [other.run]
    assert sam.api.ok("POST", "/api/stop-all", json={"user": "bob"})["runIds"] == [bobs.run]
    other.step()
    assert alice.api.stop(gone.run)["aborted"]


def test_a_block_spares_a_loop_that_has_called_the_same_tools(program, alice):
    opening = [*program.messages]
    program.step()
    spared, program.messages = program.messages, [{"role": "system", "content": "Hurry"}, *opening]
    loop = program.step()
    program.ask()

    alice.api.stop(loop)

    assert program.reply().status_code == 400
    program.messages = spared
    program.step()


def test_another_model_or_the_images_of_its_tools_do_not_shed_a_block(program, alice, equip):
    equip("poet")
    alice.api.stop(program.step())

    assert program.refusal(model="poet")
    program.messages += [with_image(""), with_image("")]
    assert program.refusal()


def test_a_result_that_would_not_fit_the_allowance_is_refused_with_the_reason(program):
    program.step()
    Allowance.objects.create(daily_tokens=1000)
    program.messages[-1]["content"] = "word " * 1000

    assert program.post().json()["error"]["code"] == "budget_exceeded"


def test_only_staff_lift_what_staff_have_blocked(program, alice, bob, walt, tess, sam):
    loop = program.step()
    for person, role in ((walt, "watch"), (tess, "take_part")):
        Member.objects.create(conversation=Conversation.objects.get(), user=person.user, role=role)
    tess.api.stop(loop)
    assert [lift(each, loop).status_code for each in (bob, walt, alice)] == [404, 404, 200]
    assert not lift(alice, loop).json()["lifted"]
    assert lift(alice, "nonsense").status_code == 404
    assert not AuditEntry.objects.exists()

    assert [each.api.stop(loop)["aborted"] for each in (alice, sam, alice)] == [True, True, False]

    assert program.refusal().startswith("sam, who is staff, stopped this conversation.")
    assert lift(alice, loop).json()["error"] == "staff_only"
    assert "Staff can lift it" in alice.site.get("/settings/programs").text
    assert lift(sam, loop).json()["lifted"]
    assert [each.action for each in AuditEntry.objects.all()] == ["lift_block", "stop_run"]
    program.step()


def test_a_hang_up_a_limit_and_a_pause_block_nothing(program, server, alice, provider, equip):
    program.step()
    body = json.dumps({**program.options, "messages": program.messages})
    head = f"Authorization: {program.api.headers['Authorization']}\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", program.api.base_url.port)) as client:
        line = "POST /v1/chat/completions HTTP/1.1\r\nHost: 127.0.0.1"
        client.sendall(f"{line}\r\n{head}\r\n\r\n{body}".encode())
        call = provider.next_call()
    call.wait_for_hang_up()
    eventually(lambda: not Run.objects.live().exists())

    call = program.ask()
    alice.api.ok("POST", f"/api/tokens/{program.token.pk}/pause")
    call.wait_for_hang_up()
    assert not program.reply().is_success
    alice.api.ok("POST", f"/api/tokens/{program.token.pk}/resume")

    equip(max_tokens=1000)
    program.ask().say("word " * 5000).wait_for_hang_up()
    assert program.reply().json()["choices"][0]["finish_reason"] == "length"
    assert not Block.objects.exists()


def test_many_loops_are_stopped_at_once_and_their_pages_told(start_program, alice, sam):
    program = start_program(alice)
    for number in range(versions.TOLD_APART + 1):
        program.messages = []
        program.tell(f"Job {number}").step()
    chat = Conversation.objects.first()

    assert len(sam.api.ok("POST", "/api/stop-all")["runIds"]) == versions.TOLD_APART + 1

    assert program.refusal()
    changes = alice.site.get(f"/chats/{chat.pk}/changes?since={chat.version}").text
    assert "Stopped by sam, who is staff." in changes


def test_the_console_lists_a_loop_under_its_token_in_each_state(program, alice, bob, sam):
    def listed():
        [loop] = sam.api.ok("GET", "/api/console")["loops"]
        assert (loops_of(alice), loops_of(bob)) == ([loop], [])
        assert (loop["id"], loop["user"], loop["tokenName"]) == (first, "alice", "laptop")
        for page in (sam.site.get("/console/live"), alice.site.get("/settings/programs/live")):
            assert page.text.count(">laptop<") == 1
        return loop["state"], loop["tools"], loop["requests"]

    first = program.step()
    assert listed() == ("between_calls", ["shell"], 1)
    assert "Mend the tests" not in sam.site.get("/console").text
    call = program.ask()
    assert listed() == ("in_call", [], 2)
    assert sam.api.ok("GET", "/api/console")["runs"][0]["tokenName"] == "laptop"
    call.use(LS, LS)
    program.reply()
    sam.api.stop(first)
    assert listed() == ("blocked", ["shell", "shell"], 2)
    assert (loops_of(alice)[0]["block"]["by"], loops_of(alice)[0]["tokens"]) == ("sam", 36)

    Block.objects.update(created_at=timezone.now() - timedelta(days=2))
    Run.objects.update(ended_at=timezone.now() - timedelta(days=2))
    assert loops_of(alice) == []
    assert program.refusal()
