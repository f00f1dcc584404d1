"""The process of a stdio MCP server, as its worker sees it.

The server's standard error is a socket, which is also its keeper's lifeline. That socket ends when
the last process has died. The SDK's own transport is not used, since it reads a line of any length
and parses it on the event loop.
"""

import asyncio
import json
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream

from agents.llm.events import storable
from agents.tools.keeper import kept
from agents.tools.mcp_address import McpAddress
from agents.tools.mcp_messages import Shelf, TooLarge, lines_of
from stopproject.logs import about

logger = logging.getLogger(__name__)

STANDARD_ERROR = 2
KEPT_BYTES = 8192
LAST_WORDS_LENGTH = 500
READ_BYTES = 256 * 1024
LEAVING_SECONDS = 2
DEATH_WAIT_SECONDS = 1
# A server that floods its standard error is slowed down, and the event loop is not.
READ_GAP_SECONDS = 0.01


class McpProcess:
    def __init__(self, address: McpAddress, shelf: Shelf | None = None) -> None:
        self.is_dead = asyncio.Event()
        self.has_overflowed = False
        self._address, self._shelf = address, shelf or Shelf()
        self._lifeline: socket.socket | None = None
        self._said = ""

    @property
    def last_words(self) -> str:
        """The end of its standard error, without indented lines, which are a stack trace's."""
        lines = (line for line in self._said.splitlines() if line[:1].strip())
        return " ".join(lines)[-LAST_WORDS_LENGTH:]

    def kill(self) -> None:
        if self._lifeline:
            with suppress(OSError):  # It has ended already.
                self._lifeline.shutdown(socket.SHUT_WR)

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        """Yields the streams of messages from and to the server."""
        to_session, from_server = anyio.create_memory_object_stream[Any]()
        to_server, from_session = anyio.create_memory_object_stream[Any]()
        with to_session, from_server, to_server, from_session:
            async with self._running() as (stdin, stdout), anyio.create_task_group() as tasks:
                tasks.start_soon(self._read, stdout, to_session)
                tasks.start_soon(_write, from_session, stdin, to_session)
                yield from_server, to_server
                tasks.cancel_scope.cancel()

    @asynccontextmanager
    async def _running(self) -> AsyncIterator[tuple[asyncio.StreamWriter, asyncio.StreamReader]]:
        from mcp.client.stdio import get_default_environment

        self._lifeline, far_end = socket.socketpair()
        with self._lifeline:
            # On a cancel during the spawn, asyncio would kill the keeper and lose the pipes.
            with far_end, anyio.CancelScope(shield=True):
                keeper = await asyncio.create_subprocess_exec(
                    *kept(self._address.command, STANDARD_ERROR),
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=far_end.fileno(),
                    env={**get_default_environment(), **self._address.secrets},
                    start_new_session=True,
                )
            assert keeper.stdin is not None
            assert keeper.stdout is not None
            listening = asyncio.create_task(self._listen(self._lifeline))
            try:
                yield keeper.stdin, keeper.stdout
            finally:
                keeper.stdin.close()  # The protocol's way to ask a server to leave.
                with anyio.move_on_after(LEAVING_SECONDS, shield=True):
                    await _discard(keeper.stdout)
                    await keeper.wait()
                self.kill()
                with anyio.move_on_after(DEATH_WAIT_SECONDS, shield=True):
                    await _discard(keeper.stdout)
                    await keeper.wait()
                    await listening
                listening.cancel()

    async def _read(self, stdout: asyncio.StreamReader, session: ObjectSendStream[Any]) -> None:
        from mcp.shared.message import SessionMessage
        from mcp.types import jsonrpc_message_adapter

        async with session:
            try:
                async for line in lines_of(_chunks(stdout)):
                    data = await self._shelf.lighten(line)
                    try:
                        value = json.loads(data.decode(errors="replace"))
                        message = jsonrpc_message_adapter.validate_python(value, by_name=False)
                    except (ValueError, RecursionError):  # Some servers log to the wrong stream.
                        self._note(data if len(data) <= KEPT_BYTES else b"")
                        await asyncio.sleep(READ_GAP_SECONDS if data.strip() else 0)
                    else:
                        await session.send(SessionMessage(message))
            except TooLarge:  # Nothing says which call it answers, or that it will ever end.
                self.has_overflowed = True
                self.kill()
            except (anyio.BrokenResourceError, anyio.ClosedResourceError):
                pass  # The session has ended.

    async def _listen(self, lifeline: socket.socket) -> None:
        lifeline.setblocking(False)
        unfinished = b""
        while piece := await asyncio.get_running_loop().sock_recv(lifeline, KEPT_BYTES):
            # Only whole lines are noted, so that no secret is split between two notes.
            lines, _, unfinished = (unfinished[-KEPT_BYTES:] + piece).rpartition(b"\n")
            self._note(lines)
            await asyncio.sleep(READ_GAP_SECONDS)
        self._note(unfinished)
        self.is_dead.set()

    def _note(self, lines: bytes) -> None:
        said = storable(lines.decode(errors="replace"))
        if text := self._address.redact_own_words(said).rstrip():
            logger.info(
                "MCP server said", extra=about("mcp_said", server=self._address.name, words=text)
            )
            self._said = f"{self._said}\n{text}"[-KEPT_BYTES:]


async def _write(
    messages: ObjectReceiveStream[Any], stdin: asyncio.StreamWriter, session: ObjectSendStream[Any]
) -> None:
    try:
        async for each in messages:
            line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
            stdin.write(f"{line}\n".encode())
            await stdin.drain()
    except OSError:  # The server no longer reads, so no request may wait for it.
        await messages.aclose()
        await session.aclose()


async def _chunks(stream: asyncio.StreamReader) -> AsyncIterator[bytes]:
    while chunk := await stream.read(READ_BYTES):
        yield chunk


async def _discard(stream: asyncio.StreamReader) -> None:
    """A process that is stuck on a full pipe could not leave."""
    async for _ in _chunks(stream):
        pass
