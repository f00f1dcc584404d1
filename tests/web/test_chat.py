import re
from contextlib import ExitStack
from uuid import uuid4

import pytest

from agents.models import Agent, Conversation, Run
from agents.web.stream import STREAMS_PER_SESSION
from agents.web.transcript import MAX_CHANGED_TURNS, PAGE_SIZE


def test_a_new_chat_is_stored_with_its_first_message(alice, provider):
    alice.site.get("/")
    assert not Conversation.objects.exists()
    chat = uuid4()

    alice.site.say(chat, "  A   title\nof sorts " + "x" * 100, new_agent="assistant")

    assert Conversation.objects.get(pk=chat).title == "A title of sorts " + "x" * 42 + "…"
    assert Run.objects.get().stop_if_abandoned


def test_peoples_and_models_text_stays_text(alice, chat, provider):
    Agent.objects.update(name="<b>Bold</b>")
    run = alice.site.say(chat, "<b>question</b>")
    provider.next_call().think("<b>thought</b>").say('"><b>answer</b>').chunk({"error": "<b>e</b>"})
    alice.api.ended(run)

    for path in [f"/chats/{chat}", f"/chats/{chat}/changes", "/chats", "/status"]:
        response = alice.site.get(path)
        is_json = response.headers["Content-Type"] == "application/json"
        html = response.json()["html"] if is_json else response.text
        assert "&lt;b&gt;" in html
        assert "<b>" not in html
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert "unsafe" not in response.headers["Content-Security-Policy"]


def test_only_changed_turns_are_sent_again(alice, chat, provider):
    alice.api.stop(alice.api.say(chat, "First"))
    version = Conversation.objects.get().version
    alice.api.stop(alice.api.say(chat, "Second"))

    html = alice.site.get(f"/chats/{chat}/changes", params={"since": version}).text

    assert html.count("<article") == 1
    assert "Second" in html


def test_a_page_holds_fewer_turns_when_they_are_large(alice, chat, provider):
    questions = []
    for size in (PAGE_SIZE + 1, PAGE_SIZE // 2, 1, PAGE_SIZE // 2):
        run = alice.api.say(chat, f"Question {len(questions)}")
        provider.next_call().say("x" * size).finish()
        alice.api.ended(run)
        questions.append(Run.objects.get(pk=run).question_id)

    paths = ["", "/changes", f"/earlier/{questions[2]}", f"/earlier/{questions[1]}"]
    pages = [alice.site.get(f"/chats/{chat}{path}").text for path in paths]

    shown = [re.findall(r"data-wording>Question (\d)", page) for page in pages]
    assert shown == [["2", "3"], ["2", "3"], ["1"], ["0"]]
    assert ["Show earlier" in page for page in pages] == [True, True, True, False]


def test_a_page_that_is_far_behind_is_drawn_again(alice, chat, provider):
    for _ in range(MAX_CHANGED_TURNS + 1):
        alice.api.stop(alice.api.say(chat))

    far, near = (alice.site.get(f"/chats/{chat}/changes?since={since}") for since in (1, 2))

    assert (far.headers["HX-Reswap"], near.headers.get("HX-Reswap")) == ("innerHTML", None)


@pytest.mark.parametrize(
    ("title", "status"), [("Plans", 204), (" ", 422), ("x" * 201, 413), ("a\0", 422)]
)
def test_renaming(alice, chat, title, status):
    assert alice.site.post(f"/chats/{chat}/rename", data={"title": title}).status_code == status
    assert Conversation.objects.get().title == (title if status == 204 else "")


def test_deleting_a_chat_stops_its_run_and_ends_its_streams(alice, chat, answering):
    run, call = answering
    with alice.api.events(run) as events:
        next(events)

        alice.site.post(f"/chats/{chat}/delete")

        assert events.last().name == "stopped"
    call.wait_for_hang_up()
    assert not Conversation.objects.exists()


def test_all_chats_are_listed_in_pages(alice, bob, assistant):
    Conversation.objects.create(owner=bob.user, agent=assistant)
    Conversation.objects.bulk_create(
        Conversation(owner=alice.user, agent=assistant) for _ in range(52)
    )

    assert alice.site.get("/chats?page=2").text.count(" just now</p>") == 2


def test_with_no_agent_or_no_model_the_page_says_so(alice):
    assert "No model is set up yet" in alice.site.get("/").text
    Agent.objects.all().delete()
    assert "There is no agent" in alice.site.get("/").text


def test_the_stream_sends_a_finished_block_of_html_once(alice, answering):
    run, call = answering
    with alice.site.events_at(f"/runs/{run}/stream") as events:
        assert next(events).data["tail"] == "<p>Once upon</p>\n"
        call.say("\n\n" + "long " * 400 + "\n")
        assert next(event for event in events if event.data["blocks"]).data["blocks"] == (
            "<p>Once upon</p>\n"
        )
        call.say("end").finish()

        assert "Once" not in str(list(events))
        assert events.seen[-1].name == "end"


def test_the_stream_sends_each_piece_of_source_once(alice, answering):
    run, call = answering
    with alice.site.events_at(f"/runs/{run}/stream?source") as events:
        assert next(events).data["text"] == "Once upon"
        call.say(" a <b>")
        assert next(events).data["text"] == " a <b>"
        call.say("end").finish()

        assert "Once" not in str(next(events).data)
        assert events.last().name == "end"


def test_a_browser_is_always_left_connections_for_stop(alice, answering):
    path = f"/runs/{answering[0]}/stream?source"
    with ExitStack() as stack:
        tabs = [stack.enter_context(alice.site.events_at(path)) for _ in range(STREAMS_PER_SESSION)]
        for tab in tabs:
            next(tab)

        with alice.site.events_at(path) as one_more:
            assert [event.data["text"] for event in one_more] == ["Once upon"]
        with alice.site.say_streamed(alice.api.new_conversation()) as sent:
            assert [event.name for event in sent] == ["changes"]
