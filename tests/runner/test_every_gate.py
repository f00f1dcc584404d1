"""Stop at each await in turn, in a tree three agents deep with tools side by side."""

import asyncio
import itertools
import re
from collections.abc import Coroutine
from datetime import datetime

import pytest

from agents import db
from agents.llm.dialect import DISOWNED
from agents.loop import execution
from agents.models import Conversation, Provider, ProviderModel
from agents.runs import progress
from agents.runs.sending import Send
from tests.runner.conftest import ended, hang_up_of
from tests.support.provider import task

ECHO = ("echo", {"text": "a"})


class Gated(Coroutine):
    """A task's coroutine, which calls `at_gate` each time that it suspends."""

    def __init__(self, coroutine, at_gate):
        self.coroutine, self.at_gate = coroutine, at_gate

    def send(self, value):
        awaited = self.coroutine.send(value)
        self.at_gate()
        return awaited

    def throw(self, *error):
        return self.coroutine.throw(*error)

    def __await__(self):
        raise NotImplementedError

    def __getattr__(self, name):
        return getattr(self.coroutine, name)


class Gates:
    """Counts the suspensions of a run's task and of every task that it starts."""

    def __init__(self, stop_at, stop):
        self.stop_at, self.stop = stop_at, stop
        self.passed, self.tasks = 0, []

    def make_task(self, loop, coroutine, **options):
        name = getattr(coroutine, "__qualname__", "")  # The closing of a generator has none.
        if name == "Spares._sweep":  # It serves every run.
            return asyncio.Task(coroutine, **options)
        is_ours = name == "Runner._run_and_release" or asyncio.current_task() in self.tasks
        made = asyncio.Task(Gated(coroutine, self.at_gate) if is_ours else coroutine, **options)
        self.tasks += [made] * is_ours
        return made

    def at_gate(self):
        self.passed += 1
        if self.passed == self.stop_at:
            self.stop()


def play(call):
    question = [text for role, text in call.messages if role == "user"][-1]
    calls = {
        "Go": [task("middle", "Middle"), ECHO],
        "Middle": [task("leaf", "Leaf"), ECHO],
        "Leaf": [ECHO, ("wait", {"seconds": 0})],
        "Delegate": [task("middle", "Hello"), ECHO],
        "Echo": [ECHO],
    }.get(question)
    call.think("Hm").say("Well.")
    call.use(*calls) if calls and not call.results else call.finish()


def left_by(run):
    """Describes what a run has stored, without the ids and times that differ in every run."""

    def described(row):
        fields = (f for f in row._meta.concrete_fields if not (f.is_relation or f.primary_key))
        values = (field.value_from_object(row) for field in fields)
        text = str([isinstance(value, datetime | float) or value for value in values])
        return re.sub("[0-9a-f-]{16,}", "id", text)

    rows = [*run.steps.all(), *run.conversation.messages.all(), *ProviderModel.objects.all()]
    return tuple(sorted(map(described, rows)))


@pytest.fixture
def team(equip, provider):
    equip("leaf", "echo", "wait")
    equip("middle", "echo", delegates=["leaf"])
    provider.answer_with(play)
    return equip("assistant", "echo", delegates=["middle"])


@pytest.fixture
def stop_at_every_gate(team, runner, alice, provider, stopping):
    """Returns the run that passed all of its gates, and how many those were."""
    stop, stops, begun_after_stop = stopping

    async def stop_at_every_gate(question):
        loop, followed = asyncio.get_running_loop(), set()
        for stop_at in itertools.count(1):
            await db.write(ProviderModel.objects.all().delete)
            chat = await db.write(Conversation.objects.create, owner=alice.user, agent=team)
            gates = Gates(stop_at, stop)
            loop.set_task_factory(gates.make_task)
            run = await ended(runner, await runner.submit(Send(alice.user, chat.pk, question)))
            loop.set_task_factory(None)
            if not stops or not await stops.pop():
                return run, stop_at

            assert (run.state, begun_after_stop) == ("stopped", []), stop_at
            assert {step.state for step in run.steps.all()} <= {"done", "stopped"}, stop_at
            assert [task for task in gates.tasks if not task.done()] == [], stop_at
            for call in provider.connections:
                await hang_up_of(call)
            provider.connections.clear()
            # Many gates leave the same history, from which the next prompt would be the same too.
            if (left := await db.read(left_by, run)) not in followed:
                followed.add(left)
                send = Send(alice.user, chat.pk, "Next")
                assert (await ended(runner, await runner.submit(send))).state == "done", stop_at

    return stop_at_every_gate


@pytest.mark.timeout(400)
@pytest.mark.slow
@pytest.mark.parametrize(
    ("wire", "question", "steps"),
    # The cost grows with the square of the gates, and a wire's own are all within a model call.
    [("chat", "Go", 12), ("responses", "Delegate", 5), ("messages", "Delegate", 5)],
)
async def test_a_stop_at_every_gate_leaves_nothing_behind(
    wire, question, steps, stop_at_every_gate
):
    await db.write(Provider.objects.update, wire=wire)

    run, gates = await stop_at_every_gate(question)

    assert (run.state, len(run.steps.all())) == ("done", steps)
    assert gates > 5 * steps  # The exact number depends on how the provider's bytes arrive.


@pytest.mark.slow
async def test_so_does_one_at_every_gate_of_learning_a_models_ways(stop_at_every_gate, provider):
    def particular(call):
        if call.messages[-1][1] == "Next":
            call.say("Fine").finish()
        elif call.wire == "chat":
            call.reply(404, {"error": "This model is only supported in v1/responses."})
        elif call.sent_reasoning:
            call.reply(400, {"error": "invalid_encrypted_content"})
        else:
            call.say("Hm</think>Well.").finish() if call.results else play(call)

    provider.answer_with(particular)

    run, _ = await stop_at_every_gate("Echo")

    model = await db.read(ProviderModel.objects.get)
    assert (run.state, model.wire, model.thinks_untagged) == ("done", "responses", True)
    assert run.steps.all()[0].replay == DISOWNED


async def test_a_tree_that_keeps_branching_ends_at_the_step_limit(
    team, runner, send, provider, monkeypatch
):
    monkeypatch.setattr(execution, "MAX_STEPS", 20)
    provider.answer_with(lambda call: call.use(task("middle", "Go"), task("leaf", "Go")))

    run = await ended(runner, await runner.submit(send))

    assert run.error_code == "step_limit"
    assert len(run.steps.all()) <= 20


async def test_a_wide_round_saves_each_step_once(team, runner, send, provider, monkeypatch):
    saved, save_step = [], progress.save_step

    def counted(draft, *rest):
        saved.append(draft.step.pk)
        save_step(draft, *rest)

    monkeypatch.setattr(progress, "save_step", counted)
    provider.answer_with(lambda c: c.say("Done").finish() if c.results else c.use(*[ECHO] * 30))

    await ended(runner, await runner.submit(send))

    assert len(saved) == len(set(saved)) == 31
