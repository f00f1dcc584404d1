import asyncio
from collections.abc import Callable
from typing import Any

from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, get_script_prefix

from stopproject.short_route import short_route_to


class Handler(ASGIHandler):
    """Gives a request on the short route no thread of its own.

    Django starts one for each request, to look after a connection that these never open. That
    would come before Stop, and last as long as a stream.
    """

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        if not short_route_to(scope["path"].removeprefix(get_script_prefix(scope))):
            await super().handle(scope, receive, send)
            return
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        with body:
            request, refusal = self.create_request(scope, body)
            # Nothing more is received but word that the client has gone.
            leaving = asyncio.ensure_future(receive())
            leaving.add_done_callback(cancel := _canceller_of_this_task())
            try:
                response = await self.run_get_response(request) if request else refusal
                assert response
                await self.send_response(response, send)
            except asyncio.CancelledError:
                if not leaving.done():
                    raise
            finally:
                leaving.remove_done_callback(cancel)
                leaving.cancel()
                if request:
                    request.close()


def _canceller_of_this_task() -> Callable[[object], object]:
    task = asyncio.current_task()
    assert task
    return lambda _: task.cancel()
