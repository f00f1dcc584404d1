"""One life of a connection to an MCP server, and of its process if it has one."""

import asyncio
import contextvars
import logging
import math
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import anyio
import httpx2
from pydantic import ValidationError

from agents.errors import StillRunning, ToolError, describe, describe_faults
from agents.llm import bulk
from agents.sizes import MEGABYTE
from agents.tools import mcp_messages
from agents.tools.mcp_address import McpAddress, NeedsSignIn
from agents.tools.mcp_http import TOO_LARGE, McpHttpClient
from agents.tools.mcp_listing import ToolListing, drop_malformed_tools, read_listing
from agents.tools.mcp_process import McpProcess
from agents.tools.mcp_questions import Questions
from agents.tools.mcp_reports import Reports
from agents.wording import Wording
from stopproject.logs import about

if TYPE_CHECKING:
    from mcp import Client, types
    from mcp.shared.dispatcher import ProgressFnT

logger = logging.getLogger(__name__)

START_SECONDS = 60
LIST_SECONDS = 10
COOL_OFF_SECONDS = 60
# How long a server has to hear of a cancel before it is killed.
HEARING_SECONDS = 0.08

RUNS_ELSEWHERE = Wording(
    "It was told to cancel, but it runs elsewhere, so it cannot be ended from here."
)
IN_OTHER_USE = Wording(
    "It was told to cancel, but not killed, since other calls were using its server."
)


class Killed(ToolError):
    """The process was killed, to end another call than this one."""


