import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest
from django.conf import settings

from agents import db
from agents.models.agent import usable_agents
from tests.support.waiting import PATIENCE


@pytest.mark.sqlite
async def test_a_look_up_does_not_wait_for_a_writer(alice, assistant):
    with closing(sqlite3.connect(settings.DATABASES["default"]["NAME"])) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        writer.execute("DELETE FROM agents_agent")

        assert await db.look_up(usable_agents, alice.user) == [assistant]


async def test_a_look_up_that_fails_leaves_the_loop_running():
    loop = asyncio.get_running_loop()

    with pytest.raises(KeyError):
        await db.look_up({}.__getitem__, "missing")

    assert asyncio.get_running_loop() is loop


async def test_renderings_whose_readers_have_left_still_leave_a_thread_for_stop():
    may_end = threading.Event()
    try:
        for _ in range(db._readers._max_workers):
            request = asyncio.create_task(db.render(may_end.wait, PATIENCE))
            await asyncio.sleep(0)  # Now it is ahead of the read.

            assert await asyncio.wait_for(db.read(lambda: "served"), PATIENCE / 4) == "served"

            request.cancel()
            await asyncio.wait([request])
    finally:
        may_end.set()
