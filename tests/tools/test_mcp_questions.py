"""A server's question reaches the person whose call it is, and a Stop withdraws it."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from agents.models import McpServer, Member, Step
from tests.support.services import ROOT, accepts_connections, free_port
from tests.support.waiting import eventually

COMMAND = [sys.executable, str(ROOT / "tests" / "support" / "asking_mcp.py")]
NAME = {"properties": {"name": {"type": "string", "title": "Name"}}, "required": ["name"]}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    (path := tmp_path_factory.mktemp("asking") / "log").touch()
    return path


@pytest.fixture(scope="module")
def old_url(log):
    port, variables = free_port(), os.environ | {"OLD": "1", "LOG": str(log)}
    with subprocess.Popen([*COMMAND, str(port)], env=variables) as process:
        eventually(lambda: accepts_connections(port))
        yield f"http://127.0.0.1:{port}/mcp"
        process.kill()


@pytest.fixture
def connect(equip, log, request):
    def connect(way, **fields):
        log.write_text("")
        server = McpServer(id="box", is_shared=True, **fields)
        if way == "old http":
            server.url = request.getfixturevalue("old_url")
        else:
            server.command = shlex.join(COMMAND)
            server.set_secrets({"LOG": str(log), "OLD": "1" if way == "old stdio" else ""})
        server.save()
        equip("assistant", "mcp:box")

    return connect


def begin(api, provider, tool, chat=None, **arguments):
    run = api.say(chat or api.new_conversation())
    provider.next_call().use((f"box__{tool}", arguments))
    return run


def question_in(api, run):
    with api.events(run) as events:
        return next(event.data for event in events if event.name == "question")


def answer(api, run, question, action="accept", **content):
    path = f"/api/runs/{run}/questions/{question['id']}/answer"
    return api.post(path, json={"action": action, "content": content})


def result_in(api, provider, run):
    call = provider.next_call()
    call.say("Done").finish()
    assert api.ended(run)["state"] == "done"
    return call.results[0]


@pytest.mark.parametrize("way", ["new stdio", "old http"])
def test_two_chats_on_one_session_are_each_asked_their_own(connect, way, alice, bob, provider, log):
    connect(way)
    hers = begin(alice.api, provider, "book", message="For Alice?")
    her_question = question_in(alice.api, hers)
    his = begin(bob.api, provider, "book", message="For Bob?")
    his_question = question_in(bob.api, his)

    assert (her_question["message"], his_question["message"]) == ("For Alice?", "For Bob?")
    assert answer(bob.api, his, her_question).status_code == 409
    assert answer(bob.api, his, his_question, guests=5).is_success
    assert result_in(bob.api, provider, his) == "For Bob? 5"
    assert answer(alice.api, hers, her_question).is_success
    assert result_in(alice.api, provider, hers) == "For Alice? 2"

    for action in ("decline", "cancel"):
        run = begin(alice.api, provider, "book", message="Again?")
        answer(alice.api, run, question_in(alice.api, run), action)
        assert result_in(alice.api, provider, run) == f"Again? {action}"


def test_a_question_that_names_no_call_is_put_only_if_it_can_be_one_persons(
    connect, alice, bob, provider, log
):
    connect("old stdio")
    for _ in range(2):
        run = begin(alice.api, provider, "book", message="Alone?")
        answer(alice.api, run, question_in(alice.api, run))
        assert result_in(alice.api, provider, run) == "Alone? 2"
    his = begin(bob.api, provider, "linger")
    eventually(lambda: "lingering" in log.read_text())

    hers = begin(alice.api, provider, "book", message="Whose?")
    assert "several chats share this server" in result_in(alice.api, provider, hers)
    assert bob.api.run(his)["steps"][1]["note"] == ""


@pytest.mark.parametrize("way", ["old stdio", "old http"])
def test_the_server_hears_that_stop_and_skip_withdraw_its_question(
    connect, way, alice, provider, log
):
    connect(way)
    api = alice.api
    run = begin(api, provider, "ask", message="Stopped")
    question = question_in(api, run)

    stopped = api.stop(run)["run"]

    eventually(lambda: "Stopped cancel" in log.read_text())
    assert (stopped["stop"]["phase"], stopped["steps"][1]["questionId"]) == ("approval", None)
    assert api.ok("GET", f"/api/runs/{run}/questions") == {"questions": []}
    assert answer(api, run, question).json()["error"] == "not_awaiting_answer"
    if way == "old http":
        run = begin(api, provider, "ask", message="Skipped")
        api.ok("POST", f"/api/runs/{run}/steps/{question_in(api, run)['stepId']}/skip")
        eventually(lambda: "Skipped cancel" in log.read_text())
        assert "skipped this call" in result_in(api, provider, run)


def test_a_stop_runs_no_tool_that_was_waiting_for_its_answer(connect, alice, provider, log):
    connect("new stdio")
    run = begin(alice.api, provider, "book", message="Sure?")
    question_in(alice.api, run)

    step = alice.api.stop(run)["run"]["steps"][1]

    assert (step["state"], step["note"]) == ("stopped", "Its question was withdrawn.")
    assert log.read_text() == ""


def test_only_the_sender_sees_and_answers_it_and_a_wrong_answer_leaves_it_waiting(
    connect, alice, tess, chat, provider
):
    connect("old http")
    Member.objects.create(conversation_id=chat, user=tess.user, role="take_part")
    run = begin(alice.api, provider, "ask", chat, message="<b>Who</b>?", form=NAME)
    question = question_in(alice.api, run)
    Step.objects.update(arguments="{}")

    assert alice.api.ok("GET", f"/api/runs/{run}/questions") == {"questions": [question]}
    assert "&lt;b&gt;Who&lt;/b&gt;?" in alice.site.get(f"/chats/{chat}").text
    others = tess.site.get(f"/chats/{chat}").text
    assert "Who&lt;" not in others
    assert "Only the person who asked can see its question." in others
    assert tess.api.get(f"/api/runs/{run}/questions").status_code == 404
    assert answer(tess.api, run, question, name="Tess").status_code == 404
    assert answer(alice.api, run, question).json()["message"] == "Name: This one is needed."

    with tess.api.events(run) as events:
        next(event for event in events if event.data.get("questionId"))
        for _ in range(2):
            assert answer(alice.api, run, question, name="Alice").is_success
        assert answer(alice.api, run, question, "decline").status_code == 409
        assert json.loads(result_in(alice.api, provider, run)) == ["accept", {"name": "Alice"}]
        assert "question" not in {event.name for event in events}


def test_a_question_outlasts_the_timeout_and_its_server_may_withdraw_it(connect, alice, provider):
    connect("old http", timeout=1)
    run = begin(alice.api, provider, "ask", message="Soon?", patience=1.5)
    question = question_in(alice.api, run)

    with alice.api.events(run) as events:
        step = next(e.data for e in events if e.name == "tool" and not e.data["questionId"])

    assert (step["state"], step["note"]) == ("running", "Its question was withdrawn.")
    assert answer(alice.api, run, question).status_code == 409
    assert "cancelled after 1 s without progress" in result_in(alice.api, provider, run)


def test_a_page_to_visit_is_shown_by_its_host_and_never_opened(connect, alice, chat, provider):
    connect("old http")
    api = alice.api
    run = begin(api, provider, "visit", chat, url="https://bücher.test/sign?a=1&b=2")
    question = question_in(api, run)
    page = alice.site.get(f"/chats/{chat}").text
    assert question["host"] == "xn--bcher-kva.test"
    assert 'href="https://xn--bcher-kva.test/sign?a=1&amp;b=2" target="_blank"' in page
    assert "imitating" in page
    posted_to = f"/runs/{run}/questions/{question['id']}"
    assert alice.site.post(posted_to, data={"action": "maybe"}).status_code == 422
    assert alice.site.post(posted_to).status_code == 204
    assert result_in(api, provider, run) == "accept"

    run = begin(api, provider, "visit", url="javascript:alert(1)")
    assert "not a valid http or https" in result_in(api, provider, run)

    for action, result in [("accept", "Signed"), ("decline", "the user chose not to")]:
        run = begin(api, provider, "sign_first")
        answer(api, run, question_in(api, run), action)
        assert result in result_in(api, provider, run)


def test_a_client_of_v1_cannot_be_asked(connect, alice, provider):
    connect("old http")
    provider.answer_with(
        lambda call: (
            call.say(call.results[0]).finish()
            if call.results
            else call.use(("box__ask", {"message": "Anybody?"}))
        )
    )
    body = {"model": "assistant", "messages": [{"role": "user", "content": "Hi"}]}

    reply = alice.api.ok("POST", "/v1/chat/completions", json=body)

    assert "nobody here who could answer" in reply["choices"][0]["message"]["content"]
