"""Runs a blocking function in a session of its own. A thread could not be killed."""

import asyncio
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import anyio
import psutil
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from agents.errors import ToolError, describe

T = TypeVar("T")

MAX_CHILDREN = 32
MAX_REPLY_BYTES = 64 * 1024 * 1024
_LENGTH_BYTES = 8
_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from agents.tools.child import serve; serve()"

_slots = asyncio.Semaphore(MAX_CHILDREN)


async def run_in_child(function: Callable[..., T], *arguments: object) -> T:
    """Returns or is cancelled only once the child, and all in its session, has been killed."""
    async with _slots:
        await anyio.lowlevel.checkpoint_if_cancelled()
        with anyio.CancelScope(shield=True):
            process = await anyio.open_process(
                [sys.executable, "-c", _BOOT, *sys.path], stderr=None, start_new_session=True
            )
        try:
            is_value, outcome = await _ask(process, pickle.dumps((function, arguments)))
        finally:
            _kill_session(process.pid)
            with anyio.CancelScope(shield=True):
                await process.aclose()
    if not is_value:
        raise ToolError(outcome)
    return outcome  # type: ignore[no-any-return]


async def _ask(process: Process, request: bytes) -> Any:
    assert process.stdin
    assert process.stdout
    replies = BufferedByteReceiveStream(process.stdout)
    try:
        await process.stdin.send(request)
        length = int.from_bytes(await replies.receive_exactly(_LENGTH_BYTES))
        if length > MAX_REPLY_BYTES:
            raise ToolError(f"The result is over the limit of {MAX_REPLY_BYTES:,} bytes.")
        return pickle.loads(await replies.receive_exactly(length))  # noqa: S301  Our own child's.
    except (anyio.IncompleteRead, anyio.BrokenResourceError):
        raise ToolError(f"Its process died with exit code {await process.wait()}.") from None


def serve() -> None:
    """The child's side."""
    # Private copies of the pipes, so that the function's own input and output cannot disturb them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        function, arguments = pickle.load(requests)  # noqa: S301
        pipe = os.dup(requests.fileno())  # A quick function may return before the thread reads.
        threading.Thread(target=_die_with_parent, args=[pipe], daemon=True).start()
        reply = pickle.dumps((True, function(*arguments)))
    except BaseException as error:
        reply = pickle.dumps((False, describe(error)))
    sys.stdout.flush()
    replies.write(len(reply).to_bytes(_LENGTH_BYTES) + reply)
    replies.flush()


def _die_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    _kill_session(os.getpid())


def _kill_session(leader: int) -> None:
    """Not just its process group: `timeout` and shells put what they run in groups of their own."""
    for pid in psutil.pids():
        with suppress(ProcessLookupError, PermissionError):
            if pid and os.getsid(pid) == leader and os.getpgid(pid) != leader:
                os.killpg(os.getpgid(pid), signal.SIGKILL)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