class Session:
    """A task of its own holds it open, since opening or closing one is too slow for Stop."""

    def __init__(
        self, address: McpAddress, after: "Session | None" = None, reports: Reports | None = None
    ) -> None:
        """The session starts only once `after` has ended, for a server that must not run twice."""
        self.address = address
        self.listed: ToolListing | None = None
        self.has_resources = False
        self.calls_in_flight = 0
        self.used_at = anyio.current_time()
        self._shelf = mcp_messages.Shelf()
        self._process = McpProcess(address, self._shelf) if address.command else None
        self._reports = reports or Reports()
        self._questions = Questions(address)
        self._client: Client | None = None
        self._fault: str = Wording("it did not start within {seconds} s.", seconds=START_SECONDS)
        self._is_doomed = False
        self._lacks_sign_in = False
        self._opened = asyncio.Event()
        self._scope = anyio.CancelScope(deadline=self.used_at + START_SECONDS)
        holding = self._hold(after.task if after else None)
        self.task: asyncio.Task[None] = asyncio.create_task(holding, context=contextvars.Context())

    @property
    def is_over(self) -> bool:
        """A session that hung at its start lingers, or every message would wait for it anew."""
        if self._scope.cancel_called and self._scope.deadline < math.inf:
            return anyio.current_time() > self._scope.deadline + COOL_OFF_SECONDS
        has_died = bool(self._process and self._process.is_dead.is_set())
        return self._is_doomed or has_died or self._scope.cancel_called or self.task.done()

    def close(self) -> None:
        """An idle process gets time to leave by itself. A busy one would work on, beyond Stop."""
        if self._process and self.calls_in_flight:
            self._process.kill()
        self._scope.cancel()

    async def client(self) -> "Client":
        await self._opened.wait()
        if self._lacks_sign_in:
            raise NeedsSignIn(self._fault)
        if not self._client:
            raise ToolError(
                Wording(
                    "The MCP server {name} is unavailable: {fault}",
                    name=self.address.name,
                    fault=self._fault,
                )
            )
        return self._client

    async def list_tools(self) -> ToolListing:
        # A server that is busy with a call may be slow to list, and must not be taken for dead.
        if self.listed is not None and self.calls_in_flight:
            return self.listed
        try:
            async with self._using() as client:
                self.listed = await read_listing(client, LIST_SECONDS)
        except ToolError as error:
            if not isinstance(error, Killed | NeedsSignIn):
                self._reports.failed(self.address, str(error))
            raise
        self._reports.listed(self.address, self.listed)
        return self.listed

    async def call(
        self, name: str, arguments: dict[str, Any], on_progress: "ProgressFnT | None" = None
    ) -> "types.CallToolResult":
        """A cancel takes effect once the work is dead, and otherwise raises StillRunning."""
        async with self._at_work() as client:
            send = partial(client.call_tool, name, arguments, progress_callback=on_progress)
            result = await self._questions.after_any_visits(send)
            if shelved := self._shelf.take(result):
                return await bulk.in_thread(partial(mcp_messages.with_content, result, shelved))
            return result

    async def read(self, uri: str, deadline: float) -> list[Any]:
        """Returns a resource's contents. One that is late costs the server nothing of its state."""
        async with self._at_work() as client:
            with anyio.CancelScope(deadline=deadline):
                result = await client.read_resource(uri)
                if shelved := self._shelf.take(result):
                    return await bulk.in_thread(partial(mcp_messages.contents_of, shelved))
                return result.contents
        raise ToolError("the server took too long.")

    @asynccontextmanager
    async def _at_work(self) -> AsyncIterator["Client"]:
        self.calls_in_flight += 1
        was_sent = False
        try:
            try:
                async with self._using() as client:
                    was_sent = True
                    with self._questions.of_call():
                        yield client
            finally:
                self.calls_in_flight -= 1
                self.used_at = anyio.current_time()
                if not self.calls_in_flight:
                    self._shelf.clear()
        except asyncio.CancelledError:
            if was_sent:
                with anyio.CancelScope(shield=True):
                    await self._end_cancelled_call()
            raise

    async def _end_cancelled_call(self) -> None:
        """The SDK has sent the cancel, but the protocol has no reply to one, and many ignore it."""
        if not self._process:
            raise StillRunning(RUNS_ELSEWHERE)
        self._is_doomed |= self.address.has_process_per_chat
        await asyncio.sleep(HEARING_SECONDS)
        if self.calls_in_flight and not self._is_doomed:
            raise StillRunning(IN_OTHER_USE)
        self._is_doomed = True
        self._process.kill()
        try:
            await self._process.is_dead.wait()
        finally:
            self.close()
        if self.address.runs_elsewhere:
            raise StillRunning(RUNS_ELSEWHERE)

    @asynccontextmanager
    async def _using(self) -> AsyncIterator["Client"]:
        self.used_at = anyio.current_time()
        client, name = await self.client(), self.address.name
        from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

        try:
            yield client
        except (ConnectionClosedError, SessionNotFoundError, TimeoutError, httpx2.HTTPError):
            self.close()
            if self._process and self._process.has_overflowed:
                raise ToolError(f"{_too_large(name)} The server will be restarted.") from None
            if self._is_doomed:
                raise Killed(
                    f"The MCP server {name} was restarted, to end another call. "
                    "The effects of this call are unknown."
                ) from None
            died = Wording(
                "The MCP server {name} died or stopped answering, and will be restarted.", name=name
            )
            self._reports.failed(self.address, died)
            raise ToolError(f"{died} The effects of this call are unknown.") from None
        except MCPError as error:
            if error.code == TOO_LARGE:
                raise ToolError(_too_large(name)) from None
            raise ToolError(f"The MCP server refused: {self.address.redact(str(error))}") from None
        except ValidationError as error:
            faults = self.address.redact(describe_faults(error.errors()[:3]))
            raise ToolError(
                f"The MCP server {name}'s reply breaks the protocol. {faults}"
            ) from None

    async def _hold(self, earlier_life: asyncio.Task[None] | None) -> None:
        try:
            with self._scope:
                if earlier_life:
                    await asyncio.wait([earlier_life])
                async with self._connect() as self._client:
                    self._scope.deadline = math.inf
                    self.has_resources = self._client.server_capabilities.resources is not None
                    self._fault = Wording("its connection was closed.")
                    self._opened.set()
                    await (self._process.is_dead.wait() if self._process else anyio.sleep_forever())
        except NeedsSignIn as error:
            self._fault, self._lacks_sign_in = str(error), True
        except Exception as error:
            self._fault = self._explain(error)
            logger.warning(
                "MCP server failed",
                extra=about("mcp_failed", server=self.address.name, error=self._fault),
            )
        finally:
            self._client = None
            self._opened.set()

    def _explain(self, error: Exception) -> str:
        from mcp.shared.exceptions import ConnectionClosedError

        if self._process and BaseExceptionGroup("", [error]).subgroup(ConnectionClosedError):
            words = self._process.last_words
            said = Wording("it exited, saying: {words}", words=words)
            return said if words else Wording("it exited without a word.")
        return self.address.redact(describe(error))

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator["Client"]:
        # The SDK takes seconds to import, which an install without MCP servers should not pay.
        await asyncio.to_thread(import_module, "mcp")
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client

        async with AsyncExitStack() as stack:
            if self._process:
                transport = self._process.transport()
            else:
                http = McpHttpClient(self.address.secrets, self._shelf, self.address.sign_in)
                transport = streamable_http_client(
                    self.address.url,
                    http_client=await stack.enter_async_context(http),
                    max_sse_event_size=mcp_messages.MAX_MESSAGE_BYTES,
                )
            client = Client(
                transport,
                cache=None,
                elicitation_callback=self._questions.answer,
                middleware=[drop_malformed_tools],
                # The SDK would check on the event loop, and drop a result that does not match.
                validate_tool_results=False,
            )
            yield await stack.enter_async_context(client)


def _too_large(name: str) -> str:
    limit = mcp_messages.MAX_MESSAGE_BYTES // MEGABYTE
    return (
        f"The MCP server {name} sent a reply of over {limit} MB, which is the limit. "
        "The call may have had its effects. Ask for less at a time."
    )
