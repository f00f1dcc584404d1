"""Tries a connector out, and stores what this worker has seen of them in its runs."""

from functools import partial

import anyio
from django.contrib.auth.models import User

from agents import db
from agents.builtin_tools import web, web_search
from agents.connections.noticing import address_to_check
from agents.errors import RunFailure, ToolError
from agents.llm import bulk
from agents.models import McpServer, SearchService
from agents.runs import connectors
from agents.tools import Source
from agents.tools.mcp_address import NeedsSignIn
from agents.tools.mcp_reports import Report
from agents.tools.mcp_servers import McpServers
from agents.wording import Wording

DEFAULT_QUERY = "weather"
NO_ANSWER = Wording("It did not answer within {seconds} s.", seconds=web.TIMEOUT_SECONDS)


async def check_server(mcp: McpServers, server: McpServer, user: User) -> McpServer:
    """Starts it or connects to it, lists its tools, and returns it as it is then stored."""
    try:
        address = await address_to_check(server, user)
        report = Report(address, await mcp.listing_of(address), is_working=True)
        changes = await bulk.in_thread(partial(connectors.changes_in, report))
    except NeedsSignIn:
        changes = connectors.outcome(McpServer.State.NEEDS_SIGN_IN)
    except (ToolError, RunFailure) as error:
        changes = connectors.outcome(McpServer.State.FAILING, connectors.shown(str(error)))
    await db.write(connectors.as_it_was_read(server).update, **changes)
    return await db.read(McpServer.objects.find, server.pk)


async def store_reports(mcp: McpServers) -> None:
    for report in mcp.reports.take():
        if news := await db.read_slowly(connectors.news_in, report):
            server, changes = news
            await db.write(connectors.as_it_was_read(server).update, **changes)


async def try_search(service: SearchService, query: str) -> tuple[SearchService, list[Source]]:
    """Returns the service as it is then stored, and what it found."""
    found, changes = [], connectors.outcome(SearchService.State.FAILING, NO_ANSWER)
    with anyio.move_on_after(web.TIMEOUT_SECONDS):
        try:
            found = await web_search.search(service, query.strip() or DEFAULT_QUERY)
            changes = connectors.outcome(SearchService.State.WORKING)
        except (ToolError, RunFailure) as error:
            changes = connectors.outcome(SearchService.State.FAILING, str(error))
    await db.write(connectors.as_it_was_read(service).update, **changes)
    return await db.read(SearchService.objects.find, service.pk), found
