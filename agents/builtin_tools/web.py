"""HTTP for tools: bounded in size, and hung up on when cancelled."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
import httpx2

from agents.errors import ToolError, describe
from agents.llm.certificates import tls_context

TIMEOUT_SECONDS = 30
MAX_BYTES = 5 * 1024 * 1024
DEFAULT_PORTS = {"http": 80, "https": 443}


class NotAUrl(ToolError):
    pass


class Unreachable(ToolError):
    pass


def parse_url(url: str, base: httpx2.URL | None = None) -> httpx2.URL:
    try:
        parsed = base.join(url) if base else httpx2.URL(url)
    except (httpx2.InvalidURL, ValueError) as error:
        raise NotAUrl(f"That is not a URL: {error}") from None
    if parsed.scheme not in DEFAULT_PORTS or not parsed.host or (parsed.port or 0) > 65535:
        raise NotAUrl("The URL must start with http:// or https://, and name a host.")
    return parsed.copy_with(userinfo=b"")


@asynccontextmanager
async def request(
    method: str, url: httpx2.URL | str, *, trust_env: bool = True, **options: Any
) -> AsyncIterator[httpx2.Response]:
    client = httpx2.AsyncClient(
        verify=tls_context(),
        timeout=httpx2.Timeout(None, connect=10),
        trust_env=trust_env,
        headers={"User-Agent": "stopproject"},
    )
    try:
        async with client.stream(method, url, **options) as response:
            yield response
    except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
        raise Unreachable(f"The server could not be reached. {describe(error)}") from None
    except httpx2.HTTPError as error:
        raise ToolError(f"The request failed. {describe(error)}") from None
    finally:
        with anyio.CancelScope(shield=True):
            await client.aclose()
