"""A run that only awaits approval has no task, and goes on from its stored steps."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import transaction
from django.utils import timezone

from agents.models import Agent, Conversation, Run, Step
from agents.runs.stopping import StopRequest
from tests.support.provider import task
from tests.support.waiting import eventually
from tests.support.workspace import attach, workspace_of, write

PAY, PAID = ("pay", {"amount": 5}), '{"paid":5,"by":"alice"}'
HOUR = timedelta(hours=1)


def parked(run):
    """Returns the paths of its waiting calls, once it has no worker and nothing is due."""
    eventually(Run.objects.parked().filter(pk=run, due_at__gt=timezone.now() + HOUR).exists)
    waiting = Step.objects.filter(run=run, state="awaiting_approval")
    return [f"/api/runs/{run}/steps/{step.pk}" for step in waiting]


@pytest.fixture
def nested(alice, chat, provider, equip):
    """A parked run whose clerk awaits approval, and whose other delegate has failed."""
    equip("clerk", "pay")
    equip("assistant", delegates=["clerk"])
    run = alice.api.say(chat)
    provider.next_call().use(task("clerk", "Pay"), task("clerk", "Fail"))
    calls = provider.next_calls(2)
    calls["Pay"].use(PAY)
    alice.api.step_in(run, "awaiting_approval")
    assert not Run.objects.parked().exists()
    calls["Fail"].reply(400, {"error": {"message": "No"}})
    return run, *parked(run)


def test_each_decision_runs_its_own_call_and_the_run_parks_again(alice, chat, provider, equip):
    equip("assistant", "pay", "dawdle")
    run = alice.api.say(chat)
    provider.next_call().use(PAY, ("dawdle", {}), PAY)
    first, second = parked(run)

    alice.api.ok("POST", f"{second}/approve")
    alice.api.step_in(run, "done", "pay")
    assert parked(run) == [first]
    alice.api.ok("POST", f"{first}/deny")

    denied, timed_out, paid = provider.next_call().results
    assert ("denied" in denied, timed_out.startswith("Error"), paid) == (True, True, PAID)


def test_a_nested_agent_goes_on_and_its_failed_sibling_does_not(alice, provider, nested):
    alice.api.ok("POST", f"{nested[1]}/approve")

    (clerk := provider.next_call()).say("Paid").finish()
    paid, failed = provider.next_call().results
    assert (clerk.results, paid, "failed" in failed) == ([PAID], "Paid", True)


def test_a_stop_confirms_that_the_whole_tree_has_ended(alice, nested):
    run = alice.api.stop(nested[0])["run"]

    assert (run["state"], run["stop"]["phase"]) == ("stopped", "approval")
    assert "unconfirmed" not in {step["state"] for step in run["steps"]}


@pytest.mark.parametrize("control", ["skip", "wrap-up", "redirect", "undelegate"])
def test_ending_the_delegate_leaves_no_call_waiting(alice, provider, nested, control):
    run, waiting = nested
    delegate = f"/api/runs/{run}/steps/{Step.objects.get(state='running').pk}"
    if control == "undelegate":
        Agent.objects.get(pk="assistant").delegates.clear()
    paths = {"wrap-up": f"/api/runs/{run}/wrap-up", "undelegate": f"{waiting}/approve"}
    provider.answer_with(lambda call: call.say("Done").finish())

    alice.api.ok("POST", paths.get(control, f"{delegate}/{control}"), json={"text": "Leave it"})

    ended = alice.api.ended(run)
    assert (ended["state"], all(step["endedAt"] for step in ended["steps"])) == ("done", True)
    assert PAID not in {step["result"] for step in ended["steps"]}


def test_it_is_stopped_after_a_day(alice, nested):
    yesterday = timezone.now() - 25 * HOUR
    Step.objects.update(started_at=yesterday)
    Run.objects.update(due_at=yesterday)

    assert alice.api.ended(nested[0])["stop"]["reason"] == "timeout"


def test_its_time_limit_still_holds(alice, chat, provider, equip):
    equip("assistant", "pay", max_seconds=2)
    provider.answer_with(lambda call: call.use(PAY))

    assert alice.api.ended(alice.api.say(chat))["stop"]["limit"] == "maxSeconds"


def test_a_decision_and_a_stop_that_an_earlier_release_stores_are_found(alice, provider, nested):
    Step.objects.filter(state="awaiting_approval").update(decision="approved")

    (clerk := provider.next_call()).use(PAY)
    assert clerk.results == [PAID]
    parked(nested[0])
    with transaction.atomic():
        Run.objects.update(state="stopping")
        StopRequest(by=alice.user).record_for(Run.objects.get()).save()
    assert alice.api.ended(nested[0])["state"] == "stopped"


def test_a_worker_that_dies_just_before_parking_loses_no_approval(alice, provider, nested):
    Run.objects.update(worker=uuid4(), due_at=None)

    assert parked(nested[0]) == [nested[1]]


def test_the_title_is_written_first(alice, chat, provider, equip):
    equip("assistant", "pay")
    Conversation.objects.update(wants_title=True)
    run = alice.api.say(chat)

    provider.next_call().say("I will pay.").use(PAY)
    provider.next_call().say("Paying").finish()

    parked(run)
    assert Conversation.objects.get().title == "Paying"


def test_undo_goes_back_to_before_the_run_and_not_its_parking(alice, chat, provider, equip):
    equip("assistant", "write_file", "pay")
    attach(alice.api, chat, provider, {"old.txt": b"Old"})
    run = alice.api.say(chat)
    provider.next_call().use(write("old.txt", "One"), write("new.txt", "One"), PAY)
    alice.api.ok("POST", f"{parked(run)[0]}/approve")
    provider.next_call().use(write("old.txt", "Old"), write("new.txt", "Two"))
    provider.next_call().say("Done").finish()

    assert alice.api.ended(run)["changes"] == [{"path": "new.txt", "change": "created"}]
    assert workspace_of(alice.api, chat) == {"old.txt": b"Old", "new.txt": b"Two"}
