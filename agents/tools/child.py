"""Runs a blocking function in a process, under a keeper. A thread could not be killed."""

import asyncio
import io
import pickle
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, TypeVar

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from agents.child import LENGTH_BYTES, serve
from agents.errors import ToolError
from agents.tools.keeper import kept

__all__ = ["MAX_CHILDREN", "MAX_REPLY_BYTES", "run_in_child", "serve"]

T = TypeVar("T")

MAX_CHILDREN = 32
MAX_REPLY_BYTES = 64 * 1024 * 1024
_PIECE_BYTES = 256 * 1024
_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from agents.child import serve; serve()"

_slots = asyncio.Semaphore(MAX_CHILDREN)


async def run_in_child(
    function: Callable[..., T], *arguments: object, max_reply_bytes: int = MAX_REPLY_BYTES
) -> T:
    """A cancel takes effect only once the child, and all that it started, is dead."""
    async with _slots:
        await anyio.lowlevel.checkpoint_if_cancelled()
        lifeline, keepers_end = socket.socketpair()
        # The spawn has a task of its own, since asyncio would kill the keeper on a cancel.
        starting = asyncio.create_task(_start(keepers_end))
        with lifeline:
            try:
                process = await asyncio.shield(starting)
                request = _pickled((function, arguments))
                is_value, outcome = await _ask(process, request, max_reply_bytes)
                await anyio.wait_readable(lifeline)  # The keeper has tidied up after it.
            finally:
                with suppress(OSError):  # The keeper has gone already.
                    lifeline.shutdown(socket.SHUT_WR)
                with anyio.CancelScope(shield=True):
                    await anyio.wait_readable(lifeline)
                    await (await starting).aclose()
    if not is_value:
        raise ToolError(outcome)
    return outcome  # type: ignore[no-any-return]


async def _start(keepers_end: socket.socket) -> Process:
    with keepers_end:
        fd = keepers_end.fileno()
        command = kept([sys.executable, "-c", _BOOT, *sys.path], fd, may_leave_daemons=True)
        return await anyio.open_process(command, stderr=None, start_new_session=True, pass_fds=[fd])


def _pickled(request: object) -> list[bytes]:
    """A file's bytes become one of the parts as they are, where `dumps` would copy them."""
    parts: list[bytes] = []
    pickle.dump(request, SimpleNamespace(write=parts.append))
    return parts


def _unpickled(reply: io.BytesIO) -> Any:
    def read(size: int) -> bytes:
        """Lets other threads take the GIL between frames, as pickle by itself would not."""
        return reply.read(size)

    reply.seek(0)
    frames = SimpleNamespace(read=read, readline=reply.readline)
    return pickle.load(frames)  # noqa: S301  Our own child's.


async def _ask(process: Process, request: list[bytes], max_reply_bytes: int) -> Any:
    assert process.stdin
    assert process.stdout
    replies = BufferedByteReceiveStream(process.stdout)
    try:
        for part in request:
            for start in range(0, len(part), _PIECE_BYTES):
                await process.stdin.send(part[start : start + _PIECE_BYTES])
        length = int.from_bytes(await replies.receive_exactly(LENGTH_BYTES))
        if length > max_reply_bytes:
            raise ToolError(f"The result is over the limit of {max_reply_bytes:,} bytes.")
        reply = io.BytesIO()
        while missing := length - reply.tell():
            reply.write(await replies.receive_exactly(min(missing, _PIECE_BYTES)))
        if length > _PIECE_BYTES:
            return await asyncio.to_thread(_unpickled, reply)
        return _unpickled(reply)
    except (anyio.IncompleteRead, anyio.BrokenResourceError):
        raise ToolError(f"Its process died with exit code {await process.wait()}.") from None
