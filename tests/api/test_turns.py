"""Steering, the queue, and versions."""

from agents.models import Message, Run
from agents.runs.holding import MAX_HELD
from tests.support.waiting import eventually


def queue_of(api, chat):
    return [held["text"] for held in api.ok("GET", f"/api/conversations/{chat}")["queue"]]


def test_steering_stops_the_answer_and_goes_on_with_the_message(alice, chat, provider, answering):
    run = alice.api.say(chat, "Shorter", whenBusy="interrupt", clientId="a")

    answering[1].wait_for_hang_up()
    [_, (_, kept), asked] = provider.next_call().messages
    assert (kept.startswith("Once upon"), asked) == (True, ("user", "Shorter"))
    assert alice.api.run(answering[0])["stop"]["reason"] == "user"
    assert alice.api.say(chat, "Shorter", whenBusy="interrupt", clientId="a") == run
    assert alice.api.stop(run)["aborted"]


def test_a_steer_that_is_refused_stops_nothing(alice, sam, chat, answering):
    lacking = {"text": "Hi", "whenBusy": "interrupt", "attachments": [chat]}
    assert alice.api.post(f"/api/conversations/{chat}/messages", json=lacking).status_code == 404
    sam.api.ok("PUT", "/api/pause", json={"paused": True})
    body = {"text": "Hi", "whenBusy": "interrupt"}

    assert alice.api.refusal("POST", f"/api/conversations/{chat}/messages", json=body) == "paused"

    assert alice.api.stop(answering[0])["aborted"]


def test_queued_messages_can_be_changed_and_are_sent_in_turn(alice, chat, provider, answering):
    first, removed, last = (alice.api.say(chat, text, whenBusy="queue") for text in "ABC")
    assert alice.api.ok("PATCH", f"/api/runs/{first}", json={"text": "A2"})["state"] == "held"
    assert alice.api.delete(f"/api/runs/{removed}").status_code == 204
    assert (queue_of(alice.api, chat), len(alice.api.messages(chat))) == (["A2", "C"], 2)
    with alice.api.events(last) as events:
        answering[1].finish()

        provider.next_call().say("One").finish()
        call = provider.next_call()
        call.say("Two").finish()

        assert (events.last().name, events.joined()) == ("done", "Two")
    assert [text for _, text in call.messages] == ["Tell a story", "Once upon", "A2", "One", "C"]
    assert alice.api.refusal("DELETE", f"/api/runs/{first}") == "not_held"


def test_a_stop_holds_the_queue_until_a_person_acts(alice, sam, chat, provider, answering):
    held = alice.api.say(chat, "Next", whenBusy="queue")

    assert alice.api.abort()["runIds"] == [answering[0]]

    assert not alice.api.stop(held)["aborted"]
    assert sam.api.ok("POST", "/api/stop-all")["runIds"] == []
    assert (alice.api.run(held)["state"], len(provider.calls)) == ("held", 1)
    assert alice.api.act(held, "continue") == held
    assert provider.next_call().messages[-1] == ("user", "Next")


def test_a_queued_stream_that_hangs_up_leaves_the_queue(alice, chat, answering):
    with alice.api.say_streamed(chat, "Gone", whenBusy="queue") as events:
        assert next(events).data["state"] == "held"

    eventually(lambda: not Message.objects.filter(text="Gone"))
    assert alice.api.stop(answering[0])["aborted"]


def test_a_queue_has_a_limit(alice, chat, answering):
    for _ in range(MAX_HELD):
        alice.api.say(chat, whenBusy="queue")
    body = {"text": "Hi", "whenBusy": "queue"}

    assert (
        alice.api.refusal("POST", f"/api/conversations/{chat}/messages", json=body) == "queue_full"
    )


def test_each_version_of_a_turn_keeps_its_own_thread(alice, chat, provider):
    def answered(run):
        alice.api.ended(run)
        return run

    def texts():
        return [text for _, text, _ in alice.api.messages(chat)]

    provider.answer_with(lambda call: call.say(f"Answer {len(provider.calls)}").finish())
    first = answered(alice.api.say(chat, "Q"))
    answered(alice.api.say(chat, "Follow-up"))

    again = answered(alice.api.act(first, "regenerate"))
    assert (texts(), provider.calls[-1].messages) == (["Q", "Answer 3"], [("user", "Q")])
    edited = answered(alice.api.act(again, "edit", json={"text": "Better"}))
    assert texts() == ["Better", "Answer 4"]

    shown = alice.api.ok("POST", f"/api/runs/{first}/select")

    assert shown["messages"][0]["versions"] == [first, again, edited]
    assert texts() == ["Q", "Answer 1", "Follow-up", "Answer 2"]
    assert alice.api.refusal("POST", f"/api/runs/{first}/edit", json={"text": " "}) == "empty_text"
    assert Run.objects.count() == 4


def test_a_run_from_the_page_is_told_to_keep_running(alice, chat, provider):
    run = alice.site.say(chat)
    assert not alice.api.run(run)["keepRunning"]

    changed = alice.api.ok("PUT", f"/api/runs/{run}/keep-running", json={"keepRunning": True})

    assert changed["keepRunning"]
