"""These tests hold the runner in their own event loop, to choose the moment of each move."""

import asyncio

import pytest

from agents import db
from agents.models import Conversation, Run
from agents.runner.lifecycle import RunnerService
from agents.runs.sending import Send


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


async def next_call(provider):
    return await asyncio.to_thread(provider.next_call)


async def hang_up_of(call):
    await asyncio.to_thread(call.wait_for_hang_up)


async def ended(runner, run):
    if job := runner.jobs.get(run.pk):
        await job.settled.wait()
    return await db.read(Run.objects.with_details().get, pk=run.pk)
