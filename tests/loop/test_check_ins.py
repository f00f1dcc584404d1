"""Near a limit, or on a repeated call, a run asks its sender. Limits outlast its worker."""

import signal
from datetime import timedelta
from uuid import UUID, uuid4

import pytest
from django.utils import timezone

from agents.models import Agent, Allowance, Member, MemberLimits, Notification, Provider, Run, Stop
from agents.runs.stopping import StopRequest, request_stop
from tests.support.provider import task
from tests.support.waiting import eventually

PAY = ("pay", {"amount": 5})
SAME = ("echo", {"text": "same"})


def echo(number):
    return "echo", {"text": str(number)}


def spend(call, tokens, tool=SAME):
    call.begin_using(0, *tool).finish("tool_calls", usage=(tokens, 0))


def asked(api, run, count=1):
    return api.until(run, lambda found: len(found["checkIns"]) == count)["checkIns"][-1]


def path(run, check_in, verb):
    return f"/api/runs/{run}/check-ins/{check_in['id']}/{verb}"


def answer(api, run, verb):
    return api.ok("POST", path(run, asked(api, run), verb))


def is_last(call):
    return call.body.get("tool_choice") == "none"


def hand_over(api, run):
    """Stops the run as a shutdown does, and returns the one that takes over."""
    request_stop([UUID(run)], StopRequest(reason=Stop.Reason.SHUTDOWN))
    return api.until(run, lambda found: found["continuedById"])["continuedById"]


def parked(run):
    return eventually(Run.objects.parked().filter(pk=run).first)


def approve(api, run):
    step = api.step_in(run, "awaiting_approval")
    api.ok("POST", f"/api/runs/{run}/steps/{step['id']}/approve")


def age(run, seconds):
    """Makes a parked run older, and due."""
    now = timezone.now()
    Run.objects.filter(pk=run).update(
        created_at=now - timedelta(seconds=seconds), tally=None, due_at=now
    )


@pytest.mark.parametrize(
    ("limit", "topic", "amounts"),
    [({"max_tokens": 10_000}, "maxTokens", "10000 20000"), ({"max_cost": 10}, "maxCost", "10 20")],
)
def test_going_on_grants_as_much_again_once(alice, chat, provider, equip, limit, topic, amounts):
    equip("assistant", "pay", "echo", **limit)
    Provider.objects.update(input_price=1000, output_price=1000)
    run = alice.api.say(chat)
    spend(provider.next_call(), 8500, PAY)
    check_in = asked(alice.api, run)
    assert (check_in["topic"], check_in["canGoOn"]) == (topic, True)
    assert [check_in["amount"], check_in["raisedTo"]] == amounts.split()
    assert Notification.objects.filter(kind="limit", run=run, is_read=False).count() == 1

    for _ in range(2):
        assert alice.api.ok("POST", path(run, check_in, "go-on"))["checkIns"] == []
    assert not Notification.objects.filter(kind="limit", is_read=False)
    approve(alice.api, run)
    spend(provider.next_call(), 8500)
    third = provider.next_call()
    assert asked(alice.api, run)["amount"] == check_in["raisedTo"]
    spend(third, 8500)

    ended = alice.api.ended(run)
    assert (ended["stop"]["limit"], ended["checkIns"], len(provider.calls)) == (topic, [], 3)


def test_wrapping_up_makes_room_for_the_last_answer(alice, chat, provider, equip):
    equip("assistant", "pay", max_tokens=10_000)
    run = alice.api.say(chat)
    spend(provider.next_call(), 9990, PAY)

    answer(alice.api, run, "wrap-up")

    last = provider.next_call()
    assert is_last(last)
    last.say("In short").finish()
    assert alice.api.ended(run)["state"] == "done"


