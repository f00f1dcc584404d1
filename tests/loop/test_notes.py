"""A note reaches a live run at its next step, and a redirect cuts off one nested agent."""

import pytest

from tests.support.provider import task


def note(api, run, text):
    return api.post(f"/api/runs/{run}/notes", json={"text": text})


def redirect(api, run, **body):
    step = next(step for step in api.run(run)["steps"] if step["name"] == "delegate")
    return api.post(f"/api/runs/{run}/steps/{step['id']}/redirect", json=body)


def roles(call):
    return [role for role, _ in call.messages]


@pytest.fixture
def tree(alice, chat, provider, equip, witness):
    """A tool at work, beside a nested agent that has one result and is writing."""
    equip("writer", "echo", "touch", "pay")
    equip("assistant", "touch", delegates=["writer"])
    run = alice.api.say(chat)
    provider.next_call().use(("touch", {"port": witness.port}), task("writer", "Write"))
    provider.next_call().use(("echo", {"text": "A finding"}))
    yield run, witness.next_call(), provider.next_call()
    alice.api.abort()


def test_a_redirected_agent_goes_on_from_what_it_has_and_its_parent_is_told(alice, provider, tree):
    run, tool, nested = tree

    assert redirect(alice.api, run, text="In French").status_code == 200

    nested.wait_for_hang_up()
    again = provider.next_call()
    assert again.messages[:3] == nested.messages
    assert "In French" in again.messages[-1][1]
    assert not tool.hung_up.is_set()
    again.say("Bonjour").finish()
    tool.reply(200, {})
    last = provider.next_call()
    assert last.results[0] == "Touched"
    assert last.results[1].startswith("Bonjour\n[The user alice redirected this agent")
    assert "In French" in last.results[1]
    last.say("Done").finish()
    ended = alice.api.ended(run)
    [call] = [step for step in ended["steps"] if step["name"] == "delegate"]
    below = [step for step in ended["steps"] if step["parentId"] == call["id"]]
    assert [step["state"] for step in below] == ["done", "done", "skipped", "done"]
    [told] = ended["notes"]
    assert (told["stepId"], told["readByStepId"]) == (call["id"], below[-1]["id"])
    assert redirect(alice.api, run, text="Late").json()["error"] == "not_redirectable"


def test_a_note_stops_no_tool_and_is_in_later_prompts(alice, chat, provider, tree):
    run, tool, nested = tree

    [waiting] = note(alice.api, run, "Be brief").json()["notes"]

    assert (waiting["author"], waiting["readByStepId"]) == ("alice", None)
    tool.reply(200, {})
    nested.say("Prose").finish()
    last = provider.next_call()
    assert roles(last) == ["user", "assistant", "tool", "tool", "assistant", "user"]
    assert "Be brief" in last.messages[-1][1]
    last.say("Done").finish()
    assert {step["state"] for step in alice.api.ended(run)["steps"]} == {"done"}
    assert note(alice.api, run, "Late").json()["error"] == "not_live"
    alice.api.say(chat)
    assert provider.next_call().messages[:-1] == [*last.messages, ("assistant", "Done")]
