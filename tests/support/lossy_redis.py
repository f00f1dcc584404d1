"""A line to the tests' Redis that can lose chosen messages, as Redis does when it is cut off."""

import socket
import threading
from contextlib import contextmanager, suppress

from django.conf import settings


class LossyRedis:
    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}"
        self._mark, self._dropped = None, []
        threading.Thread(target=self._accept, daemon=True).start()

    @contextmanager
    def dropping(self, mark):
        self._mark, self._dropped = mark, []
        yield self._dropped
        self._mark = None

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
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
