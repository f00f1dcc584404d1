"""Who is told of what, and what the sidebar and the API then show."""

import re

import pytest
from django.db import connection
from django.http import QueryDict
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.chats import unread
from agents.errors import RunFailure
from agents.models import Conversation, Member, Notification, Run, Step
from agents.runs import progress
from agents.runs.notifying import notify
from agents.runs.sending import Send
from agents.runs.settling import close_out, settle
from agents.runs.stopping import StopRequest, request_stop
from agents.web import unread as telling
from agents.web.sidebar import Sidebar
from tests.notifications.conftest import finish
from tests.runs.test_transitions import writing
from tests.support.waiting import eventually
from tests.support.worker import WORKER
from tests.web.test_sidebar import push, sidebar_of


def told():
    return list(Notification.objects.order_by("created_at").values_list("kind", "is_read"))


def marks_in(html):
    return re.findall(r'data-mark="(\w+)"', html)


def call(run, agent_id="assistant", **fields):
    step = Step(run=run, agent_id=agent_id, kind="tool", name="send", **fields)
    progress.advance(run, [], [step])
    return step


def save(run, step, **fields):
    vars(step).update(fields)
    progress.advance(run, [progress.Draft(step)], [])


def test_an_answer_is_listed_for_its_sender_alone_until_it_is_read(alice, bob, chat, answering):
    run, model = answering
    Member.objects.create(conversation_id=chat, user=bob.user, role="take_part")
    model.finish()
    alice.api.ended(run)

    [listed] = alice.api.ok("GET", "/api/notifications?unread=true")["notifications"]
    read = alice.api.ok("POST", f"/api/notifications/{listed['id']}/read")

    assert (listed["kind"], listed["runId"], listed["conversationId"]) == ("done", run, chat)
    assert (listed["isRead"], read["isRead"]) == (False, True)
    assert alice.api.ok("GET", "/api/notifications") == {"notifications": [read], "hasNext": False}
    assert alice.api.ok("GET", "/api/notifications?unread=true")["notifications"] == []
    assert bob.api.ok("GET", "/api/notifications")["notifications"] == []
    assert alice.api.get("/api/notifications?page=0").status_code == 422


@pytest.mark.parametrize(
    ("reason", "kinds"),
    [
        ("user", []),
        ("disconnected", []),
        ("budget", ["limit"]),
        ("timeout", ["limit"]),
        ("shutdown", ["failed"]),
    ],
)
def test_only_a_stop_that_nobody_chose_is_news(conversation, reason, kinds):
    run, draft = writing(conversation, "A")
    call(run, state="awaiting_approval")
    request_stop([run.pk], StopRequest(reason=reason))

    settle(run.pk, WORKER, [draft], None)

    assert told() == [("needs_approval", True), *((kind, False) for kind in kinds)]


def test_a_turn_that_loses_its_worker_is_news_only_if_nothing_takes_over(conversation):
    close_out(writing(conversation, "A")[0].pk, WORKER)
    run, _ = writing(conversation, "B")
    Run.objects.filter(pk=run.pk).update(is_resumable=True, stop_if_abandoned=True)

    close_out(run.pk, WORKER)

    assert Run.objects.get(pk=run.pk).resumed_by_id
    assert told() == [("failed", False)]


def test_a_run_that_parks_twice_for_two_approvals_asks_once(alice, chat, provider, equip):
    equip("assistant", "pay")
    run = alice.api.say(chat)
    provider.next_call().use(("pay", {"amount": 1}), ("pay", {"amount": 2}))
    for left in (2, 1):
        waiting = Step.objects.filter(state="awaiting_approval", run__in=Run.objects.parked())
        eventually(lambda: waiting.count() == left)  # noqa: B023
        assert told() == [("needs_approval", False)]
        alice.api.ok("POST", f"/api/runs/{run}/steps/{waiting.first().pk}/approve")
    provider.next_call().say("Paid").finish()
    alice.api.ended(run)

    assert told() == [("needs_approval", True), ("done", False)]


def test_a_trial_and_a_client_of_v1_are_told_nothing(conversation):
    run, draft = writing(conversation, "A")
    Run.objects.update(sampling={})
    settle(run.pk, WORKER, [draft], None)
    Conversation.objects.update(is_trial=True)
    finish(conversation)

    assert told() == []


def test_calls_that_wait_together_are_announced_once_and_a_later_one_again(conversation):
    run, _ = writing(conversation, "A")
    first, second = (call(run, state="awaiting_approval") for _ in range(2))
    save(run, first, state="running")
    save(run, second)
    assert told() == [("needs_approval", False)]

    save(run, second, state="skipped", ended_at=timezone.now())
    save(run, first, question={"id": "q"})

    assert told() == [("needs_approval", True), ("needs_approval", False)]


