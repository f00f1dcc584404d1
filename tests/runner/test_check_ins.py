"""The check-ins that need a constant to be smaller, or a moment to be chosen."""

from dataclasses import replace

import pytest

from agents import db
from agents.loop import execution, pace
from agents.models import Agent
from agents.runs import check_ins
from agents.runs.check_ins import CheckInOutcome, all_in, answer, let_lapse, stored_for
from tests.runner.conftest import ended, next_call
from tests.support.waiting import eventually


async def test_without_an_answer_a_repeating_agent_goes_on_to_the_limit_on_steps(
    runner, send, provider, monkeypatch
):
    monkeypatch.setattr(pace, "WAIT_SECONDS", 0.05)
    monkeypatch.setattr(execution, "MAX_STEPS", 15)
    await db.write(Agent.objects.update, tools=["echo"])
    provider.answer_with(lambda call: call.use(("echo", "not JSON")))

    run = await ended(runner, await runner.submit(replace(send, stop_if_abandoned=True)))

    assert run.error_code == "step_limit"
    asked = [(each.topic, each.can_go_on) for each in all_in(run)]
    assert asked == [("repeats", True), ("maxSteps", False)]


@pytest.mark.parametrize("outcome", [CheckInOutcome.WENT_ON, CheckInOutcome.WRAPPED_UP])
async def test_an_answer_that_the_worker_has_yet_to_hear_of_raises_the_limit(
    runner, send, provider, monkeypatch, outcome
):
    monkeypatch.setattr(check_ins, "tell_owner", lambda run: None)
    monkeypatch.setattr(check_ins.skips, "tell_owner", lambda run: None)
    await db.write(Agent.objects.update, max_tokens=500)
    run = await runner.submit(send)
    call = await next_call(provider)
    call.say(*"a" * (420 - runner.jobs[run.pk].execution.meter.spent.tokens))
    [asked] = await db.read(eventually, lambda: stored_for(run.pk))

    await db.write(answer, send.user, run.pk, str(asked.id), outcome)
    call.say(*"a" * 100).finish()

    assert (await ended(runner, run)).state == "done"


async def test_a_go_on_that_the_worker_has_yet_to_hear_of_gives_more_time(
    runner, send, provider, monkeypatch
):
    def go_on_just_before(run, ids):
        monkeypatch.setattr(check_ins, "let_lapse", let_lapse)
        answer(send.user, run.pk, str(*ids), CheckInOutcome.WENT_ON)
        return let_lapse(run, ids)

    monkeypatch.setattr(check_ins, "let_lapse", go_on_just_before)
    await db.write(Agent.objects.update, max_seconds=0.5)

    run = await ended(runner, await runner.submit(send))

    assert run.stop.limit_words == "the limit of 1 s for one answer"
    assert [each.outcome for each in all_in(run)] == [CheckInOutcome.WENT_ON, CheckInOutcome.LAPSED]
