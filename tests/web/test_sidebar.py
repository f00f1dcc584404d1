"""What the sidebar lists, and what a push costs."""

import asyncio
import json
import re
from datetime import UTC, datetime, timedelta

import anyio
import pytest
from django.contrib.auth.models import Group
from django.db import connection
from django.http import QueryDict
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.broadcast import Chat
from agents.chats import agent_list, listing
from agents.chats.unread import read_all
from agents.models import Agent, Conversation, Member, Profile, Project, Step
from agents.runs import progress
from agents.runs.settling import settle
from agents.web.consumers import StatusConsumer
from agents.web.date_groups import Calendar
from agents.web.sidebar import Sidebar
from tests.runs.test_transitions import WORKER, writing
from tests.support.crowd import store_agents, store_crowd


def sidebar_of(person, query=""):
    return Sidebar(person.user, QueryDict(query))


def outline(html):
    """Returns the headings, projects and chats, from the top."""
    chats = html.partition('id="agent-list"')[0]
    return re.findall(r'(?:<h2[^>]*>(?:<a[^>]*>)?|<span class="truncate">)([^<]+)', chats)


def agents_in(html):
    return re.findall(r'<li id="agent-(.+?)"', html)


def push(sidebar, chat):
    chat.refresh_from_db()
    told = Chat(str(chat.pk), chat.version, chat.title, chat.updated_at.isoformat(), chat.owner_id)
    return sidebar.changes([told])


def new_chat(person, title="", agent_id="assistant", **fields):
    return Conversation.objects.create(owner=person.user, agent_id=agent_id, title=title, **fields)


@pytest.fixture
def set_clock(monkeypatch):
    def set_clock(*parts):
        monkeypatch.setattr(timezone, "now", lambda: datetime(*parts, tzinfo=UTC))

    return set_clock


def test_chats_are_grouped_by_the_days_of_the_persons_time_zone(alice, set_clock):
    set_clock(2026, 6, 10, 17)  # It is one at night in Shanghai.
    for hours in (0.5, 2, 26, 7 * 24, 7 * 24 + 2, 31 * 24):
        new_chat(alice, f"{hours} h", updated_at=timezone.now() - timedelta(hours=hours))
    in_utc = outline(sidebar_of(alice).whole()["html"])
    Profile.objects.create(user=alice.user, time_zone="Asia/Shanghai")

    assert in_utc[:6] == ["Projects", "Today", "0.5 h", "2 h", "Yesterday", "26 h"]
    assert outline(sidebar_of(alice).whole()["html"]) == [
        *("Projects", "Today", "0.5 h", "Yesterday", "2 h", "Previous 7 days", "26 h", "168 h"),
        *("Previous 30 days", "170 h", "Older", "744 h"),
    ]


def test_a_day_on_which_the_clocks_change_ends_at_its_own_midnight(set_clock):
    set_clock(2026, 3, 28, 23)  # The day begins in Paris.

    assert Calendar("Europe/Paris").seconds_left() == 23 * 3600


def test_an_open_page_is_sent_the_new_day_at_midnight(alice, set_clock):
    set_clock(2026, 6, 10, 23, 59, 59, 990_000)
    new_chat(alice, "Late", updated_at=timezone.now())
    shown = []

    class Page(StatusConsumer):
        def session_user(self):
            return alice.user

        async def send(self, text):
            shown.append(outline(json.loads(text)["html"]))
            set_clock(2026, 6, 11, 0, 0, 0)
            if len(shown) == 2:
                raise asyncio.CancelledError

    async def stay_open():
        page = Page()
        page.scope, page.query = {"cookies": {}, "headers": []}, QueryDict()
        page.stale, page.changed_chats = asyncio.Event(), {}
        with anyio.fail_after(20), pytest.raises(asyncio.CancelledError):
            await page.push_changes()

    asyncio.run(stay_open())

    assert shown == [["Projects", "Today", "Late"], ["Projects", "Yesterday", "Late"]]


