"""A line to the tests' Redis that can lose chosen messages, as Redis does when it is cut off."""

import socket
import threading
from contextlib import contextmanager, suppress

from django.conf import settings

from tests.support.forwarder import Forwarder


class LossyRedis(Forwarder):
    def __init__(self):
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}"
        self._mark, self._dropped = None, []

    @contextmanager
    def dropping(self, mark):
        self._mark, self._dropped = mark, []
        yield self._dropped
        self._mark = None

    def serve(self, client):
        address = "127.0.0.1", settings.SERVICES["REDIS_URL"].port
        with client, suppress(OSError), socket.create_connection(address) as redis:
            threading.Thread(target=self._copy, args=[redis, client], daemon=True).start()
            self._copy(client, redis)

    def _copy(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if self._mark and b"PUBLISH" in data and self._mark in data:
                    self._dropped.append(data)
                    source.sendall(b":0\r\n")
                else:
                    sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
