import pytest
from django.contrib.auth.models import Group

from agents.models import Agent, AuditEntry, Member


@pytest.fixture
def shared(alice, walt, tess, chat):
    for name, role in [("walt", "watch"), ("tess", "take_part")]:
        alice.api.ok("PUT", f"/api/conversations/{chat}/members/{name}", json={"role": role})
    return chat


def test_a_teammate_sends_and_stops_and_everybody_sees_who_did(shared, alice, walt, tess, provider):
    with walt.site.socket(f"conversation={shared}") as socket:
        version = socket.until(bool)["version"]
        run = tess.api.say(shared, "From Tess")
        socket.until(lambda status: status["version"] > version)
    call = provider.next_call()

    stop = alice.api.stop(run)["run"]["stop"]

    call.wait_for_hang_up()
    assert (stop["by"], stop["reason"], AuditEntry.objects.count()) == ("alice", "user", 0)
    assert walt.api.ok("GET", f"/api/conversations/{shared}")["messages"][0]["author"] == "tess"
    page = walt.site.get(f"/chats/{shared}").text
    assert ("Stopped by alice" in page, 'id="composer"' in page) == (True, False)


def test_removing_a_teammate_ends_their_run_queue_and_streams(shared, alice, tess, provider):
    run, call = tess.api.say(shared), provider.next_call()
    tess.api.say(shared, whenBusy="queue")

    alice.api.delete(f"/api/conversations/{shared}/members/tess")

    call.wait_for_hang_up()
    assert alice.api.ended(run)["state"] == "stopped"
    assert alice.api.ok("GET", f"/api/conversations/{shared}")["queue"] == []
    assert tess.api.ok("GET", "/api/conversations")["conversations"] == []


def test_a_watcher_who_is_removed_is_cut_off(shared, alice, walt, answering):
    with walt.api.events(answering[0]) as events:
        events.until_text("Once upon")

        walt.api.delete(f"/api/conversations/{shared}/members/walt")

        assert list(events) == []


def test_deleting_a_teammate_leaves_their_turns_in_the_thread(shared, alice, tess, provider):
    provider.answer_with(lambda call: call.say("Hi").finish())
    for person in (tess, alice):
        person.api.ended(person.api.say(shared))

    tess.user.delete()

    messages = alice.api.ok("GET", f"/api/conversations/{shared}")["messages"]
    assert [message["author"] for message in messages] == ["tess", None, "alice", None]


def test_neither_delegation_nor_sharing_gets_round_a_group(alice, bob, sam, provider, equip):
    group = Group.objects.create(name="Legal")
    alice.user.groups.add(group)
    sam.api.ok("POST", "/api/agents", json={"id": "counsel", "name": "C", "groups": ["Legal"]})
    equip("assistant", delegates=["counsel"])
    chat = alice.api.new_conversation("counsel")
    members = f"/api/conversations/{chat}/members/bob"

    assert ("counsel" in alice.api.statuses(), "counsel" in bob.api.statuses()) == (True, False)
    assert bob.api.post("/api/conversations", json={"agentId": "counsel"}).status_code == 404
    assert bob.site.get("/agents/counsel").status_code == 404
    assert alice.api.refusal("PUT", members, json={"role": "watch"}) == "agent_not_allowed"
    Member.objects.create(conversation_id=chat, user=bob.user, role="take_part")
    assert bob.api.get(f"/api/conversations/{chat}").status_code == 404
    for person, tools in [(alice, ["delegate"]), (bob, [])]:
        person.api.say(person.api.new_conversation())
        assert provider.next_call().tool_names == tools

    group.delete()

    body = {"text": "Hi"}
    assert (
        alice.api.refusal("POST", f"/api/conversations/{chat}/messages", json=body)
        == "agent_not_allowed"
    )
    assert list(Agent.objects.usable_by(bob.user).values_list("pk", flat=True)) == ["assistant"]
