"""Readers who stay with one answer while its workers come and go, as a page and a program do."""

import asyncio
import html
import json
import random
import re
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Any, NoReturn
from urllib.parse import urlencode
from uuid import uuid4

from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from benchmarks.clients.page import FORM
from benchmarks.wire import Connection

# As in agents/web/stream.py and static/js/socket.js.
REOPEN_SECONDS = 0.4
RECONNECT_SECONDS = 0.3
# How a connection ends when its worker does.
LOST = (OSError, EOFError, ValueError)

_RUN = re.compile(r'data-run="([\w-]+)"[^>]*data-state="(\w+)"')
_VERSION = re.compile(r'id="version"[^>]* value="(\d+)"')
_PROSE = re.compile(r'<div id="prose-[^>]*>([^<]*)</div>')


class Reader(ABC):
    def __init__(self, ports: list[int], name: str) -> None:
        """Its question is its name."""
        self.name, self.text, self.state = name, "", "queued"
        # The ids of the runs that it has followed, in their order.
        self.runs: list[str] = []
        self.longest_pause = 0.0
        self.was_text_taken_back = False
        self.has_begun = asyncio.Event()
        self._ports, self._grew_at = ports, 0.0
        self._headers: dict[str, str] = {}

    @property
    def is_live(self) -> bool:
        return self.state not in {"done", "stopped", "failed"}

    @abstractmethod
    async def read(self) -> None:
        """Asks, and returns when the answer has ended."""

    @asynccontextmanager
    async def _any_worker(self) -> AsyncIterator[Connection]:
        """Acts as a balancer with no health checks, which passes over only a port that is shut."""
        for port in random.sample(self._ports, len(self._ports)):
            try:
                connection = await Connection.open(port, self._headers)
            except OSError:
                continue
            with closing(connection):
                yield connection
            return
        raise ConnectionRefusedError

    def _show(self, text: str) -> None:
        now = time.perf_counter()
        self.was_text_taken_back |= not text.startswith(self.text)
        if len(text) > len(self.text):
            self.longest_pause = max(self.longest_pause, now - (self._grew_at or now))
            self._grew_at = now
            self.has_begun.set()
        self.text = text

    def _follow(self, run_id: str) -> None:
        if run_id not in self.runs:
            self.runs.append(run_id)


class PageReader(Reader):
    """Makes the requests of static/js/live-answer.js, with a status socket open."""

    def __init__(self, ports: list[int], name: str, session: str) -> None:
        super().__init__(ports, name)
        csrf = secrets.token_hex(16)
        self._headers = {"Cookie": f"sessionid={session}; csrftoken={csrf}", "X-CSRFToken": csrf}
        self._chat, self._version = uuid4(), 0

    async def read(self) -> None:
        socket = asyncio.create_task(self._stay_present())
        try:
            with suppress(*LOST):
                await self._send()
            while self.is_live:
                await self._stream(run_id := self.runs[-1])
                if run_id == self.runs[-1]:
                    await self._fetch_changes()
        finally:
            socket.cancel()

    async def _send(self) -> None:
        form = {"text": self.name, "client_id": self.name, "since": 0, "new_agent": "assistant"}
        async with self._any_worker() as worker:
            path = f"/chats/{self._chat}/send"
            worker.request("POST", path, urlencode(form), Accept="text/event-stream", **FORM)
            await self._take_events(worker)

    async def _stream(self, run_id: str) -> None:
        """Like an EventSource, it comes back after a lost connection with the last id it had."""
        cursor = "0-0"
        while run_id == self.runs[-1]:
            with suppress(*LOST):
                async with self._any_worker() as worker:
                    path = f"/runs/{run_id}/stream?source"
                    worker.request("GET", path, **{"Last-Event-ID": cursor})
                    if await self._take_events(worker):
                        return
            cursor = f"0-{len(self.text)}"
            await asyncio.sleep(REOPEN_SECONDS)

    async def _take_events(self, worker: Connection) -> bool:
        """Returns whether the stream has ended, or the page has gone on to another run."""
        runs = max(len(self.runs), 1)
        async for name, data in worker.read_events():
            if len(self.runs) > runs or not self.is_live:
                return True
            news = json.loads(data)
            if name == "update":
                self._show(("" if news.get("isFromStart") else self.text) + news["text"])
            elif name == "changes":
                self._show_turn(news["html"])
            elif name == "end":
                return True
        return False

    async def _fetch_changes(self) -> None:
        while True:
            with suppress(*LOST):
                async with self._any_worker() as worker:
                    path = f"/chats/{self._chat}/changes?since={self._version}"
                    return self._show_turn(await worker.get(path))
            await asyncio.sleep(RECONNECT_SECONDS)

    async def _catch_up_to(self, version: int) -> None:
        if self.runs and version > self._version:
            await self._fetch_changes()

    def _show_turn(self, page: str) -> None:
        if (version := int(_VERSION.findall(page)[0])) <= self._version:
            return
        self._version = version
        for run_id, self.state in _RUN.findall(page):
            if run_id not in self.runs or not self.is_live:  # Otherwise it is left to its stream.
                self._follow(run_id)
                self._show(html.unescape("".join(_PROSE.findall(page))))

    async def _stay_present(self) -> NoReturn:
        while True:
            for port in random.sample(self._ports, len(self._ports)):
                address = f"ws://127.0.0.1:{port}/ws/status?conversation={self._chat}"
                headers = self._headers | {"Origin": f"http://127.0.0.1:{port}"}
                with suppress(OSError, WebSocketException):
                    async with connect(address, additional_headers=headers, proxy=None) as socket:
                        with suppress(WebSocketException):
                            async for status in socket:
                                await self._catch_up_to(json.loads(status)["version"] or 0)
                    break
            await asyncio.sleep(RECONNECT_SECONDS)


class ApiReader(Reader):
    """Streams a `resumable` send, and then the events of each run that takes over."""

    def __init__(self, ports: list[int], name: str, token: str) -> None:
        super().__init__(ports, name)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        # How much of the text came from the runs before the last.
        self._inherited = 0

    async def read(self) -> None:
        async with self._any_worker() as worker:
            worker.post("/api/conversations", {"agentId": "assistant"})
            _, chat = await worker.read_json()
            path, body = f"/api/conversations/{chat['id']}/messages", {"text": self.name}
            worker.post(path, body | {"resumable": True}, Accept="text/event-stream")
            await self._take_events(worker)
        while self.is_live:
            cursor = f"0-{len(self.text) - self._inherited}"
            async with self._any_worker() as worker:
                path = f"/api/runs/{self.runs[-1]}/events"
                worker.request("GET", path, **{"Last-Event-ID": cursor})
                await self._take_events(worker)

    async def _take_events(self, worker: Connection) -> None:
        try:
            async for name, data in worker.read_events():
                self._take(name, json.loads(data))
        except LOST:
            await asyncio.sleep(REOPEN_SECONDS)

    def _take(self, name: str, data: dict[str, Any]) -> None:
        if name == "run":
            self._follow(data["id"])
        elif name == "delta":
            self._show(self.text + data["text"])
        elif data.get("continuedById"):
            self._inherited = len(self.text)
            self._follow(data["continuedById"])
        else:
            self.state = data["state"]
