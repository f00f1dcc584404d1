"""Counts a client's requests on their way to the server, since a refused one leaves no trace."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._sent = []
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def request_count(self):
        return sum(sent.count(b"POST /v1/") for sent in self._sent)

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                threading.Thread(target=self._join, args=[client], daemon=True).start()

    def _join(self, client):
        self._sent.append(sent := bytearray())
        with client, socket.create_connection(("127.0.0.1", self._port)) as server:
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
