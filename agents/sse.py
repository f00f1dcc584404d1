"""Server-sent events, as the API and the page both send them."""

import json
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Self

from django.http import HttpRequest, StreamingHttpResponse

from agents.errors import Refusal

KEEP_ALIVE = b": keep-alive\n\n"


@dataclass(frozen=True)
class Cursor:
    """An event's id: how many characters of a run's reasoning and text its reader has had."""

    reasoning: int = 0
    text: int = 0

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        event_id = request.headers.get("Last-Event-ID", "").strip() or "0-0"
        if not (match := re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", event_id)):
            raise Refusal(400, "invalid_request", "Last-Event-ID is not an id from this stream.")
        return cls(int(match[1]), int(match[2]))


def event(name: str, data: object, cursor: Cursor | None = None) -> bytes:
    id_line = f"id: {cursor.reasoning}-{cursor.text}\n" if cursor else ""
    return f"{id_line}event: {name}\ndata: {json.dumps(data)}\n\n".encode()


def response(events: AsyncIterator[bytes]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        events,
        content_type="text/event-stream",
        headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
    )
