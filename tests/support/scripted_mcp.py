"""An MCP server without the SDK, which says what it is told to, even where that breaks the rules.

As a script it serves stdio. `over_http` serves the same from a thread. Both take a revision, and
optionally the list of `tools`, the `instructions` and the `capabilities`.
"""

import base64
import gzip
import json
import os
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODERN = "2026-07-28"
TOOLS = [{"name": "act", "inputSchema": {"type": "object"}}]


def replies(request, revision, **script):
    """Yields the notifications for a request, and then its response."""
    method, params = request["method"], request.get("params", {})
    about = {
        "capabilities": script.get("capabilities", {"tools": {}, "resources": {}}),
        "instructions": script.get("instructions", ""),
    }
    result = None
    if method == "server/discover" and revision == MODERN:
        result = about | {"supportedVersions": [MODERN]}
    elif method == "initialize":
        result = about | {"protocolVersion": revision, "serverInfo": {"name": "s", "version": "1"}}
    elif method == "tools/list":
        result = {"tools": script.get("tools", TOOLS)}
    elif method == "tools/call":
        if params["arguments"].get("dies"):
            os._exit(1)
        result = yield from act(params["_meta"]["progressToken"], **params["arguments"])
    elif method == "resources/read":
        if params["uri"] == "test://silent":
            return
        result = read(params["uri"])
    if result and revision == MODERN:
        result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    outcome = {"result": result} if result else {"error": {"code": -32601, "message": "Not here"}}
    yield {"jsonrpc": "2.0", "id": request["id"], **outcome}


def act(token, result=None, reports=(), pause=0, sleep=0, image_bytes=0, rows=0, code_points=()):
    for report in reports:
        time.sleep(pause)
        params = {"progressToken": token, **report}
        yield {"jsonrpc": "2.0", "method": "notifications/progress", "params": params}
    time.sleep(sleep)
    text = "".join(map(chr, code_points)) or str(os.getpid())
    result = result or {"content": [{"type": "text", "text": text}]}
    if image_bytes:
        data = base64.b64encode(b"\xff" * image_bytes).decode()
        result["content"].append({"type": "image", "mimeType": "image/png", "data": data})
    if rows:
        result["structuredContent"] = {"rows": [{"n": n} for n in range(rows)]}
    return result


def read(uri):
    """`test://letters/5` holds five letters."""
    if uri.startswith("test://letters/"):
        return {"contents": [{"uri": uri, "text": "a" * int(uri.rpartition("/")[2])}]}


@contextmanager
def over_http(revision, *, streams, **script):
    """Yields its URL. It answers with a stream of events, or else with compressed JSON."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200 if "id" in request else 202)
            self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
            if not streams:
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            with suppress(ConnectionError):
                for reply in replies(request, revision, **script) if "id" in request else ():
                    data = json.dumps(reply).encode()
                    if streams:
                        self.wfile.write(b"event: message\r\ndata: " + data + b"\r\n\r\n")
                    elif "id" in reply:
                        self.wfile.write(gzip.compress(data, 1))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/mcp"
        finally:
            server.shutdown()


def command(revision=MODERN, **script):
    return sys.executable, "-S", __file__, json.dumps({"revision": revision, **script})


if __name__ == "__main__":
    print("Starting, on the wrong stream", flush=True)
    for request in map(json.loads, sys.stdin):
        for reply in replies(request, **json.loads(sys.argv[1])) if "id" in request else ():
            print(json.dumps(reply), flush=True)
