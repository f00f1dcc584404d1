"""The tool that searches the web, through the service that an admin has set up."""

import json
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field

from agents import db
from agents.builtin_tools import web
from agents.errors import RunFailure
from agents.llm.bodies import read_bytes
from agents.models import SearchService
from agents.runs import connectors
from agents.tools import Source, ToolError, ToolResult, tool

RESULTS = 8
MAX_QUERY_LENGTH = 2000
MAX_SNIPPET_LENGTH = 1500


@tool(
    read_only=True,
    timeout=web.TIMEOUT_SECONDS,
    is_available=lambda: SearchService.objects.exists(),
)
async def web_search(
    query: Annotated[str, Field(min_length=1, max_length=MAX_QUERY_LENGTH)],
) -> ToolResult:
    """Search the web. Returns titles, addresses and snippets. Link to those that you use."""
    service = await db.read(SearchService.objects.get)
    try:
        sources = await search(service, query)
    except (ToolError, RunFailure) as error:
        await _note(service, connectors.outcome(SearchService.State.FAILING, str(error)))
        raise
    await _note(service, connectors.outcome(SearchService.State.WORKING))
    entries = (source.passage for source in sources)
    return ToolResult("\n\n".join(entries) or "Nothing was found.", sources)


async def search(service: SearchService, query: str) -> list[Source]:
    try:
        answer = json.loads(await _ask(service, query))
        hits, failures = answer["results"][:RESULTS], _engine_failures(answer)
        sources = [_as_source(hit) for hit in hits]
    except (ValueError, TypeError, LookupError, AttributeError):
        raise ToolError(f"The search service did not answer as {service} does.") from None
    if failures and not hits:
        raise ToolError(f"The search could not be completed. These engines failed: {failures}.")
    return sources


async def _note(service: SearchService, changes: connectors.Changes) -> None:
    if connectors.is_news(service, changes):
        with suppress(*db.OUTAGE):  # The search itself stands.
            await db.write(connectors.as_it_was_read(service).update, **changes)


def _as_source(hit: dict[str, Any]) -> Source:
    title, url = str(hit.get("title") or hit["url"]), str(hit["url"])
    snippet = hit.get("snippet") or hit.get("content") or ""
    return Source(title, url, f"{title}\n{url}\n{snippet[:MAX_SNIPPET_LENGTH]}")


def _engine_failures(answer: dict[str, Any]) -> str:
    """SearXNG answers 200 even when its engines are blocked, and names each with its cause."""
    failed = answer.get("unresponsive_engines") or []
    return ", ".join(f"{name} ({cause})" for name, cause, *_ in failed)[:MAX_SNIPPET_LENGTH]


async def _ask(service: SearchService, query: str) -> bytes:
    url = f"{service.base_url.rstrip('/').removesuffix('/search')}/search"
    headers = {"Authorization": f"Bearer {key}"} if (key := service.api_key) else {}
    is_searxng = service.kind == SearchService.Kind.SEARXNG
    options: dict[str, Any] = (
        {"method": "GET", "params": {"q": query, "format": "json"}}
        if is_searxng
        else {"method": "POST", "json": {"query": query, "max_results": RESULTS}}
    )
    async with web.request(url=url, headers=headers, **options) as response:
        if is_searxng and response.status_code == 403:
            raise ToolError("SearXNG refused. Its settings must list json under search.formats.")
        if not response.is_success:
            raise ToolError(f"The search service answered HTTP {response.status_code}.")
        return await read_bytes(response, web.MAX_BYTES)
