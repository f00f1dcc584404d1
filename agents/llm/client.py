"""A chat completion as a stream of events, and embeddings."""

import json
from array import array
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import Any

import httpx2

from agents.llm.chunks import ChunkReader
from agents.llm.connection import read_text, request
from agents.llm.endpoint import Endpoint
from agents.llm.events import Event, Finish
from agents.llm.lines import Lines
from agents.llm.pacing import Pacer
from agents.llm.refusals import ProviderFailure, refusal
from agents.llm.watchdog import Watchdog

EMBEDDING_SECONDS = 120
_ERROR_LINE = "\nerror:"


@asynccontextmanager
async def stream_chat(
    endpoint: Endpoint, body: Mapping[str, Any], lines: Lines | None = None
) -> AsyncIterator[AsyncIterator[Event]]:
    """`body` comes from `write_request`. The events end without an error only if the answer did."""
    watchdog = Watchdog(endpoint.timeouts)
    with watchdog.watching():
        async with request(endpoint, "/chat/completions", body) as response:
            with Pacer(response) as pacer, (lines or Lines()).holding(response):
                async with aclosing(_events(response, endpoint, pacer, watchdog)) as events:
                    yield events


async def embed(endpoint: Endpoint, model: str, texts: Sequence[str]) -> list["array[float]"]:
    body = {"model": model, "input": texts}
    async with request(endpoint, "/embeddings", body, read_timeout=EMBEDDING_SECONDS) as response:
        text = await read_text(response)
    try:
        entries = sorted(json.loads(text)["data"], key=lambda entry: entry.get("index", 0))
        return [array("f", entry["embedding"]) for entry, _ in zip(entries, texts, strict=True)]
    except (ValueError, TypeError, LookupError, AttributeError):
        message = "The server did not answer with embeddings."
        raise ProviderFailure("provider_error", message) from None


async def _events(
    response: httpx2.Response, endpoint: Endpoint, pacer: Pacer, watchdog: Watchdog
) -> AsyncGenerator[Event, None]:
    reader, is_done, is_empty = ChunkReader(), False, True
    try:
        async for data in _data_in(response):
            if is_done := data.strip() == "[DONE]":
                break
            for event in reader.read(data):
                is_empty, pacer.is_on = False, True
                watchdog.feed(is_finish=isinstance(event, Finish))
                yield event
    except (httpx2.NetworkError, httpx2.RemoteProtocolError):
        if not reader.is_finished:
            raise
    for event in reader.flush():
        yield event
    if is_empty and endpoint.preset.overflows_silently:
        raise refusal(400, "The stream was empty, as it is when the context size is exceeded.")
    if not is_done and not reader.is_finished:
        message = "The model's server cut the answer short."
        raise ProviderFailure("provider_disconnected", message, is_transient=True)


async def _data_in(response: httpx2.Response) -> AsyncIterator[str]:
    kind = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if kind == "text/html":
        message = "That address serves a web page, not a model. Is it the API's address?"
        raise ProviderFailure("provider_not_found", message)
    if kind == "application/json":  # An error, or a whole answer from a server that cannot stream.
        yield await read_text(response)
        return
    response.headers["Content-Type"] = "text/event-stream"  # Some servers say text/plain.
    response.encoding = "utf-8-sig"
    _read_error_lines_as_events(response)
    async for sent in httpx2.EventSource(response):
        if sent.event == "error":
            raise refusal(None, sent.data)
        if sent.data and sent.event != "ping":
            yield sent.data


def _read_error_lines_as_events(response: httpx2.Response) -> None:
    """llama.cpp long sent `error: {...}`, a field that a proper SSE parser skips."""
    read_pieces = response.aiter_text

    async def rewritten() -> AsyncIterator[str]:
        before = "\n"
        async for piece in read_pieces():
            if (found := (before + piece).find(_ERROR_LINE)) >= 0:
                cut = found + len(_ERROR_LINE) - len(before)
                piece = f"{piece[:cut]}\nevent: error\ndata:{piece[cut:]}"
            before = (before + piece)[1 - len(_ERROR_LINE) :]
            yield piece

    response.aiter_text = rewritten  # type: ignore[assignment, method-assign]
