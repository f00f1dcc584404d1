import asyncio
import threading

from agents import db
from agents.runs.stopping import StopRequest
from agents.searching.attribution import Attribution
from tests.loop.test_sources import QUOTE
from tests.runner.conftest import ended, next_call
from tests.support.waiting import PATIENCE


async def test_stop_does_not_wait_for_the_sources_and_ends_the_work_on_them(
    runner, send, provider, equip, monkeypatch
):
    has_begun, may_go_on, has_ended = (threading.Event() for _ in range(3))
    compare, outcomes = Attribution.drawn_on_by, []

    def held_up(attribution, text):
        has_begun.set()
        may_go_on.wait(PATIENCE)
        try:
            outcomes.append(compare(attribution, text))
        finally:
            has_ended.set()

    monkeypatch.setattr(Attribution, "drawn_on_by", held_up)
    await db.write(equip, "assistant", "quote")
    run = await runner.submit(send)
    (await next_call(provider)).use(QUOTE)
    (await next_call(provider)).say("You get 25 days.").finish()
    assert await asyncio.to_thread(has_begun.wait, PATIENCE)

    await runner.stop([run.pk], StopRequest(by=send.user))

    stopped = await ended(runner, run)
    assert (stopped.state, stopped.sources, has_ended.is_set()) == ("stopped", [], False)
    may_go_on.set()
    assert await asyncio.to_thread(has_ended.wait, PATIENCE)
    assert outcomes == []
