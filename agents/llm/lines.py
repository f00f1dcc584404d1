import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx2


class Lines:
    """The sockets of a run's open streams, which can be hung up before their tasks have unwound."""

    def __init__(self) -> None:
        self._sockets: set[socket.socket] = set()

    @contextmanager
    def holding(self, response: httpx2.Response) -> Iterator[None]:
        self._sockets.add(held := response.extensions["network_stream"].get_extra_info("socket"))
        try:
            yield
        finally:
            self._sockets.discard(held)

    def hang_up(self) -> None:
        for held in filter(None, self._sockets):
            with suppress(OSError):
                held.shutdown(socket.SHUT_RDWR)
        self._sockets.clear()
