import asyncio
from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from agents import db
from agents.loop import approval
from agents.models import Run, Stop
from agents.runner import upkeep, workers
from agents.runner.feed import follow
from agents.runs import editing
from agents.runs.sending import Send
from tests.runner.conftest import ended, hang_up_of, next_call


@pytest.fixture
async def left_for_a_minute(runner, send, provider):
    """A browser's run that no page has watched for longer than the grace period."""
    run = await runner.submit(Send(send.user, send.conversation_id, "Hi", stop_if_abandoned=True))
    call = await next_call(provider)

    async def sweep():
        await db.write(Run.objects.update, watched_at=timezone.now() - timedelta(minutes=1))
        await upkeep.stop_abandoned(runner)
        await asyncio.sleep(0)
        return await db.write(Stop.objects.exists)  # Behind the record of any stop.

    return run, call, sweep


@pytest.fixture(autouse=True)
def swept_by_the_test_alone(monkeypatch):
    monkeypatch.delitem(upkeep.SECONDS_BETWEEN, upkeep.stop_abandoned)


async def test_a_run_stops_when_its_owner_has_had_no_page_open(runner, left_for_a_minute):
    run, call, sweep = left_for_a_minute
    runner.presence.arrive(run.user_id + 1)

    assert await sweep()

    await hang_up_of(call)
    assert (await ended(runner, run)).stop.reason == "disconnected"


async def test_any_open_page_keeps_a_run_going_and_so_does_a_reload(runner, left_for_a_minute):
    run, _, sweep = left_for_a_minute
    runner.presence.arrive(run.user_id)
    runner.presence.arrive(run.user_id)
    runner.presence.leave(run.user_id)
    assert not await sweep()
    assert not await sweep()

    runner.presence.leave(run.user_id)
    assert not await sweep()
    assert await sweep()


async def test_a_run_marked_to_keep_running_does(left_for_a_minute, send):
    run, _, sweep = left_for_a_minute

    await db.write(editing.set_keep_running, send.user, run.pk, True)

    assert not await sweep()


async def test_a_run_is_closed_out_only_once_its_worker_is_dead(runner, send):
    other = uuid4()
    with workers.alive(other):
        run = await db.write(send.accept, other)
        await upkeep.close_lost_runs(runner)
        assert (await ended(runner, run)).state == "queued"

    await upkeep.close_lost_runs(runner)

    assert (await ended(runner, run)).error_code == "worker_lost"


@pytest.fixture
def paying(equip):
    equip("assistant", "pay")


async def test_a_run_that_only_awaits_approval_outlasts_its_page(paying, runner, left_for_a_minute):
    run, call, sweep = left_for_a_minute
    call.use(("pay", {"amount": 1}))
    async for drafts in follow(runner, run.pk):
        if len(drafts) == 2:
            break

    assert not await sweep()


async def test_an_approval_that_never_comes_stops_the_run(
    paying, runner, send, provider, monkeypatch
):
    monkeypatch.setattr(approval, "TIMEOUT_SECONDS", -1)
    provider.answer_with(lambda call: call.use(("pay", {"amount": 1})))

    assert (await ended(runner, await runner.submit(send))).stop.reason == "timeout"
