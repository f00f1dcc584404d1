"""The check-ins that need a constant to be smaller."""

from dataclasses import replace

from agents import db
from agents.loop import execution, pace
from agents.models import Agent
from agents.runs.check_ins import all_in
from tests.runner.conftest import ended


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
