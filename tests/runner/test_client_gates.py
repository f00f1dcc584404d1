"""Stop at each await in turn, in a step of a client's loop whose agent has tools of its own."""

import asyncio
import itertools
from uuid import uuid4

import pytest

from agents import db
from agents.api.v1.following import Following
from agents.errors import Refusal
from agents.gateway.asking import prepare
from agents.gateway.request import ClientRequest
from agents.models import Provider, Token
from agents.runs.sending import Send
from tests.runner.conftest import ended, hang_up_of
from tests.runner.test_every_gate import Gates, left_by
from tests.support.program import LS, SHELL

WRITE = ("write_file", {"path": "plan.txt", "text": "Begin with a.py"})
READ = ("read_file", {"path": "plan.txt"})
TOO_LONG = ("echo", {"text": "word ", "times": 3000})
# The number of gates depends on how the provider's bytes arrive, so one short run ends nothing.
UNSTOPPED_RUNS = 3


def play(call):
    call.think("Hm").say("Well.")
    if call.messages[-1][1].endswith("Next"):
        call.finish()
    else:
        call.use(READ, LS) if call.results else call.use(WRITE, TOO_LONG, LS)


class Client:
    """Asks the runner as the views of /v1 do."""

    def __init__(self, runner, token, question):
        self.runner, self.token = runner, token
        self.messages = [{"role": "user", "content": question}]

    async def prepared(self):
        request = ClientRequest("assistant", list(self.messages), {"tools": [SHELL]})
        return await db.read(prepare, self.token, request)

    async def ask(self):
        return await ended(self.runner, await self.runner.submit(await self.prepared()))

    async def run_calls_of(self, run):
        calls = (await Following(run.pk, False, False).outcome()).calls
        assert [call["function"]["name"] for call in calls] == ["shell"]
        self.messages += [
            {"role": "assistant", "content": "Well.", "tool_calls": calls},
            {"role": "tool", "tool_call_id": calls[0]["id"], "content": "a.py"},
        ]


async def assert_stopped_by_person(attempt):
    with pytest.raises(Refusal, match="alice stopped this conversation"):
        await attempt


@pytest.fixture
def token(alice, equip, provider):
    equip("assistant", "echo", "read_file", "write_file")
    Provider.objects.update(context_tokens=4096)
    provider.answer_with(play)
    return Token.objects.with_secret(Token.objects.issue(alice.user))


@pytest.mark.timeout(400)
@pytest.mark.slow
async def test_a_stop_at_every_gate_hands_nothing_over_and_blocks_the_loop(
    token, runner, alice, provider, stopping
):
    stop, stops, begun_after_stop = stopping
    loop, followed, unstopped = asyncio.get_running_loop(), set(), itertools.count(1)
    for stop_at in itertools.count(1):
        # With a question that another loop had asked, it would join that loop's chat.
        client, gates = Client(runner, token, f"Mend {uuid4()}"), Gates(stop_at, stop)
        await client.run_calls_of(first := await client.ask())
        second = await client.prepared()
        loop.set_task_factory(gates.make_task)
        run = await ended(runner, await runner.submit(second))
        loop.set_task_factory(None)
        assert (run.conversation_id, run.loop_id) == (first.conversation_id, first.pk)
        if not stops:
            if next(unstopped) == UNSTOPPED_RUNS:
                break
            continue

        assert (await stops[0], begun_after_stop) == ([run.pk], []), stop_at
        assert [task for task in gates.tasks if not task.done()] == [], stop_at
        for call in provider.connections:
            await hang_up_of(call)
        provider.connections.clear()
        stops.clear()
        if run.state == "done":  # The finish won, so the stop found the loop between two calls.
            await client.run_calls_of(run)
        else:
            assert (run.state, run.awaits_client) == ("stopped", False), stop_at
            assert {step.state for step in run.steps.all()} <= {"done", "stopped"}, stop_at
            await assert_stopped_by_person(client.run_calls_of(run))
        await assert_stopped_by_person(client.ask())
        # The provider judges the chat's history, and then the client's. Many gates leave the same.
        if (left := await db.read(left_by, run)) not in followed:
            followed.add(left)
            send = Send(alice.user, run.conversation_id, "Next")
            assert (await ended(runner, await runner.submit(send))).state == "done", stop_at
            client.messages.append({"role": "user", "content": "Next"})
            assert (await client.ask()).state == "done", stop_at

    _, read, handed = run.steps.all()
    assert (run.state, read.state, handed.state) == ("done", "done", "handed")
    assert "Begin with a.py" in read.result  # The chat's files were read.
    assert 0 < provider.calls[-1].results[1].count("word") < 3000  # The prompt was fitted.
    assert len(followed) > 2
