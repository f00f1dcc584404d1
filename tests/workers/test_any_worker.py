"""Any worker can send, watch, approve and stop any run."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from agents.models import (
    Allowance,
    Conversation,
    Document,
    FilePart,
    Message,
    Passage,
    Provider,
    Run,
)
from tests.loop.test_limits import chatter, tokens_of
from tests.support.provider import task
from tests.support.waiting import eventually
from tests.workers.conftest import begin_answer

pytestmark = pytest.mark.postgres


def test_a_viewer_elsewhere_gets_text_that_is_not_yet_saved(far, alice, chat, answering):
    run, call = answering
    with alice.api_at(far).events(run) as events:
        events.until_text("Once upon")
        with transaction.atomic():
            Conversation.objects.lock()  # So that the owner cannot save.
            call.think("Hm").say(" a time")

            events.until_text("Once upon a time")

            assert "time" not in Message.objects.get(role="assistant").text
        call.finish()
        assert (events.last().name, events.joined("thinking")) == ("done", "Hm")


def test_viewers_who_join_elsewhere_at_any_moment_get_each_word_once(
    far, alice, chat, provider, equip
):
    equip("assistant", "echo")
    api, words = alice.api_at(far), [f"{n}é " for n in range(60)]
    run, call = alice.api.say(chat), provider.next_call()
    with ExitStack() as stack:
        viewers = []
        for number, word in enumerate(words):
            call.say(word)
            if number % 10 == 0:
                viewers.append(stack.enter_context(api.events(run)))
                viewers[0].until_text("".join(words[: number + 1]))
            if number == 30:
                call.use(("echo", {"text": "a"}))
                call = provider.next_call()
        call.finish()

        for events in viewers:
            assert (events.last().name, events.joined()) == ("done", "".join(words))
            assert [e.data["state"] for e in events.seen if e.name == "tool"][-1] == "done"


def test_a_stream_can_be_resumed_on_another_worker(far, alice, answering):
    run, call = answering
    with alice.api.events(run) as first:
        first.until_text("Once upon")
    call.say(" a time")

    with alice.api_at(far).events(run, headers={"Last-Event-ID": first.seen[-1].id}) as second:
        second.until_text(" a time")
        call.finish()
        assert (second.last().name, second.joined()) == ("done", " a time")


def test_a_page_elsewhere_follows_a_run_and_stops_it(far, alice, chat, provider):
    site = alice.site_at(far)
    site.cookies = alice.site.cookies  # One session serves both.
    with site.socket() as socket:
        socket.until_status("idle")
        run = alice.site.say(chat)
        call = provider.next_call().say("**Once**")
        socket.until_status("waiting_llm")
        with site.events_at(f"/runs/{run}/stream") as events:
            next(event for event in events if "<strong>Once" in event.data["tail"])

            assert socket.ask({"type": "stop", "id": run})["type"] == "stopped"

            call.wait_for_hang_up()
            assert events.last().name == "end"
    assert alice.api.messages(chat)[-1] == ("assistant", "**Once**", "stopped")


def test_a_page_elsewhere_watches_a_nested_agent_write(far, alice, chat, provider, equip):
    equip("assistant", delegates=[equip("writer")])
    run = alice.api.say(chat)
    provider.next_call().use(task("writer", "Write it"))
    nested = provider.next_call().say("Half")
    with alice.site_at(far).events_at(f"/runs/{run}/stream?source") as events:
        next(event for event in events if "Half" in str(event.data))

        nested.say(" and whole")

        added = next(event.data["nested"] for event in events if "nested" in event.data)
        assert list(added.values()) == [" and whole"]
    alice.api.stop(run)


def test_a_page_elsewhere_watches_a_tool_print(far, alice, chat, provider, recital):
    run = alice.api.say(chat)
    tool = recital(provider.next_call())
    tool.sendall(b"Half")
    with alice.site_at(far).events_at(f"/runs/{run}/stream?source") as events:
        next(event for event in events if "Half" in str(event.data))
        with transaction.atomic():
            Conversation.objects.lock()  # So that the owner cannot save.

            tool.sendall(b" and whole")

            added = next(event.data["output"] for event in events if "output" in event.data)
        assert list(added.values()) == [" and whole"]
    alice.api.stop(run)


def test_a_stop_elsewhere_replies_once_the_run_has_settled(far, alice, chat, provider, answering):
    api = alice.api_at(far)

    assert api.stop(answering[0])["run"]["state"] == "stopped"

    answering[1].wait_for_hang_up()
    api.say(chat, "Again")
    provider.next_call()
    assert alice.api.abort()["aborted"]


def test_a_call_can_be_approved_elsewhere(far, alice, chat, provider, equip):
    equip("assistant", "pay")
    api, run = alice.api_at(far), alice.api.say(chat)
    provider.next_call().use(("pay", {"amount": 3}))
    step = api.step_in(run, "awaiting_approval")

    api.ok("POST", f"/api/runs/{run}/steps/{step['id']}/approve")

    assert json.loads(provider.next_call().results[0])["paid"] == 3
    api.stop(run)


def test_a_page_open_elsewhere_keeps_a_run_going(far, alice, chat, provider):
    run = alice.site.say(chat)
    provider.next_call()
    Run.objects.update(watched_at=(before := timezone.now() - timedelta(seconds=5)))

    with alice.site_at(far).socket():
        eventually(Run.objects.filter(watched_at__gt=before).exists)

    assert alice.api.stop(run)["aborted"]


@pytest.mark.parametrize(("fields", "statuses"), [({}, [202, 409]), ({"clientId": "a"}, [202] * 2)])
def test_a_double_send_to_two_workers_starts_one_run(far, alice, provider, fields, statuses):
    apis = [alice.api, alice.api_at(far)]
    for _ in range(5):
        path = f"/api/conversations/{alice.api.new_conversation()}/messages"
        with ThreadPoolExecutor() as pool:
            sent = [pool.submit(api.post, path, json={"text": "Hi", **fields}) for api in apis]

        assert sorted(future.result().status_code for future in sent) == statuses
    with ThreadPoolExecutor() as pool:
        stopped = [run for reply in pool.map(lambda a: a.abort(), apis) for run in reply["runIds"]]
    assert len(stopped) == len(set(stopped)) == Run.objects.count() == 5


def test_an_upload_is_indexed_once_and_can_be_read_on_any_machine(far, sam, equip, result_of):
    equip("assistant", "search_knowledge")
    content = b"Holidays are long." + b" " * 2**21
    sam.site_at(far).post(
        "/manage/agents/assistant/documents/upload", files={"file": ("leave.txt", content)}
    )
    document = eventually(Document.objects.filter(state="ready").first)

    sam.site.post(f"/manage/documents/{document.pk}/reindex")

    eventually(Document.objects.filter(state="ready").exists)
    assert (FilePart.objects.count(), Passage.objects.count()) == (3, 1)
    assert "Holidays are long." in result_of(("search_knowledge", {"query": "holiday"}))


def test_open_streams_hold_no_connection(far, alice, provider, postgres):
    api = alice.api_at(far)
    runs = [begin_answer(alice.api, provider)[1] for _ in range(3)]
    with ExitStack() as stack:
        for run in runs * 10:
            stack.enter_context(api.events(run)).until_text("Once")
            stack.enter_context(alice.site.events_at(f"/runs/{run}/stream"))

        [[open_now]] = postgres.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'stopproject'"
        )
        assert open_now < 30
        assert len(api.abort()["runIds"]) == 3


def test_deleting_a_conversation_elsewhere_ends_its_run_and_streams(far, alice, chat, answering):
    run, call = answering
    with alice.api.events(run) as here, alice.api_at(far).events(run) as there:
        there.until_text("Once upon")

        Conversation.objects.get().delete()

        call.wait_for_hang_up()
        assert (here.last().name, there.last().name) == ("stopped", "stopped")


def test_deactivating_a_user_ends_their_runs_streams_and_sockets_everywhere(
    far, root, sam, alice, provider, answering
):
    api, site = sam.api_at(far), sam.site_at(far)
    _, _, own_call = begin_answer(api, provider)
    with (
        api.events(answering[0]) as events,
        site.events_at(f"/runs/{answering[0]}/stream") as page,
        site.socket() as socket,
    ):
        events.until_text("Once upon")
        fields = {"username": "sam", "date_joined_0": "2026-01-01", "date_joined_1": "00:00"}

        root.site.submit(f"/admin/auth/user/{sam.user.pk}/change/", **fields)

        own_call.wait_for_hang_up()
        assert {event.name for event in [*events, *page]} <= {"update"}
        assert socket.close_code() == 4401
    assert alice.api.stop(answering[0])["aborted"]


def test_an_allowance_holds_across_workers(far, alice, provider):
    Allowance.objects.create(daily_tokens=800)
    provider.answer_with(chatter)

    runs = [api.say(api.new_conversation()) for api in [alice.api, alice.api_at(far)] * 2]

    assert 800 <= sum(tokens_of(alice.api.ended(run)) for run in runs) <= 800 + 50 * 4


def test_a_slot_passes_between_workers_and_a_tool_is_skipped_elsewhere(far, alice, provider, equip):
    equip("assistant", "wait")
    Provider.objects.update(max_concurrent=1)
    api = alice.api_at(far)
    _, first, call = begin_answer(alice.api, provider)
    second = api.say(api.new_conversation(), "Second")
    assert alice.api.step_in(second, "queued")["place"] == 1

    call.use(("wait", {"seconds": 3600}))

    provider.next_call().say("Hi").finish()
    assert api.ended(second)["state"] == "done"
    api.ok("POST", f"/api/runs/{first}/steps/{api.step_in(first, 'running')['id']}/skip")
    assert "skipped" in provider.next_call().results[0]
    api.stop(first)


def test_a_streamed_send_that_is_repeated_elsewhere_still_stops_with_its_client(
    far, alice, chat, provider
):
    run, call = alice.api.say(chat, clientId="a"), provider.next_call()

    with alice.api_at(far).say_streamed(chat, clientId="a") as events:
        next(events)

    call.wait_for_hang_up()
    assert alice.api.ended(run)["stop"]["reason"] == "disconnected"


def test_neither_unread_pages_nor_tools_threads_use_up_the_pool(
    server, alice, chat, equip, result_of, cleanup
):
    equip("assistant", "count_people")
    assert set(result_of(*[("count_people", {})] * 16)) == {"1"}
    Message.objects.filter(role="user").update(text="x" * 8_000_000)
    for _ in range(8):
        cleanup.enter_context(alice.site.stream("GET", f"/chats/{chat}"))

    assert alice.site.get("/").status_code == 200
