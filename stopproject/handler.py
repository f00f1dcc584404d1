"""Django's ASGI handler, with the short route and an answer to a full disk."""

import asyncio
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, get_script_prefix
from django.http import JsonResponse
from django.utils.http import parse_header_parameters

from stopproject import full_disk
from stopproject.short_route import short_route_to

_MALFORMED = {"error": "invalid_request", "message": "The Content-Type is malformed, or not UTF-8."}


class Handler(ASGIHandler):
    """Gives a request on the short route no thread of its own.

    Django starts one for each request, to look after a connection that these never open. That
    would come before Stop, and last as long as a stream.
    """

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            path = scope["path"].removeprefix(get_script_prefix(scope))
            if not _is_usable(_header(scope, b"content-type")):
                await self.send_response(JsonResponse(_MALFORMED, status=400), send)
            elif short_route_to(path, _header(scope, b"accept")):
                await self.handle_directly(scope, receive, send)
            else:
                await super().handle(scope, receive, send)
        except OSError as error:  # From reading the body, since Django answers for a view's.
            if not full_disk.is_cause_of(error):
                raise
            refusal = JsonResponse(full_disk.refusal_after(error), status=full_disk.STATUS)
            await self.send_response(refusal, send)

    async def read_body(self, receive: Any) -> IO[bytes]:
        """Django's own leaves its file open if a write fails, and with it the disk full."""
        body = SpooledTemporaryFile(settings.FILE_UPLOAD_MAX_MEMORY_SIZE)  # noqa: SIM115
        try:
            while (message := await receive())["type"] != "http.disconnect":
                if file := message.get("file"):  # From server.py, which has it on the disk already.
                    body.close()
                    body = file
                body.write(message.get("body", b""))
                if not message.get("more_body"):
                    body.seek(0)
                    return body
                await asyncio.sleep(0)  # The parts have all come, so nothing else here would yield.
            raise RequestAborted
        except BaseException:
            with suppress(OSError):
                body.close()
            raise

    async def handle_directly(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        with body:
            request, refusal = self.create_request(scope, body)
            # Nothing more is received but word that the client has gone.
            leaving, task = asyncio.ensure_future(receive()), asyncio.current_task()
            assert task
            leaving.add_done_callback(task.cancel)
            try:
                response = await self.run_get_response(request) if request else refusal
                assert response
                await self.send_response(response, send)
            except asyncio.CancelledError:
                if not leaving.done():
                    raise
            finally:
                leaving.remove_done_callback(task.cancel)
                leaving.cancel()
                if request:
                    request.close()


def _header(scope: Any, wanted: bytes) -> str:
    return b",".join(value for name, value in scope["headers"] if name == wanted).decode("latin-1")


def _is_usable(content_type: str) -> bool:
    """Says whether Django can parse this Content-Type, which it does before any view runs."""
    try:
        kind, parameters = parse_header_parameters(content_type)
    except (ValueError, LookupError):
        return False
    return "form" not in kind or parameters.get("charset", "utf-8").lower() == "utf-8"
