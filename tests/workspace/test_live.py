import asyncio
import threading

import pytest

from agents.errors import ToolError
from agents.models import Run
from agents.models.workspace import Content
from agents.workspace import recording
from agents.workspace.listing import WorkspaceFile
from agents.workspace.live import NewFile, Snapshot, Workspace
from agents.workspace.quota import MAX_FILES, MAX_WORKSPACE_BYTES
from tests.support.waiting import PATIENCE


def sized(size):
    return NewFile(Content("digest", size), open=None)


@pytest.mark.parametrize(("count", "size"), [(MAX_FILES + 2, 1), (3, MAX_WORKSPACE_BYTES)])
def test_a_workspace_past_a_limit_may_shrink_and_may_not_grow(count, size):
    full = Snapshot({str(n): WorkspaceFile(str(n), sized(size).content) for n in range(count)})

    assert len(full.after({"0": None}, ()).files) == count - 1
    with pytest.raises(ToolError, match="holds at most"):
        full.after({"new": sized(1)}, ())


async def test_a_commit_that_outlasts_its_cancel_keeps_the_next_call_waiting(
    transactional_db, monkeypatch
):
    monkeypatch.setattr(recording, "record", lambda *_: True)
    workspace, begun, may_end = Workspace(Run()), threading.Event(), threading.Event()

    async def save():
        async with workspace.held() as now:
            after = now.after({"a": sized(1)}, ())
            await workspace.commit(after, [], lambda: (begun.set(), may_end.wait(10)))

    saving = asyncio.create_task(save())
    assert await asyncio.to_thread(begun.wait, PATIENCE)
    saving.cancel()
    next_call = asyncio.create_task(workspace.snapshot())
    await asyncio.wait([next_call], timeout=0.05)
    may_end.set()

    assert list((await next_call).files) == ["a"]
    assert saving.cancelled()