def test_a_long_answer_checks_in_as_it_streams_and_is_not_held_up(alice, chat, provider, equip):
    equip(max_tokens=500)
    run = alice.api.say(chat)
    call = provider.next_call()
    used = alice.api.run(run)["usage"]["promptTokens"]
    call.say(*"a" * (420 - used))
    check_in = asked(alice.api, run)
    assert check_in["message"] == "This is getting close to the limit of 500 tokens for one answer."

    call.say(*"a" * 100).wait_for_hang_up()

    assert alice.api.ended(run)["stop"]["limit"] == "maxTokens"
    assert alice.api.refusal("POST", path(run, check_in, "go-on")) == "not_checking_in"


def test_only_the_sender_is_asked(alice, tess, chat, provider, equip):
    equip("assistant", "pay", max_tokens=10_000)
    Member.objects.create(conversation_id=chat, user=tess.user, role="take_part")
    run = alice.api.say(chat)
    spend(provider.next_call(), 8500, PAY)
    check_in = asked(alice.api, run)

    assert tess.api.post(path(run, check_in, "go-on")).status_code == 404
    assert check_in["id"] not in tess.site.get(f"/chats/{chat}").text
    assert check_in["id"] in alice.site.get(f"/chats/{chat}").text
    assert alice.api.refusal("POST", path(run, {"id": uuid4()}, "go-on")) == "not_checking_in"


def test_an_allowance_and_a_limit_made_firm_meanwhile_cannot_be_raised(
    alice, sam, chat, provider, equip
):
    equip("assistant", "pay", max_tokens=10_000)
    Allowance.objects.create(user=alice.user, daily_tokens=10_000)
    run = alice.api.say(chat)
    spend(provider.next_call(), 8500, PAY)
    asked(alice.api, run, count=2)
    own, allowance = alice.api.run(run)["checkIns"]
    assert (own["canGoOn"], allowance["topic"], allowance["canGoOn"]) == (
        True,
        "dailyTokens",
        False,
    )

    assert sam.api.ok("PATCH", "/api/agents/assistant", json={"hasFirmLimits": True})[
        "hasFirmLimits"
    ]

    for check_in in (own, allowance):
        assert alice.api.refusal("POST", path(run, check_in, "go-on")) == "firm_limit"


def test_a_members_agent_goes_on_only_up_to_the_ceiling(alice, provider, equip):
    MemberLimits.objects.create(max_tokens=15_000)
    equip("poet", "wait", owner=alice.user, max_tokens=10_000)
    run = alice.api.say(alice.api.new_conversation("poet"))
    spend(provider.next_call(), 4500, ("wait", {"seconds": 0}))
    second = provider.next_call()
    assert asked(alice.api, run)["raisedTo"] == "15000"
    answer(alice.api, run, "go-on")

    spend(second, 9000, ("wait", {"seconds": 0}))

    assert asked(alice.api, run)["canGoOn"] is False


@pytest.mark.parametrize("goes_on", [True, False])
def test_model_calls_can_be_raised_until_the_last_begins(alice, chat, provider, equip, goes_on):
    equip("assistant", "echo", "pay", max_rounds=3)
    run = alice.api.say(chat)
    provider.next_call().use(echo(1))
    provider.next_call().use(PAY)
    check_in = asked(alice.api, run)
    assert check_in["message"] == "Assistant is close to the limit of 3 model calls."
    parked(run)
    if goes_on:
        answer(alice.api, run, "go-on")
    approve(alice.api, run)
    third = provider.next_call()
    assert (is_last(third), alice.api.run(run)["checkIns"]) == (not goes_on, [])

    provider.answer_with(lambda call: call.use(echo(uuid4())))
    third.use(echo(3))

    calls = 6 if goes_on else 3
    assert f"after {calls} model calls" in alice.api.ended(run)["error"]["message"]
    assert len(provider.calls) == calls


