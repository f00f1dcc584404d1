"""The HTTP client of a remote MCP server, which passes each reply through the session's shelf."""

import json
from collections.abc import AsyncIterator, Mapping
from typing import Any

import httpx2

from agents.llm.certificates import tls_context
from agents.tools.mcp_messages import LARGE_BYTES, Shelf, TooLarge, extend, lines_of

# The code of the error that stands in for a reply over the limit. JSON-RPC does not reserve it.
TOO_LARGE = 413_000
CONNECT_SECONDS = 10

_DATA = b"data:"
# The SDK takes an error without an id for the reply to the request that it came on.
_TOO_LARGE_REPLY = json.dumps(
    {"jsonrpc": "2.0", "id": None, "error": {"code": TOO_LARGE, "message": "Too large"}}
).encode()


class McpHttpClient(httpx2.AsyncClient):
    def __init__(
        self, headers: Mapping[str, str], shelf: Shelf, auth: httpx2.Auth | None = None
    ) -> None:
        super().__init__(
            headers=headers,
            auth=auth,
            verify=tls_context(),
            # No read times out here, since only the call knows how long it may be silent.
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None),
        )
        self._shelf = shelf

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        if response.status_code != httpx2.codes.OK or not options.get("stream"):
            return response
        headers = response.headers.copy()
        for name in ("content-encoding", "content-length"):
            headers.pop(name, None)
        body = _LightBody(response, self._shelf)
        return httpx2.Response(response.status_code, headers=headers, stream=body, request=request)


class _LightBody(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, shelf: Shelf) -> None:
        self._response, self._shelf = response, shelf

    def __aiter__(self) -> AsyncIterator[bytes]:
        kind = self._response.headers.get("content-type", "").lower()
        return self._events() if kind.startswith("text/event-stream") else self._whole()

    async def aclose(self) -> None:
        await self._response.aclose()

    async def _events(self) -> AsyncIterator[bytes]:
        try:
            async for line in lines_of(self._response.aiter_bytes()):
                if len(line) > LARGE_BYTES and line.startswith(_DATA):
                    ending = bytes(line[-2:] if line.endswith(b"\r\n") else line[-1:])
                    del line[-len(ending) :], line[: len(_DATA)]
                    yield _DATA + await self._shelf.lighten(line) + ending
                else:
                    yield bytes(line)
        except TooLarge:
            yield _DATA + _TOO_LARGE_REPLY + b"\n\n"

    async def _whole(self) -> AsyncIterator[bytes]:
        body = bytearray()
        try:
            async for chunk in self._response.aiter_bytes():
                extend(body, chunk)
        except TooLarge:
            yield _TOO_LARGE_REPLY
        else:
            yield await self._shelf.lighten(body)
