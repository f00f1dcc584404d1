"""A worker that is ending hands its runs over a few at a time."""

import asyncio
from uuid import uuid4

import pytest

from agents import db
from agents.models import Run, Worker
from agents.runner import draining, workers
from agents.runs.sending import Send
from agents.runs.stopping import StopRequest
from tests.runner.conftest import ended, hang_up_of, next_call
from tests.support.worker import WORKER


@pytest.fixture
async def three_answers(runner, alice, assistant, provider, monkeypatch):
    """Nobody has a page open, so what takes over from them stays queued."""
    monkeypatch.setattr(draining, "BATCH_SECONDS", 3600)
    answers = []
    for number in range(1, 4):
        chat = f"00000000-0000-4000-8000-{number:012}"
        send = Send(alice.user, chat, "Hello", "", True, assistant.pk, resumable=True)
        answers.append((await runner.submit(send), await next_call(provider)))
    return answers


async def test_the_rest_write_on_until_the_first_no_longer_wait_for_a_worker(
    runner, alice, three_answers, monkeypatch
):
    monkeypatch.setattr(workers, "does_another_stay", lambda worker: True)
    runner.step_aside = (stepped_aside := asyncio.Event()).set
    *first, (last, its_call) = three_answers

    drain = asyncio.create_task(runner.drain())
    await stepped_aside.wait()
    successors = [(await ended(runner, run)).resumed_by_id for run, _ in first]
    its_call.say("Still here")
    execution = runner.jobs[last.pk].execution
    while execution.drafts[0].text != "Still here":
        await execution.pulse.after(execution.pulse.count)
    await runner.stop(successors, StopRequest(by=alice.user))

    await hang_up_of(its_call)
    await drain
    assert (await ended(runner, last)).resumed_by_id


async def test_a_last_worker_keeps_its_port_and_waits_for_nobody(
    runner, three_answers, monkeypatch
):
    monkeypatch.setattr(workers, "does_another_stay", lambda worker: False)
    runner.step_aside = (stepped_aside := asyncio.Event()).set

    await runner.drain()

    assert await db.read(Run.objects.unowned().count) == len(three_answers)
    assert not stepped_aside.is_set()


@pytest.mark.sqlite
@pytest.mark.parametrize("is_closing", [False, True])
def test_a_worker_that_is_closing_too_is_not_waited_for(assistant, request, is_closing):
    Worker.objects.all().delete()
    request.addfinalizer(Worker.objects.all().delete)
    workers.renew_lease(WORKER)
    assert not workers.does_another_stay(WORKER)

    workers.renew_lease(other := uuid4(), is_closing=is_closing)

    assert workers.does_another_stay(WORKER) is not is_closing
    assert workers.does_another_stay(other)