def test_the_busiest_projects_hold_their_latest_chats_and_no_chat_is_listed_twice(alice, bob):
    long_ago = timezone.now() - timedelta(days=99)
    projects = [
        Project.objects.create(owner=alice.user, name=f"P{n}", created_at=long_ago)
        for n in range(listing.MAX_PROJECTS + 1)
    ]
    new_chat(alice, "In a quiet one", project=projects[0])
    new_chat(alice, "In bob's", project=Project.objects.create(owner=bob.user, name="Secret"))
    new_chat(bob, "Not shared", project=projects[1])
    for project in projects[1:]:
        new_chat(alice, f"In {project}", project=project)
    later = [new_chat(alice, f"Later {n}", project=projects[1]) for n in range(5)]
    listing.file(alice.user, later[4].pk, "pinned")
    listing.file(alice.user, later[3].pk, "archived")

    html = sidebar_of(alice, f"project={projects[2].pk}").whole()["html"]

    assert outline(html) == [
        *("Pinned", "Later 4", "Projects", "P1", "Later 2", "Later 1", "Later 0"),
        *("P2", "In P2", "P3", "In P3", "P4", "In P4", "P5", "In P5"),
        *("Today", "In bob&#x27;s", "In a quiet one"),
    ]
    assert f'{projects[2].pk}" aria-current="page"' in html
    assert "All projects" in html


def test_a_message_brings_a_chat_to_today_and_its_project_back(alice, monkeypatch):
    monkeypatch.setattr(listing, "MAX_PROJECTS", 1)
    long_ago = timezone.now() - timedelta(days=99)
    old = Project.objects.create(owner=alice.user, name="Old", created_at=long_ago)
    Project.objects.create(owner=alice.user, name="New")
    loose = new_chat(alice, "Loose", updated_at=long_ago)
    filed = new_chat(alice, "Filed", updated_at=long_ago, project=old)
    sidebar = sidebar_of(alice)

    writing(loose, "One")
    first = outline(push(sidebar, loose)["html"])
    writing(filed, "Two")
    second = outline(push(sidebar, filed)["html"])

    assert first == ["Projects", "New", "Today", "Loose", "Older", "Filed"]
    assert second == ["Projects", "Old", "Filed", "Today", "Loose"]


def test_a_few_agents_are_all_listed_and_of_many_the_pinned_and_recent(alice):
    store_agents(agent_list.FEW - 1)
    few = agents_in(sidebar_of(alice).whole()["html"])
    store_agents(20, first=10)
    unused = agents_in(sidebar_of(alice).whole()["html"])
    for agent_id in ("a11", "a20", "a15"):
        new_chat(alice, agent_id=agent_id)
    for agent_id in ("a29", "a12"):
        agent_list.pin(alice.user, agent_id)
    message = sidebar_of(alice).whole()

    assert few == ["assistant", "a0", "a1", "a2", "a3", "a4"]
    assert unused == few[:4]
    assert agents_in(message["html"]) == ["a29", "a12", "a15", "a20"]
    assert agents_in(sidebar_of(alice, "agent=a3").whole()["html"]) == ["a29", "a12", "a3", "a15"]
    assert len(message["agents"]) == 26


def test_a_nested_agent_has_a_row_with_its_stop_for_as_long_as_it_works(alice):
    store_agents(20)
    chat = new_chat(alice, "Plans")
    run, draft = writing(chat, "Asking")
    sidebar = sidebar_of(alice)

    call = Step(run=run, agent=run.agent, kind="tool", name="delegate", delegate_id="a17")
    progress.advance(run, [draft], [call])
    busy = push(sidebar, chat)["html"]
    settle(run.pk, WORKER, [], None)

    assert agents_in(busy)[0] == "a17"
    assert re.findall(r"/api/agent/(\w+)/abort", busy) == ["a17"]
    assert agents_in(push(sidebar, chat)["html"]) == ["assistant", "a0", "a1", "a2"]


def test_an_agent_that_is_withdrawn_leaves_the_list_although_it_is_pinned(alice, equip):
    secret = equip("secret")
    agent_list.pin(alice.user, "secret")
    secret.groups.add(Group.objects.create(name="Board"))

    assert "secret" not in str(sidebar_of(alice, "agent=secret").whole()).lower()


