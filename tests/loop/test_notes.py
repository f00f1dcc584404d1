"""A note reaches a live run at its next step, and a redirect cuts off one nested agent."""

import signal

import pytest
from django.contrib.auth.models import Group

from agents.llm import window
from agents.models import Agent, Member, Provider, Run, Step
from agents.models.base import Wire
from agents.models.choice import model_id
from agents.runs.history import tool_round
from agents.runs.note_prompts import exchange
from tests.support.offers import offer, withdraw
from tests.support.provider import history_fault, task
from tests.support.small_window import SmallWindow
from tests.support.waiting import eventually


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


def test_a_redirect_ends_the_agents_tools_and_says_what_they_may_have_done(
    alice, provider, witness, tree
):
    run, _, nested = tree
    nested.use(("touch", {"port": witness.port}), ("pay", {"amount": 1}), ("echo", {"text": "Had"}))
    own_tool = witness.next_call()
    alice.api.until(run, lambda now: any(step["result"] == "Had" for step in now["steps"]))

    redirect(alice.api, run, text="Spend nothing")

    own_tool.wait_for_hang_up()
    touched, paid, echoed = (text for _, text in provider.next_call().messages[-5:-2])
    assert "to redirect you" in touched
    assert ("effects are unknown" in touched, "had no effect" in paid, echoed) == (
        True,
        True,
        "Had",
    )
    assert "awaiting_approval" not in {step["state"] for step in alice.api.run(run)["steps"]}


def test_a_picked_model_is_that_agents_alone_and_outlasts_a_continue(alice, provider, tree):
    run, tool, nested = tree
    picked = model_id(offer("larger").provider, "larger")
    assert redirect(alice.api, run, model="nobody/has").json()["error"] == "model_not_allowed"
    assert redirect(alice.api, run, text=" ").json()["error"] == "empty_text"
    tool.reply(200, {})
    alice.api.step_in(run, "done", "touch")

    redirect(alice.api, run, model=picked)

    first = provider.next_call()
    alice.api.stop(run)
    later = alice.api.act(run, "continue")
    second = provider.next_call()
    assert (first.body["model"], second.body["model"]) == ("larger", "larger")
    assert second.messages == first.messages
    withdraw("larger")
    second.use(("echo", {"text": "More"}))
    last = provider.next_call()
    assert last.body["model"] == nested.body["model"]
    assert ("not available" in last.results[1], picked in last.results[1]) == (True, True)
    assert len(alice.api.run(later)["notes"]) == 1


def test_a_redirect_reaches_an_agent_that_only_waits_for_an_approval(alice, chat, provider, equip):
    equip("writer", "pay")
    equip("assistant", delegates=["writer"])
    run = alice.api.say(chat)
    provider.next_call().use(task("writer", "Buy"))
    provider.next_call().use(("pay", {"amount": 1}))
    alice.api.step_in(run, "awaiting_approval")
    eventually(Run.objects.parked().exists)

    redirect(alice.api, run, text="Only ask the price")

    again = provider.next_call()
    assert "had no effect" in again.messages[2][1]
    again.say("Two").finish()
    provider.next_call().say("Done").finish()
    assert alice.api.ended(run)["state"] == "done"


@pytest.mark.parametrize("wire", Wire.values)
def test_a_note_during_the_last_call_earns_another(alice, chat, provider, wire):
    Provider.objects.update(wire=wire)
    Agent.objects.update(max_rounds=1)
    run = alice.api.say(chat)
    first = provider.next_call().say("Red")

    note(alice.api, run, "In French")
    first.finish()

    second = provider.next_call()
    assert second.messages[1] == ("assistant", "Red")
    assert "In French" in second.messages[2][1]
    second.say("Rouge").finish()
    assert alice.api.ended(run)["state"] == "done"


def test_an_unread_note_passes_to_a_continue_and_to_a_retry(alice, chat, provider):
    run = alice.api.say(chat)
    provider.next_call().say("Once")
    alice.api.received(run, "Once")
    note(alice.api, run, "No dragons")
    [unread] = alice.api.stop(run)["run"]["notes"]
    assert unread["readByStepId"] is None

    continued = alice.api.act(run, "continue")

    call = provider.next_call()
    assert (call.messages[1][1], "No dragons" in call.messages[2][1]) == ("Once", True)
    call.reply(400, {"error": {"message": "No"}})
    alice.api.ended(continued)
    retried = alice.api.act(continued, "retry")
    assert "No dragons" in provider.next_call().messages[-1][1]
    alice.api.stop(retried)


