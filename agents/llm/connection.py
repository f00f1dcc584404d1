"""One request to a model's server. Leaving its block early, by a cancel too, closes its socket."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from importlib import import_module

import httpx2

from agents.llm import bulk
from agents.llm.addresses import other_spelling
from agents.llm.bodies import read_bytes, read_text
from agents.llm.certificates import tls_context
from agents.llm.endpoint import Endpoint
from agents.llm.failures import explained
from agents.llm.refusals import ProviderFailure
from agents.llm.sender import Sender
from agents.llm.spares import spares

__all__ = ["read_bytes", "read_text", "request", "tls_context", "warm_up"]

# Addresses that turned out to need `/v1` added or taken away.
_respelled: set[str] = set()


@asynccontextmanager
async def request(
    endpoint: Endpoint, path: str, body: object = None, *, read_timeout: float | None = None
) -> AsyncIterator[httpx2.Response]:
    key = endpoint.base_url, endpoint.api_key, endpoint.uses_proxy
    with explained(endpoint):
        sender = spares().take(key) or Sender(endpoint)
        try:
            response = await _send_to_either_spelling(sender, endpoint, path, body, read_timeout)
            yield response
            await response.aclose()  # Which is a hang-up, unless it was read to its end.
        except BaseException:
            await sender.close()
            raise
        spares().keep(key, sender)


async def _send_to_either_spelling(
    sender: Sender, endpoint: Endpoint, path: str, body: object, read_timeout: float | None
) -> httpx2.Response:
    content = await _as_json(body)
    given = endpoint.base_url
    first, second = [given, other_spelling(given)][:: -1 if given in _respelled else 1]
    try:
        return await sender.send(replace(endpoint, base_url=first), path, content, read_timeout)
    except ProviderFailure as failure:
        if failure.code != "provider_not_found" or endpoint.preset.is_hosted:
            raise
    response = await sender.send(replace(endpoint, base_url=second), path, content, read_timeout)
    _respelled.symmetric_difference_update({given})
    return response


async def _as_json(body: object) -> bytearray | None:
    if isinstance(body, bulk.Written) and (written := body.take_json()):
        return written
    return None if body is None else await bulk.work_on(body, lambda: bulk.as_json(body))


def warm_up() -> None:
    """Each SDK takes a second to import, which commands need not pay and a run must not."""
    import_module("openai")
    import_module("anthropic")
    with suppress(OSError):  # A bad certificate file is reported by the run that needs it.
        tls_context()
