"""Deaths are seen from the host: in its table of processes, and in a lock that they held."""

import asyncio
import fcntl
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import anyio
import psutil
import pytest

from agents.sandbox.folders import Folders
from agents.sandbox.running import Outcome
from tests.support.waiting import eventually

# Its child has a session of its own, has lost its parent, ignores signals and holds a lock.
DETACH = """
    exec 9>lock; flock 9
    (trap '' TERM HUP INT; setsid sleep 60 >/dev/null 2>&1 &)
    exec 9>&-; echo detached
"""
ORDINARY_USER = os.getuid() or 54321


def is_locked(path):
    with path.open() as file, suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return False
    return True


def sandboxes():
    return [each for each in psutil.Process().children() if each.name() == "bwrap"]


async def test_what_code_leaves_running_is_dead_when_it_returns(execute, folder):
    assert await execute("shell", DETACH) == Outcome(0, "detached\n")
    assert not is_locked(folder / "lock")


@pytest.mark.parametrize("way", ["scope", "task, again and again"])
async def test_a_cancel_comes_through_only_when_every_process_is_gone(execute, folder, way):
    detached, scope = asyncio.Event(), anyio.CancelScope()

    async def call():
        with scope:
            await execute("shell", f"{DETACH}sleep 60", lambda _: detached.set())

    task = asyncio.create_task(call())
    await detached.wait()
    [bwrap] = sandboxes()
    processes = [bwrap, *bwrap.children(recursive=True)]
    assert len(processes) >= 4
    assert is_locked(folder / "lock")

    if way == "scope":
        scope.cancel()
        await task
    else:
        while task.cancel():  # noqa: ASYNC110
            await asyncio.sleep(0)
        assert task.cancelled()

    assert [each for each in processes if each.is_running()] == []
    assert not is_locked(folder / "lock")


async def test_a_cancel_at_any_moment_of_the_start_leaves_nothing(execute):
    descriptors = psutil.Process().num_fds()
    for delay in [0, 0.001, 0.002, 0.004, 0.008, 0.016, 0.032]:
        task = asyncio.create_task(execute("shell", "sleep 60"))
        while not sandboxes():  # noqa: ASYNC110
            await asyncio.sleep(0)
        [bwrap] = sandboxes()
        await asyncio.sleep(delay)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert not bwrap.is_running()
    assert psutil.Process().num_fds() <= descriptors + 1  # The watcher may be in a folder.


async def test_a_cancel_before_bubblewrap_has_answered_lets_no_code_run(
    execute, runtime, folder, tmp_path
):
    late = tmp_path / "bwrap"
    late.write_text(
        f'#!/bin/sh\nuntil [ -e {tmp_path}/go ]; do sleep 0.01; done\nexec {runtime.bwrap} "$@"'
    )
    late.chmod(0o755)
    task = asyncio.create_task(execute("shell", "touch ran", runtime=replace(runtime, bwrap=late)))
    [bwrap] = await asyncio.to_thread(eventually, sandboxes)

    task.cancel()
    (tmp_path / "go").touch()

    with pytest.raises(asyncio.CancelledError):
        await task
    assert not bwrap.is_running()
    assert not (folder / "ran").exists()


async def test_a_listener_that_fails_ends_the_code(execute, folder):
    with pytest.RaisesGroup(ZeroDivisionError):
        await execute("shell", f"{DETACH}sleep 60", lambda _: 1 / 0)
    assert not is_locked(folder / "lock")


@pytest.mark.parametrize("user", sorted({os.getuid(), ORDINARY_USER}))
async def test_the_code_dies_with_its_worker_whose_folders_the_next_removes(runtime, cleanup, user):
    root = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    os.chown(root, user, -1)
    # Modes bind only an ordinary user, so this is also where one is seen to cope with them.
    locking_out = "mkdir -p a/b; echo >a/b/c; chmod 0 a/b/c a/b a ."
    calls = [locking_out, f"{DETACH}mkdir -p d/e; chmod 0 d; ls; sleep 60"]
    command = [sys.executable, "-m", "tests.sandbox.worker", runtime.bwrap, root, str(user), *calls]
    worker = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))  # noqa: ASYNC220
    cleanup.callback(worker.kill)
    assert [worker.stdout.readline().strip() for _ in range(4)] == [
        "a/b/c",
        "detached",
        "d",
        "lock",
    ]
    folders = Folders(root, max_files=10, max_bytes=1000)
    await folders.tidy()
    [lock] = root.glob("*/*/lock")
    assert is_locked(lock)

    worker.kill()
    worker.wait()

    eventually(lambda: not is_locked(lock))
    await folders.tidy()
    assert list(root.iterdir()) == []