def test_a_parked_run_is_woken_to_ask_about_its_time_and_to_stop(alice, chat, provider, equip):
    equip("assistant", "pay", max_seconds=1000)
    run = alice.api.say(chat)
    provider.next_call().use(PAY)
    waiting = parked(run)
    assert round((waiting.due_at - waiting.created_at).total_seconds(), -2) == 800

    age(run, 900)
    assert asked(alice.api, run)["topic"] == "maxSeconds"
    answer(alice.api, run, "go-on")
    later = Run.objects.parked().filter(due_at__gt=timezone.now() + timedelta(seconds=800))
    eventually(later.exists)
    age(run, 2001)

    assert alice.api.ended(run)["stop"]["limit"] == "maxSeconds"
    assert "2,000 s" in Stop.objects.get().limit_words


def test_a_repeated_call_holds_a_watched_run_until_the_answer(alice, chat, provider, equip):
    equip("assistant", "echo")
    run = alice.site.say(chat)
    provider.next_call().use(("echo", '{"text": "a", "times": 2}'))
    provider.next_call().use(echo(1), echo(1), echo(1))
    provider.next_call().use(("echo", '{"times":2,"text":"a"}'))
    fourth = provider.next_call()
    assert alice.api.run(run)["checkIns"] == []
    fourth.use(("echo", '{"text": "a", "times": 2}'))

    check_in = asked(alice.api, run)
    assert (check_in["topic"], bool(check_in["waitsUntil"])) == ("repeats", True)
    assert len(provider.calls) == 4
    answer(alice.api, run, "go-on")

    provider.next_call().use(("echo", '{"text": "a", "times": 2}'))
    provider.next_call()
    assert alice.api.run(run)["checkIns"] == []


def test_a_stop_ends_the_wait_for_an_answer_about_a_repeat(alice, chat, provider, equip):
    equip("assistant", "echo")
    run = alice.site.say(chat)
    for _ in range(3):
        provider.next_call().use(SAME)
    assert asked(alice.api, run)["waitsUntil"]

    alice.api.stop(run)

    ended = alice.api.ended(run)
    assert (ended["state"], ended["checkIns"], len(provider.calls)) == ("stopped", [], 3)


def test_a_run_that_keeps_running_waits_too_and_a_note_answers(alice, chat, provider, equip):
    equip("assistant", "echo")
    run = alice.site.say(chat)
    Run.objects.update(stop_if_abandoned=False)
    provider.next_call()
    run = hand_over(alice.api, run)
    for _ in range(3):
        provider.next_call().use(SAME)
    assert asked(alice.api, run)["waitsUntil"]

    alice.api.ok("POST", f"/api/runs/{run}/notes", json={"text": "Try another way"})

    assert "Try another way" in provider.next_call().messages[-1][1]
    assert alice.api.run(run)["checkIns"] == []


def test_a_nested_agents_repeats_hold_no_api_run_and_lapse_with_it(alice, chat, provider, equip):
    equip("writer", "echo")
    equip(delegates=["writer"])
    run = alice.api.say(chat)
    provider.next_call().use(task("writer", "Write"))
    for _ in range(3):
        provider.next_call().use(SAME)
    fourth = provider.next_call()
    check_in = asked(alice.api, run)
    assert (check_in["agentId"], check_in["waitsUntil"]) == ("writer", None)

    fourth.say("Written").finish()

    provider.next_call()
    alice.api.until(run, lambda found: not found["checkIns"])


def test_the_same_call_with_other_results_is_no_repeat(alice, chat, provider, equip):
    equip("writer")
    equip(delegates=["writer"])
    run = alice.api.say(chat)
    for number in range(3):
        provider.next_call().use(task("writer", "Write"))
        provider.next_call().say(f"Draft {number}").finish()
    provider.next_call().say("Done").finish()

    assert alice.api.ended(run)["state"] == "done"
    assert not Notification.objects.filter(kind="limit")


def test_tokens_grants_and_check_ins_carry_over_resumptions(alice, chat, provider, equip):
    equip("assistant", "echo", max_tokens=10_000)
    first = alice.api.say(chat, resumable=True)
    spend(provider.next_call(), 8500, echo(1))
    provider.next_call()
    check_in = asked(alice.api, first)
    second = hand_over(alice.api, first)
    provider.next_call()
    assert asked(alice.api, second) == check_in

    alice.api.ok("POST", path(first, check_in, "go-on"))
    third = hand_over(alice.api, second)
    spend(provider.next_call(), 8500, echo(2))
    spend(provider.next_call(), 3500, echo(3))

    assert alice.api.ended(third)["stop"]["limit"] == "maxTokens"
    afresh = alice.api.act(third, "continue")
    provider.next_call().say("Done").finish()
    assert alice.api.ended(afresh)["state"] == "done"


