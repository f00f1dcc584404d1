"""One streamed answer, timed from the client's side."""

import asyncio
import json
import re
import time
from contextlib import closing
from uuid import uuid4

from benchmarks.provider import Provider
from benchmarks.subjects import Subject
from benchmarks.wire import Connection

EVENT = re.compile(r"event: (\w+)\ndata: (.*)\n\n")


class Stream:
    def __init__(
        self, subject: Subject, tokens: int, agent: str = "assistant", *, watching: str = ""
    ) -> None:
        """With `watching`, a run's id, it sends nothing and follows that run."""
        self.subject, self.tokens, self.agent = subject, tokens, agent
        self.name = uuid4().hex
        self.run_id, self.conversation_id, self.ending, self.text = watching, "", "", ""
        self.first_token: asyncio.Future[float] = asyncio.Future()
        # For each token, the seconds between the provider sending it and its arrival here.
        self.lags: list[float] = []
        self._auth = subject.auth
        self.reading = asyncio.create_task(self._read())

    async def time_stop(
        self, provider: Provider, *calls: str, through: Subject | None = None
    ) -> float:
        """Seconds from just before the request is sent until the provider sees the last close."""
        with closing(await Connection.open((through or self.subject).port)) as connection:
            started = time.perf_counter()
            connection.post(f"/api/runs/{self.run_id}/stop", {}, **self._auth)
            closed_at = max([await provider.closed_at[name] for name in calls or [self.name]])
            _, reply = await connection.read_json()
        await self.reading
        assert reply["aborted"], reply
        return closed_at - started

    async def _read(self) -> None:
        with closing(await Connection.open(self.subject.port)) as connection:
            if self.run_id:
                connection.request("GET", f"/api/runs/{self.run_id}/events", "", self._auth)
            else:
                await self._send(connection)
            started = time.perf_counter()
            status, _ = await connection.read_head()
            assert status == "200", status
            async for piece in connection.read_chunks():
                for name, data in EVENT.findall(piece.decode()):
                    self._note(name, json.loads(data), started)

    async def _send(self, connection: Connection) -> None:
        connection.post("/api/conversations", {"agentId": self.agent}, **self._auth)
        self.conversation_id = (await connection.read_json())[1]["id"]
        connection.post(
            f"/api/conversations/{self.conversation_id}/messages",
            {"text": f"{self.name} {self.tokens}"},
            Accept="text/event-stream",
            **self._auth,
        )

    def _note(self, name: str, data: dict[str, str], started: float) -> None:
        now = time.perf_counter()
        if name == "run":
            self.run_id = data["id"]
        elif name == "delta":
            self.text += data["text"]
            self.lags += [now - float(sent_at) for sent_at in data["text"].split()]
            if not self.first_token.done():
                self.first_token.set_result(now - started)
        else:
            self.ending = name
