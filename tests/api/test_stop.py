"""Stop, proved from the provider's side of the wire."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from agents.models import Agent, Message, Provider
from agents.runs.history import STOPPED, STOPPED_BY_USER

QUESTION = ("user", "Tell a story", "complete")
KEPT = ("assistant", "Once upon", "stopped")


def by_stop(api, run, **options):
    return api.stop(run, **options)


def by_abort(api, run, **options):
    return api.abort(**options)


either_control = pytest.mark.parametrize("control", [by_stop, by_abort])


def next_message_works(api, chat, provider):
    run = api.say(chat, "Something else")
    call = provider.next_call()
    call.say("Fine").finish()
    assert api.ended(run)["state"] == "done"
    return call.messages


@either_control
@pytest.mark.parametrize(
    "phase", ["listing models", "handshake", "no headers", "silent", "thinking", "streaming"]
)
def test_the_provider_sees_the_hang_up_in_every_phase(alice, chat, provider, control, phase):
    if phase == "listing models":
        provider.models = None
        Provider.objects.update(model="")
    if phase == "handshake":
        Provider.objects.update(base_url=provider.url.replace("http", "https"))
    run = alice.api.say(chat)
    call = provider.next_call()
    if phase == "silent":
        call.begin()
    if phase == "thinking":
        call.think("Hmm")
        alice.api.received(run, "Hmm", "thinking")
    if phase == "streaming":
        call.say("Once")
        alice.api.received(run, "Once")
    assert alice.api.statuses() == {"assistant": "waiting_llm"}

    assert control(alice.api, run)["aborted"] is True

    call.wait_for_hang_up()
    assert alice.api.run(run)["state"] == "stopped"
    assert alice.api.statuses() == {"assistant": "idle"}
    assert provider.connections == [call]
    Provider.objects.update(base_url=provider.url, model="scripted")
    assert STOPPED_BY_USER in next_message_works(alice.api, chat, provider)[1][1]


def test_stop_replies_with_the_settled_run(alice, answering):
    reply = alice.api.stop(answering[0])

    run = reply["run"]
    assert (reply["ok"], run["state"], run["error"]) == (True, "stopped", None)
    assert (run["stop"]["by"], run["stop"]["reason"]) == ("alice", "user")
    assert run["stop"]["requestedAt"] <= run["stop"]["settledAt"]
    assert [(step["kind"], step["state"]) for step in run["steps"]] == [("model", "stopped")]


def test_a_stopped_calls_usage_is_estimated_rather_than_zero(alice, answering):
    usage = alice.api.stop(answering[0])["run"]["usage"]

    assert (usage["completionTokens"], usage["source"], usage["cost"]) == (3, "estimated", None)
    assert usage["promptTokens"] >= 3


@pytest.mark.parametrize(
    ("control", "on_stop", "partial", "is_kept"),
    [
        (by_stop, "", None, True),
        (by_abort, "", None, False),
        (by_stop, "discard", None, False),
        (by_abort, "keep", None, True),
        (by_stop, "keep", "discard", False),
        (by_abort, "discard", "keep", True),
    ],
)
def test_the_request_then_the_agent_then_the_control_decides_about_the_partial_answer(
    alice, chat, provider, answering, control, on_stop, partial, is_kept
):
    Agent.objects.update(on_stop=on_stop)

    control(alice.api, answering[0], json={"partial": partial})

    assert alice.api.messages(chat) == ([QUESTION, KEPT] if is_kept else [QUESTION])
    assert Message.objects.filter(text__contains="Once").exists() is is_kept
    assert next_message_works(alice.api, chat, provider) == [
        ("user", "Tell a story"),
        ("assistant", f"Once upon\n\n{STOPPED_BY_USER}" if is_kept else STOPPED_BY_USER),
        ("user", "Something else"),
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"data": {"partial": "discard"}},
        {"files": {"partial": (None, "discard")}},
        {"content": '{"partial": "discard"}'},
        {
            "content": '{"partial": "discard"}',
            "headers": {"Content-Type": "application/x-www-form-urlencoded"},
        },
    ],
)
@pytest.mark.parametrize("client", ["api", "site"])
def test_options_may_come_as_a_form_or_as_unlabelled_json(alice, chat, answering, client, options):
    response = getattr(alice, client).post(f"/api/runs/{answering[0]}/stop", **options)

    assert response.json()["run"]["stop"]["partial"] == "discard"
    assert alice.api.messages(chat) == [QUESTION]


@pytest.mark.parametrize(("kind", "event"), [("think", "thinking"), ("say", "delta")])
def test_a_stop_before_any_answer_text_leaves_no_reply(alice, chat, provider, kind, event):
    run = alice.api.say(chat, "Tell a story")
    text = "Let me see" if kind == "think" else "\n" * 200
    getattr(provider.next_call(), kind)(text)
    alice.api.received(run, text, event)

    alice.api.stop(run)

    assert list(Message.objects.values_list("role", "text", "state")) == [QUESTION]


def test_what_was_streamed_is_what_is_stored(alice, chat, provider):
    with alice.api.say_streamed(chat) as events:
        run = next(events).data["id"]
        call = provider.next_call().say("first")
        events.until_text("first")
        call.say(*(f" {number}" for number in range(500)))
        alice.api.stop(run)
        call.say(" too late")

        assert events.last().name == "stopped"
    assert alice.api.messages(chat)[-1] == ("assistant", events.joined(), "stopped")
    assert "too late" not in events.joined()


def test_stop_ends_this_run_alone_and_abort_all_of_the_callers(alice, bob, provider):
    Agent.objects.create(id="writer", name="Writer")
    cast = [(alice, "assistant")] * 3 + [(alice, "writer"), (bob, "assistant")]
    runs = [person.api.say(person.api.new_conversation(agent)) for person, agent in cast]
    for _ in cast:
        provider.next_call()

    alice.api.stop(runs[0])
    reply = alice.api.abort()

    assert sorted(reply.pop("runIds")) == sorted(runs[1:3])
    assert reply == {"ok": True, "agentId": "assistant", "aborted": True}
    assert alice.api.statuses() == {"assistant": "idle", "writer": "waiting_llm"}
    assert bob.api.statuses() == {"assistant": "waiting_llm", "writer": "idle"}


def test_aborting_an_idle_agent_succeeds_and_does_nothing(bob, alice, answering):
    assert bob.api.abort() == {"ok": True, "agentId": "assistant", "aborted": False, "runIds": []}
    assert alice.api.run(answering[0])["state"] == "running"


def test_aborting_an_unknown_agent_is_404(alice):
    response = alice.api.post("/api/agent/nobody/abort")

    assert (response.status_code, response.json()["error"]) == (404, "agent_not_found")


def test_only_staff_may_abort_for_everybody(alice, bob, sam, chat, provider, answering):
    run, call = answering
    assert bob.api.post("/api/agent/assistant/abort", json={"scope": "all"}).status_code == 403
    assert sam.api.abort()["aborted"] is False

    assert sam.api.abort(json={"scope": "all"})["runIds"] == [run]

    call.wait_for_hang_up()
    stop = alice.api.run(run)["stop"]
    assert (stop["by"], stop["reason"]) == ("sam", "admin")
    assert next_message_works(alice.api, chat, provider)[1] == ("assistant", STOPPED)


def test_a_finished_run_stays_finished(alice, chat, answering):
    run, call = answering
    call.finish()
    alice.api.ended(run)

    reply = alice.api.stop(run, json={"partial": "discard"})

    assert (reply["aborted"], reply["run"]["state"], reply["run"]["stop"]) == (False, "done", None)
    assert alice.api.messages(chat)[-1] == ("assistant", "Once upon", "complete")


def test_of_many_stops_at_once_one_wins_and_one_line_is_logged(server, alice, answering):
    run, _ = answering

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(alice.api.stop, [run] * 8))

    assert sum(reply["aborted"] for reply in replies) == 1
    assert {reply["run"]["state"] for reply in replies} == {"stopped"}
    server.wait_for_log(run)
    [line] = [line for line in server.log.splitlines() if run in line]
    assert " INFO " in line
    assert f"cancelled=true agent=assistant run={run} user=alice reason=user" in line


def test_a_streamed_send_stops_when_its_client_hangs_up(alice, chat, provider):
    with alice.api.say_streamed(chat) as events:
        run = next(events).data["id"]
        call = provider.next_call().say("Once")
        events.until_text("Once")

    call.wait_for_hang_up()
    stop = alice.api.ended(run)["stop"]
    assert (stop["by"], stop["reason"]) == (None, "disconnected")
    assert alice.api.messages(chat)[-1] == ("assistant", "Once", "stopped")


def test_a_streamed_send_may_ask_to_outlive_its_client(alice, chat, provider):
    with alice.api.say_streamed(chat, onDisconnect="continue") as events:
        run = next(events).data["id"]
    call = provider.next_call().say("Still")
    alice.api.received(run, "Still")  # This viewer leaves too.

    call.say(" here").finish()

    assert alice.api.ended(run)["state"] == "done"


@pytest.mark.slow
def test_a_hundred_and_ten_runs_start_together_and_stop_together(alice, provider):
    def start(_):
        return alice.api.say(alice.api.new_conversation())

    with ThreadPoolExecutor(32) as pool:
        runs = list(pool.map(start, range(110)))
    calls = [provider.next_call().say("Go") for _ in runs]

    assert sorted(alice.api.abort()["runIds"]) == sorted(runs)
    for call in calls:
        call.wait_for_hang_up()
    assert {alice.api.ended(run)["state"] for run in runs} == {"stopped"}
