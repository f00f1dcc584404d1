"""What an MCP server offers: the tools that can be called from here, and why the others cannot."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import anyio
from pydantic import ValidationError

from agents.errors import describe_faults
from agents.llm import bulk
from agents.llm.events import storable
from agents.tools import mcp_schemas
from agents.wording import Wording

if TYPE_CHECKING:
    from mcp import Client, types
    from mcp.client import MCPMessage

# This limit only ends an endless list. An agent is offered far fewer, and says what it lacks.
MAX_TOOLS = 1000
MAX_SCHEMA_LENGTH = 200_000
SHOWN_NAME_LENGTH = 128

NEEDS_TASKS = Wording("It runs only as an MCP task, which is not supported here.")
UNFIT_NAME = Wording("Its name is empty, or is not text.")
NAME_TAKEN = Wording("An earlier tool has the same name.")
SCHEMA_TOO_LARGE = Wording(
    "Its input schema is nested too deeply, or is over {limit:,} characters.",
    limit=MAX_SCHEMA_LENGTH,
)

_LIST = "tools/list"
_MALFORMED = "stopproject/malformed"


@dataclass(frozen=True)
class ToolListing:
    tools: list["types.Tool"]
    # The name of each tool that is not offered, and why.
    left_out: list[tuple[str, str]]
    instructions: str


Listing = ToolListing  # The name that it was released under.


async def read_listing(client: "Client", timeout: float) -> ToolListing:
    with anyio.fail_after(timeout):
        pages = [await client.list_tools()]
        while (cursor := pages[-1].next_cursor) and sum(len(p.tools) for p in pages) < MAX_TOOLS:
            pages.append(await client.list_tools(cursor=cursor))
    return await bulk.in_thread(partial(_sorted_out, pages, client.instructions or ""))


async def drop_malformed_tools(
    message: "MCPMessage[Any]", call_next: Callable[[Any], Awaitable[dict[str, Any]]]
) -> dict[str, Any]:
    """As the SDK's middleware, keeps it from refusing a whole list because of one tool."""
    page = await call_next(message)
    if message.method != _LIST or not isinstance(page.get("tools"), list):
        return page
    return await bulk.work_on(page, partial(_well_formed, page, message.context.protocol_version))


def _well_formed(page: dict[str, Any], version: str) -> dict[str, Any]:
    from mcp.types.methods import validate_server_result

    validate_server_result(_LIST, version, page | {"tools": []})
    tools, malformed = [], []
    for entry in page["tools"][:MAX_TOOLS]:
        fields = entry if isinstance(entry, dict) else {}
        # A faulty output schema does not keep a tool from being called.
        bare = {name: value for name, value in fields.items() if name != "outputSchema"}
        if not _malformation(fields, page, version):
            tools.append(fields)
        elif fault := _malformation(bare, page, version):
            malformed.append([str(fields.get("name", "")), fault])
        else:
            tools.append(bare)
    return page | {"tools": tools, "_meta": {_MALFORMED: malformed}}


def _malformation(entry: dict[str, Any], page: dict[str, Any], version: str) -> str:
    from mcp.shared.inbound import find_invalid_x_mcp_header
    from mcp.types.methods import validate_server_result
    from mcp.types.version import MODERN_PROTOCOL_VERSIONS

    try:
        validate_server_result(_LIST, version, page | {"tools": [entry]})
    except ValidationError as error:
        return describe_faults({**each, "loc": each["loc"][2:]} for each in error.errors()[:3])
    except ValueError as error:  # It is nested too deeply to be written again.
        return f"{error}."
    if version in MODERN_PROTOCOL_VERSIONS:
        return find_invalid_x_mcp_header(entry["inputSchema"]) or ""
    return ""


def _sorted_out(pages: list["types.ListToolsResult"], instructions: str) -> ToolListing:
    tools: dict[str, types.Tool] = {}
    left_out: list[tuple[str, str]] = [
        (name, Wording("Its definition breaks the protocol: {fault}", fault=storable(fault)))
        for page in pages
        for name, fault in (page.meta or {}).get(_MALFORMED, [])
    ]
    for entry in [entry for page in pages for entry in page.tools][:MAX_TOOLS]:
        reason = NAME_TAKEN if entry.name in tools else _obstacle(entry)
        if reason:
            left_out.append((entry.name, reason))
        else:
            tools[entry.name] = entry
    shown = [(storable(name[:SHOWN_NAME_LENGTH]), reason) for name, reason in left_out]
    return ToolListing([*tools.values()], shown, instructions)


def _obstacle(entry: "types.Tool") -> str:
    if not entry.name.strip() or storable(entry.name) != entry.name:
        return UNFIT_NAME
    if entry.execution and entry.execution.task_support == "required":
        return NEEDS_TASKS
    schema = json.dumps(entry.input_schema)
    return SCHEMA_TOO_LARGE if len(schema) > MAX_SCHEMA_LENGTH else _fault_of(schema)


@lru_cache(maxsize=2 * MAX_TOOLS)
def _fault_of(schema: str) -> str:
    """A server is asked for its tools before each model call, and a check takes milliseconds."""
    try:
        return mcp_schemas.fault_of(json.loads(schema))
    except RecursionError:
        return SCHEMA_TOO_LARGE
    except ValueError as error:  # Such as a `$schema` or an `$id` that is no URI.
        return Wording("Its input schema is not valid: {fault}", fault=error)
