"""Finding and pinning agents, on the page and by the API."""

import re

import pytest
from django.contrib.auth.models import Group

from agents.chats import agent_list
from agents.models import Agent, AgentPin, Conversation
from tests.runs.test_transitions import writing
from tests.support.crowd import store_agents

PINS = "/api/my/pinned-agents"


@pytest.fixture
def get(client, alice):
    client.force_login(alice.user)
    return lambda **query: client.get("/agents", query, headers={"Host": "localhost"})


def found(response):
    return re.findall(r'<li id="found-(.+?)"', response.text)


def test_it_lists_what_a_person_may_use_and_whose_each_is(get, alice, bob, equip):
    equip("mine", owner=alice.user, description="<b>Bold</b>")
    equip("lent", owner=bob.user).people.add(alice.user)
    equip("private", owner=bob.user)
    equip("retired", is_retired=True)
    equip("board").groups.add(Group.objects.create(name="Board"))
    writing(Conversation.objects.create(owner=alice.user, agent_id="mine"), "One")

    page = get()

    assert found(page) == ["assistant", "lent", "mine"]
    for words in ("Idle · The team’s", "Idle · By bob", "Answering · Yours", "&lt;b&gt;Bold"):
        assert words in page.text
    assert re.findall('aria-label="Edit (.+?)"', page.text) == ["Mine"]
    assert found(get(show="mine")) == ["mine"]
    assert found(get(q="BOB")) == ["lent"]


def test_a_search_needs_every_word_and_puts_names_first(get, equip):
    equip("a", name="Archivist", description="Files the Übersetzer's work")
    equip("b", name="Übersetzer", description="Works in 中文")

    assert found(get(q="übers")) == ["b", "a"]
    assert found(get(q="work 中文")) == ["b"]
    assert "No agent here has" in get(q="%").text
    assert [get(q=q).status_code for q in ("x" * 201, "\0")] == [400, 400]


def test_a_very_long_list_says_how_many_are_a_search_away(get, django_assert_max_num_queries):
    store_agents(202)

    with django_assert_max_num_queries(20):
        page = get()

    assert len(found(page)) == 200
    assert "There are 3 more." in page.text


def test_a_list_that_follows_is_not_sent_the_sidebar(get, client):
    page = client.get("/agents", headers={"Host": "localhost", "X-Following": "1"})

    assert found(page) == ["assistant"]
    assert 'id="sidebar"' not in page.text


def test_pins_are_each_persons_own_and_reach_their_open_pages(alice, bob, equip):
    equip("writer")
    with alice.site.socket() as socket:
        socket.until_status("idle")
        for agent_id in ("writer", "writer"):
            assert alice.api.put(f"{PINS}/{agent_id}").status_code == 204
        socket.until(lambda m: m["html"].index("agent-writer") < m["html"].index("agent-assistant"))
    alice.site.post("/agents/assistant/pin")

    assert alice.api.ok("GET", PINS) == {"agentIds": ["writer", "assistant"]}
    assert found(alice.site.get("/agents?show=pinned")) == ["writer", "assistant"]
    assert bob.api.ok("GET", PINS) == {"agentIds": []}
    alice.site.post("/agents/assistant/unpin")
    assert [alice.api.delete(f"{PINS}/writer").status_code for _ in range(2)] == [204, 204]
    assert alice.api.ok("GET", PINS) == {"agentIds": []}


def test_only_a_usable_agent_is_pinned_and_only_those_count_towards_the_limit(alice, equip):
    equip("board").groups.add(Group.objects.create(name="Board"))
    for agent in store_agents(agent_list.MAX_PINNED):
        agent_list.pin(alice.user, agent.pk)

    def error(agent_id):
        return alice.api.put(f"{PINS}/{agent_id}").json()["error"]

    assert [error("board"), error("%00"), error("assistant")] == [
        "agent_not_found",
        "agent_not_found",
        "too_many",
    ]
    Agent.objects.filter(pk="a0").update(is_retired=True)
    assert error("a0") == "agent_retired"
    assert alice.api.put(f"{PINS}/assistant").status_code == 204


def test_pins_go_with_their_agent_and_their_person(alice, equip):
    for agent in (equip("writer"), equip("poet")):
        agent_list.pin(alice.user, agent.pk)

    Agent.objects.get(pk="poet").delete()
    assert list(map(str, AgentPin.objects.all())) == ["alice: writer"]
    alice.user.delete()
    assert not AgentPin.objects.exists()
