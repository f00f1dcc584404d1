"""Repeats Django's reply for a static file from memory.

A page has about a hundred, and each would otherwise cost the middleware and two new threads.
"""

from typing import Any, NamedTuple

from django.conf import settings


class Reply(NamedTuple):
    headers: dict[bytes, bytes]
    body: bytes


class StaticReplies:
    def __init__(self, application: Any) -> None:
        self._application = application
        # Only files that exist are kept, so the install bounds its size.
        self._replies: dict[str, Reply] = {}

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        is_static = scope["method"] == "GET" and scope["path"].startswith(settings.STATIC_URL)
        if not is_static or settings.DEBUG or b"range" in (asked := dict(scope["headers"])):
            await self._application(scope, receive, send)
        elif reply := self._replies.get(scope["path"]):
            is_current = asked.get(b"if-none-match") == reply.headers[b"etag"]
            status, body = (304, b"") if is_current else (200, reply.body)
            headers = [*reply.headers.items()]
            await send({"type": "http.response.start", "status": status, "headers": headers})
            await send({"type": "http.response.body", "body": body})
        else:
            await self._serve_and_keep(scope, receive, send)

    async def _serve_and_keep(self, scope: Any, receive: Any, send: Any) -> None:
        sent = []

        async def send_and_note(message: Any) -> None:
            sent.append(message)
            await send(message)

        await self._application(scope, receive, send_and_note)
        if len(sent) < 2 or sent[0]["status"] != 200 or sent[-1].get("more_body"):
            return
        headers = {name.lower(): value for name, value in sent[0]["headers"]}
        if b"etag" in headers:
            body = b"".join(message.get("body", b"") for message in sent)
            self._replies[scope["path"]] = Reply(headers, body)
