"""Stop at each await in turn, while a run summarises, scales an image or searches a file."""

import asyncio
import itertools

import psutil
import pytest
from django.core.files.base import ContentFile

from agents import db
from agents.models import Attachment, Provider
from agents.models.storage import save_with_row
from agents.runs.sending import Send
from tests.runner.conftest import ended, hang_up_of
from tests.runner.test_every_gate import Gates
from tests.support.files import LEDGER, store_file
from tests.support.long_chats import store_chat
from tests.support.pictures import plain
from tests.support.small_window import is_for_summary


def play(call):
    """It refuses the whole chat, and then the image."""
    if len(call.messages) > 10:
        call.reply(400, {"error": "request (3000 tokens) exceeds the context size (2900 tokens)"})
    elif "image_url" in str(call.messages):
        call.reply(400, {"error": "Could not process image"})
    elif "read_file" in call.tool_names and not call.results:
        call.use(("search_files", {"query": "paid twice"}), ("read_file", {"path": "a.txt"}))
    else:
        call.say("Whole" if is_for_summary(call) else "Fine").finish()


def long_chat(user):
    return Send(user, store_chat(user, 5, answer="word " * 400).pk, "Go")


def with_image(user):
    image = Attachment(uploader=user, name="a.png", size=1, image_type="image/png")
    save_with_row(image.file, image.name, ContentFile(plain(2000)))
    return Send(user, store_chat(user, 1).pk, "Go", attachments=[image.pk])


def with_long_file(user):
    Provider.objects.update(context_tokens=4096)
    file = store_file(user, "a.txt", LEDGER)
    return Send(user, store_chat(user, 1).pk, "Go", attachments=[file.pk])


def children():
    return {child.pid for child in psutil.Process().children() if "keeper" in str(child.cmdline())}


@pytest.mark.timeout(400)
@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "states"),
    [
        (long_chat, ["failed", *["done"] * 3]),
        (with_image, ["done"]),
        (with_long_file, ["done"] * 4),
    ],
)
async def test_a_stop_at_every_gate_leaves_nothing_behind(
    runner, alice, provider, stopping, question, states
):
    stop, stops, begun_after_stop = stopping
    loop, before = asyncio.get_running_loop(), children()
    provider.answer_with(play)
    await db.write(Provider.objects.update, can_see_images=True)
    for stop_at in itertools.count(1):
        send, gates = await db.write(question, alice.user), Gates(stop_at, stop)
        loop.set_task_factory(gates.make_task)
        run = await ended(runner, await runner.submit(send))
        loop.set_task_factory(None)
        if not stops or not await stops.pop():
            break

        assert (run.state, begun_after_stop, children() - before) == ("stopped", [], set()), stop_at
        assert [task for task in gates.tasks if not task.done()] == [], stop_at
        for step in run.steps.all():
            is_used = step.is_for_summary and step.state == "done"
            assert (bool(step.ended_at), bool(step.summarised_run)) == (True, is_used), stop_at
        for call in provider.connections:
            await hang_up_of(call)
        provider.connections.clear()

    assert (run.state, [step.state for step in run.steps.all()]) == ("done", states)
    assert stop_at > 20