def test_model_calls_carry_over_a_resumption_but_not_a_continue(alice, chat, provider, equip):
    equip("assistant", "echo", max_rounds=2)
    stopped = alice.api.say(chat, resumable=True)
    provider.next_call().use(echo(1))
    assert is_last(provider.next_call())
    alice.api.stop(stopped)

    run = alice.api.act(stopped, "continue")
    assert not is_last(provider.next_call())
    run = hand_over(alice.api, run)
    call = provider.next_call()
    assert not is_last(call)
    call.use(echo(2))
    provider.next_call()
    hand_over(alice.api, run)

    assert is_last(provider.next_call())


def test_time_carries_over_a_resumption(alice, chat, provider, equip):
    equip(max_seconds=1000)
    run = alice.api.say(chat, resumable=True)
    provider.next_call()
    Run.objects.update(created_at=timezone.now() - timedelta(seconds=1001))

    assert alice.api.ended(hand_over(alice.api, run))["stop"]["limit"] == "maxSeconds"
    assert len(provider.calls) == 1


def test_a_delegates_limits_carry_over_after_it_has_finished(alice, provider, equip):
    equip("writer", max_tokens=5000)
    equip("poet", "wait", delegates=["writer"], owner=alice.user)
    run = alice.api.say(alice.api.new_conversation("poet"), resumable=True)
    spend(provider.next_call(), 6000, task("writer", "Write"))
    provider.next_call().say("Written").finish(usage=(2000, 0))
    provider.next_call()
    Agent.objects.filter(pk="writer").update(max_tokens=None)
    run = hand_over(alice.api, run)

    spend(provider.next_call(), 3000, ("wait", {"seconds": 0}))

    assert alice.api.ended(run)["stop"]["limit"] == "maxTokens"


@pytest.mark.parametrize("resumable", [True, False])
def test_only_the_sender_of_a_resumable_run_has_an_event(
    alice, tess, chat, provider, equip, resumable
):
    equip("assistant", "pay", max_tokens=10_000)
    Member.objects.create(conversation_id=chat, user=tess.user, role="take_part")
    run = alice.api.say(chat, resumable=resumable)
    with alice.api.events(run) as own, tess.api.events(run) as other:
        spend(provider.next_call(), 8500, PAY)
        check_in = asked(alice.api, run)
        if resumable:
            assert next(each.data for each in own if each.name == "check_in") == check_in
        approve(alice.api, run)
        provider.next_call().say("Paid").finish()

        assert (own.last().name, other.last().name) == ("done", "done")
    counts = [[each.name for each in events.seen].count("check_in") for events in (own, other)]
    assert counts == [resumable, 0]


def test_a_check_in_is_told_on_any_worker_and_outlives_a_killed_one(
    start_server, alice, chat, provider, equip
):
    equip("assistant", "echo", max_tokens=10_000)
    first = alice.api_at(victim := start_server()).say(chat, resumable=True)
    with alice.api.events(first) as events:
        spend(provider.next_call(), 8500, echo(1))
        check_in = next(each.data for each in events if each.name == "check_in")
    provider.next_call()

    victim.end(signal.SIGKILL)

    call = provider.next_call()
    second = alice.api.run(first)["continuedById"]
    assert asked(alice.api, second) == check_in
    alice.api.ok("POST", path(first, check_in, "go-on"))
    spend(call, 8500, echo(2))
    spend(provider.next_call(), 3500, echo(3))
    assert alice.api.ended(second)["stop"]["limit"] == "maxTokens"
    assert "20,000 tokens" in Stop.objects.get().limit_words