def test_a_waiting_call_shows_on_its_chat_and_on_the_agents_above_it(alice, conversation, equip):
    equip("mailer"), equip("reader")
    run, draft = writing(conversation, "A")
    save(run, draft.step)
    call(run, "reader", parent=call(run, delegate_id="reader"))
    sidebar = sidebar_of(alice)
    step = call(run, "mailer", parent=call(run, delegate_id="mailer"), state="awaiting_approval")
    unread.read_all(alice.user)

    message = push(sidebar, conversation)
    html = sidebar_of(alice).whole()["html"]

    assert marks_in(message["html"]) == ["needs_approval"]
    assert {agent["computeStatus"] for agent in message["agents"]} == {"processing"}
    assert re.findall("data-status>([^<]+)", html) == [*["Needs approval"] * 2, "Working"]
    save(run, step, state="running", question={"id": "q"})
    assert marks_in(push(sidebar, conversation)["html"]) == ["needs_answer"]
    save(run, step, question=None)
    assert "answering" in push(sidebar, conversation)["html"]


def test_a_push_follows_what_is_unread_and_names_no_title(alice, conversation):
    sidebar = sidebar_of(alice)
    finish(conversation, failure=RunFailure("broken", "Broken"))
    failed = push(sidebar, conversation)
    assert "unread" not in push(sidebar, conversation)
    notify(writing(conversation, "B")[0], "limit")
    asking = push(sidebar, conversation)
    unread.read_chat(alice.user, conversation.pk)
    seen = push(sidebar, conversation)

    assert [marks_in(m["html"]) for m in (failed, asking, seen)] == [["failed"], ["near_limit"], []]
    assert [(n["heading"], n["body"]) for n in failed["unread"] + asking["unread"]] == [
        ("Assistant could not finish", ""),
        ("Assistant asks whether to go on", ""),
    ]
    assert seen["unread"] == []


def test_an_unread_chat_outside_the_sidebar_can_be_found_and_cleared(alice, conversation, client):
    finish(conversation)
    conversation.filings.create(user=alice.user, place="archived")
    client.force_login(alice.user)
    page = client.get("/chats?unread").text

    client.post("/chats/read")

    assert "Other unread chats" in page
    assert "Merger plan" in page
    assert "You have seen everything." in client.get("/chats?unread").text


def test_a_page_is_told_that_its_own_chat_is_unread_however_many_are_newer(
    alice, conversation, monkeypatch
):
    monkeypatch.setattr(unread, "MAX_UNREAD", 2)
    monkeypatch.setattr(telling, "MAX_TOLD", 1)
    newer = [Conversation.objects.create(owner=alice.user, agent_id="assistant") for _ in range(2)]
    for chat in (conversation, *newer):
        finish(chat)
    sidebar = Sidebar(alice.user, QueryDict(f"conversation={conversation.pk}"))

    chats = [each["chat"] for each in sidebar.whole()["unread"]]

    assert chats == [str(newer[1].pk), str(conversation.pk)]
    assert "unread" not in push(sidebar, newer[0])


def test_what_is_unread_is_looked_up_and_not_searched_for(alice, conversation):
    if connection.vendor != "sqlite":
        return  # PostgreSQL scans a table this small, whatever its indexes.
    with CaptureQueriesContext(connection) as queries:
        unread.unread_chats(alice.user)
        unread.unread_chats(alice.user, [conversation.pk])
        unread.read_chat(alice.user, conversation.pk)

    ours = [each["sql"] for each in queries if "agents_notification" in each["sql"]]
    plans = [connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall() for sql in ours]
    assert re.findall(r"unread_by_(\w+)", str(plans)) == ["user", "chat", "chat"]


def test_somebody_who_has_lost_a_chat_is_shown_nothing_of_it(bob, conversation):
    Member.objects.create(conversation=conversation, user=bob.user, role="take_part")
    run = Send(bob.user, conversation.pk, "Hello").accept(WORKER)
    settle(run.pk, WORKER, [writing(conversation, "A", run)[1]], None)
    assert len(sidebar_of(bob).whole()["unread"]) == 1

    Member.objects.all().delete()

    assert sidebar_of(bob).whole()["unread"] == []
    assert unread.page_of(bob.user, 1, only_unread=False) == ([], False)


def test_a_page_says_over_its_socket_or_by_a_request_that_its_chat_is_seen(alice, conversation):
    finish(conversation)
    with alice.site.socket(f"conversation={conversation.pk}") as socket:
        socket.until(lambda message: message.get("unread"))
        socket.connection.send('{"type": "seen"}')
        socket.until(lambda message: message.get("unread") == [])
    finish(conversation)

    assert alice.site.post(f"/chats/{conversation.pk}/seen").status_code == 204
    assert told() == [("done", True)] * 2
