"""Daphne as `serve` runs it: with a limit on request bodies, back-pressure, and an orderly end."""

import asyncio
import json
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from weakref import WeakSet

from daphne.http_protocol import HTTPFactory, WebRequest
from daphne.server import Server
from django.conf import settings
from twisted.internet import reactor as twisted_reactor

from stopproject import full_disk

reactor: Any = twisted_reactor

# Closing on unread data resets the connection, and the client would never see the refusal.
REFUSAL_LINGER_SECONDS = 2
# A client that reads nothing for this long is hung up on.
STALL_SECONDS = 60
BODY_IN_MEMORY_BYTES = 100_000

# Takes a request's path, its Authorization and the size known so far, and returns its own limit.
LimitFor = Callable[[str, str, int], Awaitable[int]]


class BoundedRequest(WebRequest):  # type: ignore[misc]
    """Refuses a body that is oversized, or that the disk has no room for, as it arrives."""

    received = 0
    refused = False
    disk_error: OSError | None = None
    # This finds out whether a body that is over the usual limit may come all the same.
    asking: asyncio.Future[None] | None = None
    own_limit = 0
    content: IO[bytes]
    held_body: IO[bytes] | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Django parses forms; Twisted would do so first, on the event loop, for nobody.
        super().__init__(*args, **kwargs | {"parsePOSTFormSubmission": False})

    def gotLength(self, length: int | None) -> None:
        # Twisted would put any body of unknown length on the disk, even a Stop's.
        self.content = SpooledTemporaryFile(BODY_IN_MEMORY_BYTES)  # noqa: SIM115  Twisted closes it.
        self.refuse_beyond_limit(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        self.refuse_beyond_limit(self.received)
        if self.refused or self.disk_error:
            return
        try:
            self.content.write(data)
            self.content.flush()
        except OSError as error:
            if not full_disk.is_cause_of(error):
                raise
            self.disk_error = error
            with suppress(OSError):
                self.content.close()

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self.asking and not self.asking.done():
            self.asking.add_done_callback(lambda _: self.requestReceived(command, path, version))
        elif not self.channel:
            return
        elif self.refused:
            self.channel.loseConnection()
        elif self.disk_error:
            # Only now, since a browser reads no reply until it has sent the whole body.
            self.reply(HTTPStatus(full_disk.STATUS), full_disk.refusal_after(self.disk_error))
            self.channel.loseConnection()
        else:
            super().requestReceived(command, path, version)

    def process(self) -> Any:
        if self.received > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            # Daphne would put all of it in a queue. The server hands on the file instead.
            self.held_body, self.content = self.content, BytesIO()
        return super().process()

    def refuse_beyond_limit(self, size: int) -> None:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        # The request learns its own path only once its body has been read.
        path = self.channel._path.decode("latin-1").partition("?")[0]  # noqa: SLF001
        if path.endswith("/upload"):
            limit += settings.MAX_UPLOAD_BYTES
        limit = max(limit, self.own_limit)
        if self.refused or size <= limit or (self.asking and not self.asking.done()):
            return
        authorization = self.getHeader(b"authorization")
        may_be_larger = path.endswith("/upload") or path.startswith("/v1/")
        if self.asking or not (authorization and may_be_larger):
            self.refuse_as_over(limit)
        else:
            self.asking = asyncio.ensure_future(self.ask(path, authorization, size, limit))

    async def ask(self, path: str, authorization: bytes, size: int, usual_limit: int) -> None:
        """Nothing more is read meanwhile, so a stranger cannot fill the disk."""
        transport, limit_for = self.channel.transport, self.channel.factory.server.limit_for
        transport.pauseProducing()
        try:
            self.own_limit = await limit_for(path, authorization.decode("latin-1"), size)
        except OSError as error:
            # A program reads a reply at any time, and need not send its gigabytes first.
            self.refuse(HTTPStatus(full_disk.STATUS), full_disk.refusal_after(error))
        finally:
            transport.resumeProducing()
            if size > self.own_limit:
                self.refuse_as_over(max(self.own_limit, usual_limit))

    def refuse_as_over(self, limit: int) -> None:
        message = f"The request body is over the limit of {limit:,} bytes."
        self.refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, {"error": "too_large", "message": message})

    def refuse(self, status: HTTPStatus, refusal: dict[str, str]) -> None:
        if self.refused or not self.channel:
            return
        self.refused = True
        self.requestHeaders.removeHeader(b"expect")  # Or Twisted would add "100 Continue".
        self.reply(status, refusal)
        abort = self.channel.transport.abortConnection
        asyncio.get_running_loop().call_later(REFUSAL_LINGER_SECONDS, abort)

    def reply(self, status: HTTPStatus, refusal: dict[str, str]) -> None:
        body = json.dumps(refusal)
        self.channel.transport.write(
            f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: application/json\r\n"
            f"Connection: close\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )


class BoundedFactory(HTTPFactory):  # type: ignore[misc]
    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self.channels: WeakSet[Any] = WeakSet()

    def buildProtocol(self, addr: Any) -> Any:
        protocol = super().buildProtocol(addr)
        protocol.requestFactory = BoundedRequest
        self.channels.add(protocol._channel)  # noqa: SLF001
        return protocol


class StopprojectServer(Server):  # type: ignore[misc]
    """Serves on a socket that is already listening, and that other processes may share."""

    def __init__(
        self,
        *,
        on_listening: Callable[[int], object],
        limit_for: LimitFor,
        listener: socket.socket,
        **options: Any,
    ) -> None:
        super().__init__(endpoints=["listener"], **options)
        self.on_listening, self.limit_for = on_listening, limit_for
        self.endpoints.clear()  # Daphne insists on being given one.
        self.ready_callable = lambda: self.adopt(listener)

    def adopt(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        port = reactor.adoptStreamPort(listener.fileno(), listener.family, self.http_factory)
        listener.close()
        self.listen_success(port)

    def listen_success(self, port: Any) -> None:
        # Daphne builds its own factory inside run(); this is the first chance to replace it.
        self.port, port.factory = port, BoundedFactory(self)
        port.factory.doStart()
        reactor.callLater(0, self.on_listening, port.getHost().port)

    def leave_port_to_others(self) -> None:
        """Takes no new connection, and no further request on an open one."""
        self.port.stopListening()
        for channel in self.port.factory.channels:
            channel.persistent = False
            if not channel.requests:
                channel.loseConnection()

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        queue = super().create_application(protocol, scope)
        if queue and (body := getattr(protocol, "held_body", None)):
            queue.put_nowait({"type": "http.request", "file": body, "more_body": True})
        return queue

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        """Waits while the client is behind. Daphne alone would buffer without end."""
        transport, pause = protocol.transport, 0.001
        deadline = time.monotonic() + STALL_SECONDS
        while transport and transport.producerPaused and not transport.disconnected:
            if _is_whole(protocol):
                break
            if time.monotonic() > deadline:
                transport.abortConnection()
                return
            await asyncio.sleep(pause := min(pause * 2, 0.25))
        await super().handle_reply(protocol, message)

    def kill_all_applications(self) -> None:
        """Leaves this to the application, which first lets its streams say how their runs ended."""


def _is_whole(protocol: Any) -> bool:
    """A page is in memory already, and has a database connection until it has been sent."""
    return isinstance(protocol, WebRequest) and protocol.responseHeaders.hasHeader("content-length")
