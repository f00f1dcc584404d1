"""A member's agent gets round no group, approval or limit, whenever a right is withdrawn."""

import pytest

from agents.models import Allowance, MemberLimits
from tests.support.offers import offer, withdraw
from tests.support.provider import task


def ask(person, agent):
    return person.api.say(person.api.new_conversation(agent))


def refusal_of_send(person, chat):
    return person.api.refusal("POST", f"/api/conversations/{chat}/messages", json={"text": "Hi"})


def test_a_delegate_needs_the_rights_of_maker_and_sender(alice, bob, provider, make, equip, team):
    equip("banker").groups.add(team)
    pk = make(delegates=["banker"], people=["bob"])

    def tools_for(person):
        ask(person, pk)
        return provider.next_call().tool_names

    assert (tools_for(alice), tools_for(bob)) == (["delegate"], [])
    team.user_set.set([bob.user])
    assert (tools_for(alice), tools_for(bob)) == ([], [])


def test_a_delegate_at_work_ends_when_the_maker_loses_it(bob, provider, make, equip, team):
    equip("banker", "echo").groups.add(team)
    team.user_set.add(bob.user)
    ask(bob, make(delegates=["banker"], people=["bob"]))
    provider.next_call().use(task("banker", "Count"))
    nested = provider.next_call()

    team.user_set.set([bob.user])
    nested.use(("echo", {"text": "Hi"}))

    assert "may no longer delegate to Banker" in provider.next_call().results[0]


def test_the_teams_agent_never_delegates_to_a_members(alice, provider, make, equip):
    equip("assistant", delegates=[make()])

    ask(alice, "assistant")

    assert provider.next_call().tool_names == []


def test_a_model_needs_the_rights_of_the_sender_also_for_a_delegate(bob, provider, make, team):
    offer("large", team)
    pk = make(model="large", people=["bob"])
    wrapper = bob.api.ok("POST", "/api/my/agents", json={"name": "W", "delegates": [pk]})["id"]
    body = {"model": pk, "messages": [{"role": "user", "content": "Hi"}]}

    assert refusal_of_send(bob, bob.api.new_conversation(pk)) == "model_not_allowed"
    assert bob.api.post("/v1/chat/completions", json=body).status_code == 403
    ask(bob, wrapper)
    provider.next_call().use(task(pk, "Think"))
    following = provider.next_call()
    assert following.body["model"] == "scripted"
    assert "not available to you" in following.results[0]


def test_a_withdrawn_model_is_not_called_again(alice, provider, make):
    offer("large")
    run = ask(alice, make(model="large", tools=["wait"]))
    call = provider.next_call()

    withdraw("large")
    call.use(("wait", {"seconds": 0}))

    assert call.body["model"] == "large"
    assert alice.api.ended(run)["error"]["code"] == "model_not_allowed"


@pytest.mark.parametrize(
    ("limit", "name"), [({"max_tokens": 500}, "maxTokens"), ({"max_seconds": 0.2}, "maxSeconds")]
)
def test_a_delegates_limits_follow_it(alice, provider, make, equip, limit, name):
    equip("brief", **limit)
    provider.answer_with(
        lambda call: (
            call.use(task("brief", "Go"))
            if call.tool_names
            else call.say("word " * 2000 * (name == "maxTokens"))
        )
    )

    run = ask(alice, make(delegates=["brief"]))

    assert alice.api.ended(run)["stop"]["limit"] == name


def test_a_delegate_keeps_its_approvals(alice, provider, make, equip):
    equip("careful", "echo", approvals=["echo"])
    run = ask(alice, make(delegates=["careful"]))

    provider.next_call().use(task("careful", "Go"))
    provider.next_call().use(("echo", {"text": "Hi"}))

    assert alice.api.step_in(run, "awaiting_approval")["name"] == "echo"


def test_limits_that_staff_lower_later_hold_and_so_does_an_allowance(alice, provider, make):
    pk = make(delegates=["assistant"], instructions="Rhyme.")
    MemberLimits.objects.create(max_depth=0)
    run = ask(alice, pk)
    provider.next_call().use(task("assistant", "Go"))
    assert "Rhyme." in provider.next_call().body["messages"][0]["content"]
    alice.api.stop(run)

    MemberLimits.objects.update(max_tokens=1)
    assert alice.api.ended(ask(alice, pk))["stop"]["limit"] == "maxTokens"
    Allowance.objects.create(daily_tokens=0)
    assert refusal_of_send(alice, alice.api.new_conversation(pk)) == "budget_exceeded"


@pytest.mark.parametrize("loss", ["unshared", "maker deactivated", "deleted", "retired by staff"])
def test_losing_it_hangs_up_and_leaves_the_chat_readable(alice, bob, root, provider, make, loss):
    pk = make(people=["bob"])
    chat = bob.api.new_conversation(pk)
    run = bob.api.say(chat)
    call = provider.next_call().say("Once")

    person, method, path, body = {
        "unshared": (alice, "PATCH", f"/api/my/agents/{pk}", {"people": []}),
        "maker deactivated": (root, "PATCH", "/api/people/alice", {"isActive": False}),
        "deleted": (alice, "DELETE", f"/api/my/agents/{pk}", None),
        "retired by staff": (root, "PATCH", f"/api/agents/{pk}", {"isRetired": True}),
    }[loss]
    assert person.api.request(method, path, json=body).is_success

    call.wait_for_hang_up()
    assert bob.api.ended(run)["state"] == "stopped"
    assert refusal_of_send(bob, chat) in {"agent_not_allowed", "agent_retired"}
    assert bob.api.messages(chat)[0][1] == "Hello"
