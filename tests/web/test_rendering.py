import asyncio
import threading

import pytest
from django.contrib.auth.models import User

from agents import db
from agents.errors import Refusal
from agents.models import Agent, Conversation
from agents.web import transcript
from agents.web.rendering import Viewer
from tests.support.waiting import PATIENCE


async def test_one_persons_renderings_leave_a_thread_for_another_even_if_abandoned():
    may_end, greedy, other = threading.Event(), Viewer(User(pk=1)), Viewer(User(pk=2))
    try:
        for _ in range(4):
            request = asyncio.create_task(greedy.render(may_end.wait, PATIENCE))
            await asyncio.sleep(0)  # Now it is ahead of the other person's.

            assert await asyncio.wait_for(other.render(lambda: "served"), PATIENCE / 4) == "served"

            request.cancel()
            await asyncio.wait([request])
    finally:
        may_end.set()
    assert await greedy.render(lambda: "served") == "served"


async def test_a_chat_that_is_removed_while_its_page_is_drawn_is_not_found(alice, monkeypatch):
    chat = await db.write(Conversation.objects.create, owner=alice.user, agent_id="assistant")

    def remove(user, pk):
        Conversation.objects.all().delete()
        Agent.objects.all().delete()

    monkeypatch.setattr(transcript, "note_read", remove)

    with pytest.raises(Refusal) as refused:
        await Viewer(alice.user).render(transcript.changes_since, alice.user, chat.pk, 0)
    assert refused.value.status == 404


async def test_a_page_that_always_lacks_a_row_is_a_fault(assistant):
    with pytest.raises(Agent.DoesNotExist):
        await Viewer(User(pk=1)).render(Agent.objects.get, pk="missing")
