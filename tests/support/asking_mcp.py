"""An SDK server that asks questions: on stdio, or with a port on streamable HTTP.

With OLD set, it passes for one from before July 2026, whose questions are requests of their own.
What it is told goes into the file that LOG names.
"""

import json
import os
import sys
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, Elicit, ElicitationResult, MCPServer, Resolve
from mcp.shared.exceptions import MCPError, UrlElicitationRequiredError
from mcp_types import METHOD_NOT_FOUND, ElicitRequestURLParams
from pydantic import BaseModel


async def as_of_its_time(context, call_next):
    if context.method == "server/discover" and os.environ.get("OLD"):
        raise MCPError(code=METHOD_NOT_FOUND, message="Not here")
    return await call_next(context)


server = MCPServer("asking", log_level="CRITICAL", middleware=[as_of_its_time])
visits = []


def note(line):
    with open(os.environ["LOG"], "a") as log:  # noqa: PTH123
        print(line, file=log)


class Table(BaseModel):
    guests: int = 2


def ask_for_table(message: str) -> Elicit[Table]:
    return Elicit(message, Table)


@server.tool()
def book(message: str, table: Annotated[ElicitationResult[Table], Resolve(ask_for_table)]) -> str:
    """Asks in the way of whichever revision is spoken."""
    note(f"booked {table.action}")
    return f"{message} {table.data.guests if table.action == 'accept' else table.action}"


@server.tool()
async def ask(ctx: Context, message: str, form: dict | None = None, patience: float = 600) -> str:
    """Ignores a cancel, so that it hears what becomes of its question."""
    schema = {"type": "object", "properties": {}, **(form or {})}
    with anyio.move_on_after(patience, shield=True):
        result = await ctx.session.elicit_form(message, schema, related_request_id=ctx.request_id)
        note(f"{message} {result.action}")
        return json.dumps([result.action, result.content])
    await anyio.sleep_forever()


@server.tool()
async def visit(ctx: Context, url: str) -> str:
    return (await ctx.elicit_url("Sign the contract", url, "one")).action


@server.tool()
def sign_first() -> str:
    visits.append(True)
    if len(visits) % 2:
        page = ElicitRequestURLParams(message="Sign", url="https://a.test/", elicitation_id="two")
        raise UrlElicitationRequiredError([page])
    return "Signed"


@server.tool()
async def linger() -> str:
    note("lingering")
    await anyio.sleep_forever()


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        if os.environ.get("OLD"):  # On stdio, the first request that the SDK sees decides.
            probe, error = json.loads(os.read(0, 65536)), {"code": METHOD_NOT_FOUND, "message": ""}
            print(json.dumps({"jsonrpc": "2.0", "id": probe["id"], "error": error}), flush=True)
        server.run()
