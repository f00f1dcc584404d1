"""These tests hold the runner in their own event loop, to choose the moment of each move."""

import asyncio

import pytest

from agents import db
from agents.llm.sender import Sender
from agents.models import Conversation, Run
from agents.runner.lifecycle import RunnerService
from agents.runs.sending import Send
from agents.runs.stopping import StopRequest


@pytest.fixture
async def runner(assistant, monkeypatch):
    monkeypatch.setattr(db, "outages", db.Outages())
    service = RunnerService()
    await service.open()
    yield service.runner
    await service.close()


@pytest.fixture
def conversation(alice, assistant):
    return Conversation.objects.create(owner=alice.user, agent=assistant)


@pytest.fixture
def send(alice, conversation):
    return Send(alice.user, conversation.pk, "Hello")


@pytest.fixture
def stopping(runner, alice, monkeypatch):
    """Returns alice's Stop, the tasks that record her stops, and a list that a later call fills."""
    connect, begun_after_stop, stops = Sender.send, [], []

    def watched_connect(*arguments):
        begun_after_stop.extend(stops)
        return connect(*arguments)

    def stop():
        stops.append(runner.halt(list(runner.jobs), StopRequest(by=alice.user)))

    monkeypatch.setattr(Sender, "send", watched_connect)
    return stop, stops, begun_after_stop


async def next_call(provider):
    return await asyncio.to_thread(provider.next_call)


async def hang_up_of(call):
    await asyncio.to_thread(call.wait_for_hang_up)


async def ended(runner, run):
    if job := runner.jobs.get(run.pk):
        await job.settled.wait()
    return await db.read(Run.objects.with_details().get, pk=run.pk)
