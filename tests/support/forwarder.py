"""A port on loopback that passes each connection on to another, for a test to watch or spoil."""

import socket
import threading
from contextlib import suppress


class Forwarder:
    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def serve(self, client):
        raise NotImplementedError

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                threading.Thread(target=self.serve, args=[client], daemon=True).start()
