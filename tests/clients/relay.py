"""Counts a client's requests on their way to the server, since a refused one leaves no trace."""

import socket
import threading
from contextlib import suppress

from tests.support.forwarder import Forwarder


class Relay(Forwarder):
    def __init__(self, port):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        self._server_port, self._sent = port, []

    @property
    def request_count(self):
        return sum(sent.count(b"POST /v1/") for sent in self._sent)

    def has_seen(self, words):
        return any(words in sent for sent in self._sent)

    def serve(self, client):
        self._sent.append(sent := bytearray())
        with client, socket.create_connection(("127.0.0.1", self._server_port)) as server:
            back = threading.Thread(target=_copy, args=[server, client, bytearray()], daemon=True)
            back.start()
            _copy(client, server, sent)
            back.join()


def _copy(source, sink, copied):
    with suppress(OSError):
        while data := source.recv(65536):
            copied += data
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