def test_notes_are_bounded_and_a_repeat_is_one_note(alice, chat, provider):
    run = alice.api.say(chat)
    provider.next_call()

    refused = [note(alice.api, run, text) for text in ("", "x" * 10_001, "a\0")]
    for number in (0, *range(10)):
        assert note(alice.api, run, str(number)).status_code == 200

    assert [each.json()["error"] for each in refused] == ["empty_text", "too_large", "invalid_text"]
    assert note(alice.api, run, "More").json()["error"] == "too_many_notes"
    [own_call] = alice.api.run(run)["steps"]
    reply = alice.api.post(f"/api/runs/{run}/steps/{own_call['id']}/redirect", json={"text": "No"})
    assert reply.json()["error"] == "not_redirectable"
    alice.api.stop(run)


def test_a_teammate_may_add_a_note_unless_the_run_can_use_what_they_cannot(alice, bob, chat, tree):
    run, *_ = tree
    Member.objects.create(conversation_id=chat, user=bob.user, role=Member.Role.TAKE_PART)
    assert note(bob.api, run, "Mine").json()["notes"][0]["author"] == "bob"

    insiders = Group.objects.create(name="Insiders")
    insiders.user_set.add(alice.user)
    Agent.objects.filter(pk="writer").update(is_restricted=True)
    Agent.objects.get(pk="writer").groups.add(insiders)

    assert note(bob.api, run, "Ask the writer").json()["error"] == "not_yours"
    assert redirect(bob.api, run, text="Tell me").json()["error"] == "not_yours"


def test_a_long_turn_keeps_its_question_and_its_notes_when_rounds_are_left_out():
    def round(number):
        return tool_round("", {}, [Step(call_id=f"c{number}", name="echo", result="x" * 2000)])

    told = exchange("", [{"author": "ada", "text": "Be brief", "call": None}])
    question = {"role": "user", "content": "The question"}
    later = [message for number in range(1, 20) for message in round(number)]

    fitted = window.fit([question, *round(0), *told, *later], budget=1000)

    assert (fitted.turns_left_out, bool(fitted.rounds_left_out)) == (0, True)
    assert fitted.messages[0]["content"].startswith("The question")
    assert "Be brief" in fitted.messages[0]["content"]
    assert history_fault(fitted.messages) is None


def test_notes_are_exported_and_an_import_prompts_with_them(alice, bob, chat, provider, tree):
    run, tool, _ = tree
    redirect(alice.api, run, text="In French")
    note(alice.api, run, "Be brief")
    tool.reply(200, {})
    provider.next_call().say("Bonjour").finish()
    provider.next_call()
    note(alice.api, run, "Too late")
    alice.api.stop(run)

    path = f"/api/conversations/{chat}/export"
    markdown = alice.api.get(path, params={"format": "markdown"}).text
    bob.api.ok(
        "POST",
        "/api/import/upload",
        files={"file": ("chat.json", alice.api.get(f"{path}?format=json").content)},
    )

    assert "  - Redirected by alice: In French" in markdown
    assert "> Note from alice: Be brief\n\n> Note from alice (not read): Too late" in markdown
    copy = Run.objects.get(user=bob.user)
    notes = bob.api.run(copy.pk)["notes"]
    assert [(each["text"], bool(each["stepId"]), bool(each["readByStepId"])) for each in notes] == [
        ("In French", True, True),
        ("Be brief", False, True),
        ("Too late", False, False),
    ]
    later = bob.api.say(copy.conversation_id)
    assert "alice (imported):]\nBe brief" in provider.next_call().messages[-3][1]
    bob.api.stop(later)


def test_a_redirect_cuts_off_the_agents_below_too(alice, chat, provider, equip):
    equip("checker")
    equip("writer", delegates=["checker"])
    equip("assistant", delegates=["writer"])
    run = alice.api.say(chat)
    provider.next_call().use(task("writer", "Write"))
    provider.next_call().use(task("checker", "Check"))
    lowest = provider.next_call()

    redirect(alice.api, run, text="Check nothing")

    lowest.wait_for_hang_up()
    first = provider.next_call()
    assert "to redirect you" in first.messages[2][1]
    redirect(alice.api, run, text="And be brief")
    second = provider.next_call()
    assert second.messages[:-2] == first.messages
    second.say("Short").finish()
    assert provider.next_call().results[0].count("redirected this agent") == 2
    alice.api.stop(run)


