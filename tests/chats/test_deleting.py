"""A deleted chat or person vanishes at once, and the rows follow in short transactions."""

from datetime import timedelta
from itertools import pairwise

import pytest
from django.contrib.auth.models import Group, User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from agents import db
from agents.chats import deleting, search
from agents.models import Allowance, Conversation, Member, Message, MessageTerms, Run, Step, Stop
from agents.runner import tidying, upkeep
from tests.support.long_chats import store_chat
from tests.support.waiting import eventually
from tests.support.worker import WORKER


def row_count():
    return sum(model.objects.count() for model in (Conversation, Run, Step, Message, MessageTerms))


@pytest.fixture
def long_chat(alice):
    chat = store_chat(alice.user, turns=120, tool_calls=5)
    while batch := search.next_batch():
        search.store(batch)
    return chat


def test_a_deleted_chat_is_gone_for_everybody_while_its_rows_remain(
    alice, tess, sam, chat, answering
):
    run = answering[0]
    Member.objects.create(conversation_id=chat, user=tess.user, role="take_part")
    lists = ["/", "/api/conversations", "/api/conversations?q=story", "/api/export"]
    assert all(chat in alice.site.get(path).text for path in lists)

    # Its run is left live, so that the server's chore leaves the rows alone.
    Conversation.objects.update(deleted_at=timezone.now())

    for person in (alice, tess, sam):
        paths = [f"/api/conversations/{chat}", f"/api/runs/{run}", f"/chats/{chat}"]
        assert {person.site.get(path).status_code for path in paths} == {404}
        assert not any(chat in person.site.get(path).text for path in lists)
        assert person.api.post(f"/api/runs/{run}/regenerate").status_code == 404
    assert chat not in sam.site.get("/admin/agents/conversation/").text
    assert run not in sam.site.get("/admin/agents/run/").text
    assert sam.api.ok("GET", "/api/console")["runs"] == []
    fields = {"text": "Hi", "new_agent": "assistant"}
    assert alice.site.post(f"/chats/{chat}/send", data=fields).status_code == 404
    assert Run.objects.get().is_live


def test_a_deleted_person_shows_nowhere_while_their_rows_remain(alice, bob, root, chat, provider):
    run = alice.api.say(chat)
    provider.next_call().say("Hi").finish(usage=(10, 100))
    alice.api.ended(run)
    Stop.objects.create(run_id=run, reason="user", requested_at=timezone.now())
    shared = store_chat(bob.user, turns=2)
    Member.objects.create(conversation=shared, user=alice.user, role="take_part")
    queued = shared.leaf.run
    Run.objects.filter(pk=queued.pk).update(user=alice.user, state="held", ended_at=None)
    Conversation.objects.filter(pk=shared.pk).update(leaf=queued.question.parent)
    Allowance.objects.create(user=alice.user, daily_tokens=5)
    alice.user.groups.add(Group.objects.create(name="Sales"))
    lists = [
        *("/people", "/api/people", "/api/allowances", reverse("allowances")),
        *("/api/usage?scope=all", "/api/usage.csv?scope=all", "/admin/agents/token/"),
        f"/api/conversations/{shared.pk}",
    ]
    readers = dict.fromkeys(lists, root.site) | {f"/chats/{shared.pk}": bob.site}
    assert [path for path, site in readers.items() if "alice" not in site.get(path).text] == []

    with transaction.atomic():
        deleting.hide_person(alice.user, root.user)
        # A live run keeps the server's chore from removing the rows.
        Run.objects.filter(pk=run).update(state="stopping", ended_at=None, worker=WORKER)

    assert [path for path, site in readers.items() if "alice" in site.get(path).text] == []
    usage = root.api.ok("GET", "/api/usage?scope=all")
    assert ([row["name"] for row in usage["byUser"]], usage["stops"]["count"]) == (["(deleted)"], 0)
    assert root.api.ok("GET", "/api/groups")["groups"][0]["members"] == 0
    page = f"/people/{alice.user.pk}"
    assert root.site.get(page).status_code == 404
    assert root.site.post(f"{page}/reactivate").status_code == 404
    assert not Run.objects.filter(state="held").exists()
    assert not User.objects.get(username="alice").is_active


def test_no_transaction_removes_more_than_a_batch(long_chat):
    counts = [row_count()]
    while deleting.remove_some(long_chat.pk):
        counts.append(row_count())

    assert row_count() == 0
    assert max(a - b for a, b in pairwise(counts)) <= deleting.STEPS_AT_ONCE < counts[0] / 5


def test_a_server_finishes_what_a_crash_left(start_server, alice, bob, root, long_chat):
    kept = store_chat(bob.user, turns=1)
    deleting.hide_person(alice.user, root.user)

    start_server()

    eventually(lambda: not User.objects.filter(username="alice").exists())
    assert list(Conversation.objects.all()) == [kept]
    assert Message.objects.count() == 2


def test_the_admin_deletes_a_person_without_listing_their_messages(root, alice, long_chat):
    path = f"/admin/auth/user/{alice.user.pk}/delete/"
    page = root.site.get(path).text
    assert "alice, with all of their chats" in page
    assert "assistant message" not in page

    root.site.submit(path, post="yes")

    assert [person["username"] for person in root.api.ok("GET", "/api/people")["people"]] == [
        "root"
    ]
    eventually(lambda: User.objects.count() == 1)
    assert row_count() == 0


def test_a_long_chat_is_read_whole_or_in_pages(alice, long_chat):
    path = f"/api/conversations/{long_chat.pk}"

    whole = alice.api.ok("GET", path)
    last = alice.api.ok("GET", path, params={"limit": 70})
    first = alice.api.ok("GET", path, params={"limit": 100, "before": last["earlier"]})

    questions = [message["text"] for message in whole["messages"] if message["role"] == "user"]
    assert questions == [f"What next, {number}?" for number in range(120)]
    assert (len(last["messages"]), first["earlier"], whole["earlier"]) == (70 * 7, None, None)
    assert first["messages"] + last["messages"] == whole["messages"]


async def test_only_expired_sessions_are_purged(transactional_db):
    days = {"current": 1, **{f"old{number}": -1 for number in range(tidying.SESSIONS_AT_ONCE + 1)}}
    sessions = [Session(key, "", timezone.now() + timedelta(count)) for key, count in days.items()]
    await db.write(Session.objects.bulk_create, sessions)

    await tidying.delete_expired_sessions(None)

    assert await db.read(list, Session.objects.values_list("pk", flat=True)) == ["current"]
    assert upkeep.delete_expired_sessions in upkeep.SECONDS_BETWEEN
