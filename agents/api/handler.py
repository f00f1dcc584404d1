import asyncio
from typing import Any

from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler

# Their views reach the database only through agents/db.py.
PREFIXES = ("/api/", "/v1/")
NOT_ASYNC = ("/api/docs", "/api/openapi.json")


class Handler(ASGIHandler):
    """Gives an API request no thread of its own.

    Django starts one for each request, to look after a connection that these never open. That
    would come before Stop, and last as long as a stream.
    """

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        if not scope["path"].startswith(PREFIXES) or scope["path"] in NOT_ASYNC:
            await super().handle(scope, receive, send)
            return
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        with body:
            request, refusal = self.create_request(scope, body)

            async def respond() -> None:
                response = await self.run_get_response(request) if request else refusal
                assert response
                await self.send_response(response, send)

            # Nothing more is received but word that the client has gone.
            responding, leaving = asyncio.create_task(respond()), asyncio.ensure_future(receive())
            try:
                await asyncio.wait([responding, leaving], return_when=asyncio.FIRST_COMPLETED)
            finally:
                leaving.cancel()
                responding.cancel()
                await asyncio.wait([responding])
                if request:
                    request.close()
            if not responding.cancelled():
                responding.result()
