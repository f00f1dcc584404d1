"""A webhook on loopback, which answers as the test says."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from typing import NamedTuple

from tests.support.waiting import PATIENCE


class Post(NamedTuple):
    path: str
    headers: dict
    body: dict


class Webhook(ThreadingHTTPServer):
    """A path that starts with /slow gets no answer until the server is reset or closed."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.port = self.server_address[1]
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}/hook-secret"
        self.status = 200
        self.received = Queue()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def next_post(self):
        return self.received.get(timeout=PATIENCE)

    def reset(self):
        self.closing.set()
        self.received, self.closing = Queue(), threading.Event()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.put(Post(self.path, dict(self.headers), body))
        if self.path.startswith("/slow"):
            self.server.closing.wait()
            return
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *arguments):
        pass
