"""One call of an MCP tool: its progress, the resources that it links to, and its result."""

import contextvars
from functools import partial
from typing import TYPE_CHECKING, Any

import anyio

from agents.errors import StillRunning, ToolError
from agents.llm import bulk
from agents.llm.events import storable
from agents.sizes import MEGABYTE
from agents.tools.definition import ToolResult
from agents.tools.leash import renew_timeout
from agents.tools.mcp_address import McpAddress
from agents.tools.mcp_results import Contents, Linked, whole_result
from agents.tools.mcp_session import Session
from agents.tools.output import show_output

if TYPE_CHECKING:
    from mcp import types

MAX_LINKS = 10
MAX_LINKED_BYTES = 48 * MEGABYTE
LINKS_SECONDS = 30
PROGRESS_LENGTH = 500


async def call_tool(
    session: Session, address: McpAddress, tool: "types.Tool", arguments: dict[str, Any]
) -> ToolResult:
    result = await session.call(tool.name, arguments, _Progress(address))
    renew_timeout()
    links = await bulk.in_thread(partial(_links_in, result))
    # A slow link must not use up the call's time, which would lose the result.
    linked = await _read(session, links, min(LINKS_SECONDS, address.timeout / 2))
    renew_timeout()
    return await bulk.in_thread(partial(whole_result, tool, result, linked, address.redact))


class _Progress:
    """The SDK reports progress in a task of its own, which lacks the call's context variables."""

    def __init__(self, address: McpAddress) -> None:
        self._address, self._context, self._shown = address, contextvars.copy_context(), ""

    async def __call__(self, progress: float, total: float | None, message: str | None) -> None:
        self._context.run(renew_timeout)
        # Twice the length is redacted, so that the cut cannot leave half of a secret.
        said = self._address.redact_own_words((message or "")[: 2 * PROGRESS_LENGTH])
        said = storable(said[:PROGRESS_LENGTH]).strip()
        share = f"{progress / total:.0%}" if total else ""
        line = f"{share} {said}".strip() or f"{progress:g}"
        if line != self._shown:
            self._shown = line
            self._context.run(show_output, f"{line}\n")


def _links_in(result: "types.CallToolResult") -> dict[str, int]:
    """Returns each link's URI, with its size if the server gave one."""
    return {each.uri: each.size or 0 for each in result.content if each.type == "resource_link"}


async def _read(session: Session, links: dict[str, int], seconds: float) -> Linked:
    """Only the server is asked for a link. No URI is ever opened from here."""
    if not session.has_resources:
        return dict.fromkeys(links, "the server offers no resources.")
    linked: dict[str, list[Contents] | str] = {}
    linked |= dict.fromkeys(links, f"only the first {MAX_LINKS} links of a result are.")
    too_large = f"a result's links may hold {MAX_LINKED_BYTES // MEGABYTE} MB between them."
    deadline, room = anyio.current_time() + seconds, MAX_LINKED_BYTES
    for uri in [*links][:MAX_LINKS]:
        if links[uri] > room:
            linked[uri] = too_large
            continue
        try:
            contents = await session.read(uri, deadline)
        except StillRunning:
            raise
        except ToolError as error:
            linked[uri] = str(error)
        else:
            size = sum(map(_size_of, contents))
            if size > room:
                linked[uri] = too_large
            else:
                linked[uri] = contents
                room -= size
    return linked


def _size_of(contents: Contents) -> int:
    return len(contents.text) if hasattr(contents, "text") else len(contents.blob) * 3 // 4
