"""What outlives a worker that really ends. Whichever server is then running takes it on."""

import signal

import pytest

from agents.models import Piece, Run
from tests.support.provider import task
from tests.support.waiting import eventually

BOTH_ENDS = pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["term", "kill"])


def begin(api, provider, text, **fields):
    """Returns a new chat's id, its run's, and the provider's side of that."""
    chat = api.new_conversation()
    return chat, api.say(chat, text, **fields), provider.next_call()


def successor_of(api, run):
    return api.until(run, lambda found: found["continuedById"])["continuedById"]


@BOTH_ENDS
def test_resumable_runs_go_on_once_and_others_end_as_ever(
    how, start_server, alice, provider, witness, equip
):
    equip("assistant", "touch", "echo")
    api = alice.api_at(victim := start_server())
    touch = ("touch", {"port": witness.port})
    story_chat, story, call = begin(api, provider, "Story", resumable=True)
    call.say("Once upon")
    held = api.say(story_chat, "And then?", whenBusy="queue")
    _, errand, call = begin(api, provider, "Errand", resumable=True)
    call.use(touch)
    witness.next_call().reply(200, {})
    provider.next_call().use(("echo", {"text": "Done"}), touch)
    witness.next_call()
    api.step_in(errand, "done", "echo")
    _, plain, _ = begin(api, provider, "Plain")
    _, stopped, _ = begin(api, provider, "Stopped", resumable=True)
    api.stop(stopped)
    eventually(Piece.objects.filter(text="Once upon").exists)

    victim.end(how)
    api = alice.api_at(start_server())

    again = provider.next_call()
    assert again.messages[:2] == [("user", "Story"), ("assistant", "Once upon")]
    again.say(" a time.").finish()
    earlier, later = api.run(story), api.ended(successor_of(api, story))
    why = earlier["stop"]["reason"] if earlier["stop"] else earlier["error"]["code"]
    assert why == ("shutdown" if how == signal.SIGTERM else "worker_lost")
    assert (later["state"], later["continuesId"], later["reruns"]) == ("done", story, [])
    following = provider.next_call()
    assert following.messages[1:] == [("assistant", "Once upon a time."), ("user", "And then?")]
    following.say("The end.").finish()
    assert api.ended(held)["state"] == "done"

    asked = api.step_in(resumed := successor_of(api, errand), "awaiting_approval")
    assert "may already have had its effects" in asked["note"]
    api.ok("POST", f"/api/runs/{resumed}/steps/{asked['id']}/deny")
    last = provider.next_call()
    assert last.results[:2] == ["Touched", "Done"]
    assert "chose not to repeat" in last.results[2]
    last.say("Partly").finish()
    ended = api.ended(resumed)
    assert ended["state"] == "done"
    assert "and not repeated" in next(s for s in ended["steps"] if s["id"] == asked["id"])["note"]
    assert [api.ended(run)["continuedById"] for run in (plain, stopped)] == [None, None]
    assert (len(witness.calls), Run.objects.count(), Run.objects.live().count()) == (2, 7, 0)


def test_an_approval_outlasts_restarts_and_holds_no_slot(
    start_server, alice, sam, provider, witness, equip
):
    equip("clerk", "touch", approvals=["touch"])
    equip("assistant", delegates=["clerk"])
    api = alice.api_at(server := start_server(STOPPROJECT_MAX_RUNS=1))
    _, run, call = begin(api, provider, "Pay")
    call.use(task("clerk", "Pay it"))
    provider.next_call().use(("touch", {"port": witness.port}))
    step = api.step_in(run, "awaiting_approval")
    staff = sam.api_at(server)
    eventually(lambda: "\nstopproject_live_runs 0.0\n" in staff.get("/metrics").text)
    _, other, call = begin(api, provider, "Meanwhile")
    call.say("Room enough").finish()
    assert api.ended(other)["state"] == "done"
    before = api.run(run)

    for how in (signal.SIGKILL, signal.SIGTERM):
        server.end(how)
        api = alice.api_at(server := start_server())
        assert api.run(run) == before

    for _ in "ab":
        api.ok("POST", f"/api/runs/{run}/steps/{step['id']}/approve")
    witness.next_call().reply(200, {})
    provider.next_call().say("Paid").finish()
    (last := provider.next_call()).say("All done").finish()
    assert (last.results, api.ended(run)["state"], len(witness.calls)) == (["Paid"], "done", 1)


def test_a_pages_run_comes_back_only_for_a_sender_who_is_there(start_server, alice, bob, provider):
    victim, runs = start_server(), {}
    for person in (alice, bob):
        chat = person.api_at(victim).new_conversation()
        runs[person] = person.site_at(victim).say(chat, person.user.username)
        provider.next_call()

    victim.end()
    server = start_server(STOPPROJECT_ABANDON_AFTER=3)

    with alice.site_at(server).socket():
        (call := provider.next_call()).say("Welcome back").finish()
        api = alice.api_at(server)
        assert api.ended(successor_of(api, runs[alice]))["state"] == "done"
    api = bob.api_at(server)
    assert api.ended(successor_of(api, runs[bob]))["stop"]["reason"] == "disconnected"
    assert (call.messages, len(provider.calls)) == ([("user", "alice")], 3)


@pytest.mark.postgres
def test_a_frozen_worker_that_wakes_leaves_the_run_to_its_successor(start_server, alice, provider):
    victim = start_server(STOPPROJECT_LEASE=3)
    chat, run, stale = begin(alice.api_at(victim), provider, "Story", resumable=True)
    api = alice.api
    victim.process.send_signal(signal.SIGSTOP)
    try:
        fresh = provider.next_call()
        stale.say("Stale").finish()
    finally:
        victim.process.send_signal(signal.SIGCONT)

    assert victim.end() == 0
    fresh.say("Fresh").finish()
    assert api.ended(successor_of(api, run))["state"] == "done"
    assert (api.messages(chat)[1:], len(provider.calls)) == (
        [("assistant", "Fresh", "complete")],
        2,
    )
