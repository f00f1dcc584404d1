"""What pages, streams and reports show of a run that parks, or is handed over to another."""

import re
import signal

import pytest

from agents.errors import RunFailure
from agents.models import Run
from agents.models.run import NOBODY
from agents.runs.settling import settle
from tests.support.waiting import eventually

PAY = ("pay", {"amount": 5})


def until_parked(run):
    eventually(Run.objects.parked().filter(pk=run).exists)


def until_update(events, wanted):
    return next(e.data for e in events if e.name == "update" and wanted(e.data))


def test_streams_stay_open_while_a_run_is_parked_and_go_on_with_it(
    alice, sam, chat, equip, provider
):
    equip("assistant", "pay")
    with alice.site.say_streamed(chat) as page:
        provider.next_call().say("Paying.").use(PAY)
        run = str(Run.objects.get().pk)
        with alice.api.events(run) as early:
            step = next(event.data for event in early if event.name == "tool")
            until_parked(run)
            [listed] = sam.api.ok("GET", "/api/console")["runs"]
            assert (listed["phase"], listed["hasWorker"]) == ("approval", False)
            assert "Holds no worker" in sam.site.get("/console").text
            assert "Parked, with no worker" in sam.site.get("/admin/agents/run/").text

            with alice.api.events(run, headers={"Last-Event-ID": "0-3"}) as late:
                late.until_text("ing.")
                alice.api.ok("POST", f"/api/runs/{run}/steps/{step['id']}/approve")
                call = provider.next_call().say("Paid")
                late.until_text("ing.Paid")
                until_update(page, lambda update: update["text"] == "Paid")
                call.say(" up").finish()

                assert (late.last().name, late.joined()) == ("done", "ing.Paid up")
            assert (early.last().name, early.joined()) == ("done", "Paying.Paid up")
        assert page.last().name == "end"

    states = [event.data["state"] for event in early.seen if event.name == "tool"]
    assert states in (["awaiting_approval", "running", "done"], ["awaiting_approval", "done"])
    updates = [event.data for event in page.seen if event.name == "update"]
    assert not any("Stopped" in update.get("rows", "") for update in updates)


def test_a_parked_runs_streams_end_when_it_is_stopped(alice, chat, equip, provider):
    equip("assistant", "pay")
    run = alice.api.say(chat)
    provider.next_call().use(PAY)
    until_parked(run)
    with alice.api.events(run) as events:
        next(event for event in events if event.name == "tool")

        alice.api.stop(run)

        assert events.last().name == "stopped"


def test_a_stream_finds_out_by_itself_if_word_of_a_move_is_lost(alice, chat, equip, provider):
    equip("assistant", "pay")
    run = alice.api.say(chat)
    provider.next_call().use(PAY)
    until_parked(run)
    with alice.api.events(run) as events:
        next(event for event in events if event.name == "tool")

        # No message from the test's process reaches the server.
        settle(run, NOBODY, [], RunFailure("internal_error", "It broke."))

        assert events.last().name == "error"


@pytest.mark.parametrize("resumable", [False, True])
def test_hanging_up_on_a_streamed_send_stops_it_although_it_has_parked(
    alice, chat, equip, provider, resumable
):
    equip("assistant", "pay")
    with alice.api.say_streamed(chat, resumable=resumable) as events:
        run = next(events).data["id"]
        provider.next_call().use(PAY)
        until_parked(run)

    assert alice.api.ended(run)["stop"]["reason"] == "disconnected"


def test_hanging_up_during_the_drain_stops_a_resumable_run_for_good(
    alice, chat, provider, start_server
):
    api = alice.api_at(leaving := start_server(STOPPROJECT_DRAIN=600))
    with api.say_streamed(chat, resumable=True) as events:
        run = next(events).data["id"]
        provider.next_call()
        leaving.process.terminate()
        eventually(lambda: api.get("/healthz").json().get("error") == "shutting_down")

    ended = alice.api.ended(run)
    assert (ended["stop"]["reason"], ended["continuedById"]) == ("disconnected", None)


def test_after_a_shutdown_every_reader_is_told_the_truth(
    alice, sam, chat, equip, provider, start_server
):
    equip("assistant", "pay")
    leaving = start_server(STOPPROJECT_DRAIN=0)
    api, site = alice.api_at(leaving), alice.site_at(leaving)
    with (
        api.say_streamed(api.new_conversation()) as plain,
        api.say_streamed(api.new_conversation(), "Waits", resumable=True) as waiting,
        api.say_streamed(chat, "Story", resumable=True) as story,
    ):
        plain_run, waiting_run, first = (next(e).data["id"] for e in (plain, waiting, story))
        calls = provider.next_calls(3)
        calls["Hello"].use(PAY)
        calls["Waits"].use(PAY)
        until_parked(plain_run)
        until_parked(waiting_run)
        calls["Story"].say("Once upon a ti")
        story.until_text("Once upon a ti")
        with site.events_at(f"/runs/{first}/stream?source") as page:
            next(page)

            leaving.end(signal.SIGTERM)

            assert page.last().name == "end"
        assert plain.last().data["stop"]["reason"] == "shutdown"
        second = story.last().data["continuedById"]
    assert Run.objects.get(pk=waiting_run).is_parked

    # A reader who was cut off gets the rest of the text, although its message has moved on.
    with alice.api.events(first, headers={"Last-Event-ID": "0-4"}) as again:
        assert (again.last().data["continuedById"], again.joined()) == (second, " upon a ti")
    call = provider.next_call()
    with alice.site.events_at(f"/runs/{second}/stream?source") as page:
        assert next(page).data["text"] == "Once upon a ti"
        call.say("Once upon a time.").finish(usage=(1000, 7))
        page.last()
    assert page.joined("update") == "Once upon a time."

    spent = sum(run.tokens for run in Run.objects.filter(conversation=chat))
    shown = alice.site.get(f"/chats/{chat}").text
    assert spent > 1007
    assert re.search(rf"about\s+{spent:,} tokens", shown)
    assert f'data-resumes="{first}"' in shown
    [turn] = re.findall(r"(?s)<article.*?</article>", shown)
    assert not re.search("Receipt|Continue|Stopped", turn)

    report = alice.api.ok("GET", "/api/usage")
    assert (report["stops"]["count"], report["stops"]["resumed"]) == (1, 1)
    assert report["estimatedSavings"]["cutOffCalls"] == 0
    assert "went on by itself" in alice.site.get("/usage").text
    listed = sam.site.get("/admin/agents/run/").text
    assert "Handed over to" in listed
    assert "Took over from" in listed
    metrics = sam.api.get("/metrics").text
    assert 'stopproject_runs_without_worker{state="parked"} 1.0' in metrics

    exported = alice.api.get(f"/api/conversations/{chat}/export?format=json")
    [turn] = exported.json()["conversations"][0]["turns"]
    assert [run.get("isResumption") for run in turn["runs"]] == [None, True]