def test_somebody_elses_agent_says_whose_it_is(alice, bob):
    Agent.objects.create(id="copy", name="Assistant", owner=bob.user).people.add(alice.user)

    assert ["By bob" in sidebar_of(each).whole()["html"] for each in (alice, bob)] == [True, False]


def test_a_push_says_whether_lists_elsewhere_on_the_page_have_changed(alice, bob):
    chat, archived, shared = new_chat(alice, "A"), new_chat(alice, "B"), new_chat(bob, "C")
    Member.objects.create(conversation=shared, user=alice.user, role="watch")
    listing.file(alice.user, archived.pk, "archived")
    sidebar = sidebar_of(alice)

    assert sidebar.whole()["changed"] == ["all"]
    assert [push(sidebar, each)["changed"] for each in (chat, shared)] == [[], []]
    assert push(sidebar, archived)["changed"] == ["chats"]
    writing(chat, "One")
    assert push(sidebar, chat)["changed"] == ["chats", "agents"]


def test_a_new_chat_and_its_agent_join_the_lists_without_those_being_read_again(alice):
    store_crowd(alice.user, agents=10, chats=listing.RECENT)
    sidebar = sidebar_of(alice)
    chat = new_chat(alice, "Fresh", agent_id="a9")

    with CaptureQueriesContext(connection) as queries:
        html = push(sidebar, chat)["html"]

    assert html.count("Fresh") == 1
    assert agents_in(html) == agents_in(sidebar_of(alice).whole()["html"])
    assert "a9" in agents_in(html)
    assert len(queries) - 1 == 3


@pytest.mark.parametrize(("role", "queries", "stops"), [("take_part", 3, 1), ("watch", 4, 0)])
def test_a_shared_chats_progress_reads_only_the_right_to_it_its_work_and_its_news(
    alice, bob, role, queries, stops
):
    chat = new_chat(bob, "Plans", project=Project.objects.create(owner=bob.user, name="Closed"))
    Member.objects.create(conversation=chat, user=alice.user, role=role)
    sidebar = sidebar_of(alice)
    writing(chat, "One")

    with CaptureQueriesContext(connection) as pushed:
        html = push(sidebar, chat)["html"]

    assert len(pushed) - 1 == queries
    assert ('aria-label="answering"' in html, html.count("/abort")) == (True, stops)
    Member.objects.all().delete()
    Conversation.objects.update(title="Secret")
    assert outline(push(sidebar, chat)["html"]) == ["Projects", "Chats"]


def test_a_time_zone_that_this_machine_lacks_leaves_the_pages_working(alice):
    Profile.objects.create(user=alice.user, time_zone="Mars/Olympus")

    assert [alice.site.get(path).status_code for path in ("/", "/settings")] == [200, 200]


def test_a_new_time_zone_reaches_open_pages(alice):
    with alice.site.socket() as socket:
        socket.until_status("idle")
        alice.api.ok("PATCH", "/api/me", json={"timeZone": "Asia/Tokyo"})

        assert socket.until(bool)["changed"] == ["all"]


def test_a_crowd_costs_no_more_queries_and_a_push_sends_only_its_rows(alice):
    def cost_beside(**crowd):
        store_crowd(alice.user, **crowd)
        read_all(alice.user)
        chat = new_chat(alice, "Mine")
        with CaptureQueriesContext(connection) as whole:
            sidebar = sidebar_of(alice, f"conversation={chat.pk}&agent=assistant")
            html = sidebar.whole()["html"]
        run, draft = writing(chat, "One")
        with CaptureQueriesContext(connection) as pushed:
            message = push(sidebar, chat)
        settle(run.pk, WORKER, [draft], None)
        assert re.findall('<li id="(.+?)"', message["html"]) == [
            "agent-assistant",
            f"chat-{chat.pk}",
        ]
        assert html.count("<li") <= 60
        return len(whole), len(pushed) - 1  # One is the test's own.

    assert cost_beside(agents=10, chats=10, projects=1) == (12, 2)
    assert cost_beside(agents=100, chats=5000, projects=20) == (12, 2)