def test_notes_and_redirects_outlive_their_worker(start_server, alice, chat, provider, equip):
    equip("writer")
    equip("assistant", delegates=["writer"])
    run = alice.api_at(victim := start_server()).say(chat, resumable=True)
    provider.next_call().use(task("writer", "Write"))
    provider.next_call()
    redirect(alice.api, run, text="In French")
    redirected = provider.next_call()
    note(alice.api, run, "Be brief")

    victim.end(signal.SIGKILL)

    again = provider.next_call()
    assert again.messages == redirected.messages
    redirect(alice.api, run, text="No, German")
    provider.next_call().say("Hallo").finish()
    last = provider.next_call()
    assert ("German" in last.messages[2][1], "Be brief" in last.messages[-1][1]) == (True, True)
    last.say("Done").finish()
    later = alice.api.ended(alice.api.run(run)["continuedById"])
    assert [bool(each["readByStepId"]) for each in later["notes"]] == [True] * 3


def test_after_a_restart_a_waiting_note_follows_the_saved_text(start_server, alice, chat, provider):
    leaving = start_server(STOPPROJECT_DRAIN="0")
    run = alice.api_at(leaving).say(chat, resumable=True)
    provider.next_call().say("Once upon")
    alice.api_at(leaving).received(run, "Once upon")
    note(alice.api, run, "No dragons")

    leaving.end(signal.SIGTERM)

    again = provider.next_call()
    assert again.messages[1] == ("assistant", "Once upon")
    assert "No dragons" in again.messages[2][1]
    again.say("A cat slept.").finish()
    later = alice.api.ended(alice.api.run(run)["continuedById"])
    assert (later["state"], bool(later["notes"][0]["readByStepId"])) == ("done", True)


@pytest.mark.parametrize("wire", ["responses", "messages"])
@pytest.mark.parametrize("begun", ["", "Half "])
def test_a_redirect_sends_back_whole_reasoning_only_and_to_its_own_model(
    alice, chat, provider, equip, wire, begun
):
    Provider.objects.update(wire=wire)
    picked = model_id(offer("larger").provider, "larger")
    equip("writer", "echo")
    equip(delegates=["writer"])
    run = alice.api.say(chat)
    provider.next_call().use(task("writer", "Write"))
    provider.next_call().think("Whole").use(("echo", {"text": "A finding"}))
    cut = provider.next_call().think("Torn").say(*filter(None, [begun]))
    eventually(Step.objects.filter(ended_at=None, completion_tokens__gt=bool(begun)).exists)

    redirect(alice.api, run, text="In French")

    cut.wait_for_hang_up()
    again = provider.next_call()
    assert (again.wire, again.sent_reasoning) == (wire, ["Whole"])
    assert roles(again) == ["user", "assistant", "tool", "assistant", "user"]
    assert again.messages[3][1].startswith(begun.strip() or "[I will read")
    redirect(alice.api, run, model=picked)
    other = provider.next_call()
    assert (other.body["model"], other.sent_reasoning) == ("larger", [])
    other.say("Bonjour").finish()
    provider.next_call().say("Done").finish()
    assert alice.api.ended(run)["state"] == "done"


def test_a_note_goes_into_the_summary_that_replaces_its_round(alice, chat, provider, equip):
    equip("assistant", "echo")
    Provider.objects.update(context_tokens=2000)
    run = alice.api.say(chat)
    first = provider.next_call()
    note(alice.api, run, "No dragons")

    def play(call):
        if model.summaries:
            return call.say("Done").finish()
        return call.use(("echo", {"text": str(len(model.answers)), "times": 1200}))

    model = SmallWindow(provider, 2000, play)
    first.say("Once").finish()

    assert alice.api.ended(run)["state"] == "done"
    assert "alice:]\nNo dragons" in model.summaries[0].messages[0][1]
    last = model.answers[-1]
    assert ("Notes 1." in str(last.messages), "No dragons" in str(last.messages)) == (True, False)
    alice.api.ended(alice.api.say(chat))
    assert model.answers[-1].messages[:-2] == last.messages
