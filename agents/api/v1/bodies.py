"""Reads a request's body, which may be far larger than any other since it holds images."""

import asyncio
from typing import TypeVar

from django.http import HttpRequest

from agents.api.errors import too_large
from agents.api.parser import parse_json
from agents.api.v1.fields import MAX_VALUES, Request, checked_text

MAX_BODY_BYTES = 32 * 1024 * 1024
PATHS = ("/v1/chat/completions", "/v1/responses")

Kind = TypeVar("Kind", bound=Request)


async def read_body(request: HttpRequest, kind: type[Kind]) -> Kind:
    def read() -> Kind:
        if len(data := request.read(MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
            raise too_large(MAX_BODY_BYTES)
        body = kind.model_validate(parse_json(data, MAX_VALUES))
        body.check()
        checked_text(body.model, "model")
        return body

    return await asyncio.to_thread(read)
