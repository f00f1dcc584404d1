"""A model's reply as a stream of events."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any

import httpx2

from agents.llm.bodies import MAX_JSON_BYTES
from agents.llm.connection import request
from agents.llm.embeddings import embed as embed
from agents.llm.endpoint import Endpoint
from agents.llm.event_stream import EventSplitter
from agents.llm.events import Event, Finish, Usage, joined
from agents.llm.lines import Lines
from agents.llm.pacing import Pacer
from agents.llm.refusals import ProviderFailure, refusal
from agents.llm.watchdog import Watchdog
from agents.llm.wires import WIRES
from agents.wording import Wording

# A connection can be kept only once its body has ended, which may be just after the last event.
BODY_END_SECONDS = 0.05

OnReading = Callable[[int | None], Awaitable[None]]


@asynccontextmanager
async def stream_chat(
    endpoint: Endpoint,
    body: Mapping[str, Any],
    lines: Lines | None = None,
    *,
    joins: bool = True,
    on_reading: OnReading | None = None,
) -> AsyncIterator[AsyncIterator[Event]]:
    """`body` is in the endpoint's wire. The events end without an error only if the answer did.

    With `joins`, the text that came in one read is one event. `on_reading` is told what
    percentage of the prompt a slow server has read, and None once that is over.
    """
    holds_calls = endpoint.preset.holds_tool_calls and "tools" in body
    watchdog = Watchdog(endpoint.timeouts.patient if holds_calls else endpoint.timeouts)
    with watchdog.watching():
        async with request(endpoint, WIRES[endpoint.wire].path, body) as response:
            with (lines or Lines()).holding(response):
                async with (
                    Pacer(response.aiter_bytes()) as pacer,
                    aclosing(
                        _events(response, endpoint, pacer, watchdog, joins, on_reading)
                    ) as events,
                ):
                    yield events


async def _events(
    response: httpx2.Response,
    endpoint: Endpoint,
    pacer: Pacer,
    watchdog: Watchdog,
    joins: bool,
    on_reading: OnReading | None,
) -> AsyncGenerator[Event, None]:
    wire = WIRES[endpoint.wire]
    reader = wire.reader(thinks_untagged=endpoint.thinks_untagged)
    was_unseen, percent_told = False, None
    try:
        async for chunks in _reads_of(response, pacer, wire.max_event_bytes):
            events = reader.read_all(chunks)
            for event in joined(events) if joins else events:
                if not (isinstance(event, Usage) and event.is_of_prompt_only):
                    pacer.is_on = True
                    watchdog.feed(is_finish=isinstance(event, Finish))
                yield event
            if reader.is_working_unseen != was_unseen:
                watchdog.allow_for(unseen_work=(was_unseen := reader.is_working_unseen))
            percent = None if pacer.is_on else reader.percent_read
            if percent != percent_told:
                percent_told = percent
                watchdog.note_reading()
                if on_reading:
                    await on_reading(percent)
            if reader.is_done:
                await pacer.skip_to_end(BODY_END_SECONDS)
                break
    except (httpx2.NetworkError, httpx2.RemoteProtocolError):
        if not reader.is_finished:
            raise
    for event in reader.flush():
        yield event
    if not pacer.is_on and endpoint.preset.overflows_silently:
        raise refusal(400, "The stream was empty, as it is when the context size is exceeded.")
    if not reader.is_done and not reader.is_finished:
        message = Wording("The model's server cut the answer short.")
        raise ProviderFailure("provider_disconnected", message, is_transient=True)


async def _reads_of(
    response: httpx2.Response, pacer: Pacer, max_event_bytes: int
) -> AsyncIterator[Iterable[str]]:
    """Yields the data of the events in each read."""
    kind = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if kind == "text/html":
        message = Wording("That address serves a web page, not a model. Is it the API's address?")
        raise ProviderFailure("provider_not_found", message)
    if kind == "application/json":  # An error, or a whole answer from a server that cannot stream.
        body = bytearray()
        while len(body) < MAX_JSON_BYTES and (read := await pacer.read()):
            body += read
        yield [body.decode("utf-8-sig", "replace")]
        return
    splitter = EventSplitter(max_event_bytes)
    while read := await pacer.read():
        yield splitter.data_in(read)
