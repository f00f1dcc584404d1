"""A stop or a timeout comes while a call saves. Its result always agrees with its files."""

import asyncio
import threading
from dataclasses import replace

import pytest

from agents import db
from agents.loop import toolbox
from agents.loop.writing_tools import write_file
from agents.models import FileChange, Step
from agents.runs.stopping import StopRequest
from agents.workspace import recording
from tests.runner.conftest import ended, next_call
from tests.support.waiting import PATIENCE
from tests.support.workspace import hand_over, write

WRITE, HAND_OVER = write("a", "Tea"), hand_over(("a", b"Tea"))


class Seam:
    """Holds a function of `recording` at its start."""

    def __init__(self, monkeypatch, name):
        self.reached, self.released = threading.Event(), threading.Event()
        function = getattr(recording, name)

        def held(*arguments):
            self.reached.set()
            self.released.wait(PATIENCE)
            return function(*arguments)

        monkeypatch.setattr(recording, name, held)


@pytest.fixture(autouse=True)
def tools(equip):
    equip("assistant", "write_file", "hand_over")


@pytest.mark.parametrize(
    ("at", "call", "state", "result", "changes"),
    [
        ("fill", WRITE, "stopped", "before it finished, and changed no file.", 0),
        ("record", WRITE, "done", "[Files created: a]", 1),
        ("fill", HAND_OVER, "done", "were not saved. The call was interrupted.]", 0),
        ("record", HAND_OVER, "done", "Here\n[Files created: a]", 1),
    ],
)
async def test_a_stop_waits_for_a_commit_and_not_for_a_store(
    runner, send, provider, monkeypatch, at, call, state, result, changes
):
    seam, run = Seam(monkeypatch, at), await runner.submit(send)
    (await next_call(provider)).use(call)
    await asyncio.to_thread(seam.reached.wait, PATIENCE)

    runner.halt([run.pk], StopRequest(by=send.user))
    if at == "record":
        seam.released.set()
    run = await ended(runner, run)
    seam.released.set()

    step = await db.read(Step.objects.get, kind="tool")
    assert (run.state, step.state, step.result[-len(result) :]) == ("stopped", state, result)
    assert await db.read(FileChange.objects.count) == changes


async def test_a_call_that_times_out_has_changed_no_file(runner, send, provider, monkeypatch):
    monkeypatch.setattr(toolbox, "WORKSPACE_TOOLS", [replace(write_file, timeout=0.05)])
    seam, run = Seam(monkeypatch, "fill"), await runner.submit(send)

    (await next_call(provider)).use(WRITE)
    (told := await next_call(provider)).say("Done").finish()
    seam.released.set()

    assert told.results == ["Error: It was cancelled after 0.05 s, and changed no file."]
    assert (await ended(runner, run)).state == "done"
    assert await db.read(FileChange.objects.count) == 0
