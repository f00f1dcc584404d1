"""Each person's sign-in to a remote MCP server, by the SDK's OAuth client.

The SDK takes seconds to import. So `sdk` and `authorizer`, which import it, are reached only after
`await load_sdk()`.
"""

import asyncio
from functools import cache
from importlib import import_module


async def load_sdk() -> None:
    if not _import_sdk.cache_info().currsize:
        await asyncio.to_thread(_import_sdk)


@cache
def _import_sdk() -> None:
    import_module("agents.connections.authorizer")
