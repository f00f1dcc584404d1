"""A client that sends, stops and hangs up at random, on either worker."""

import asyncio
import json
import random
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from benchmarks.soak.provider import PLANS, PLANS_THAT_END

RETRY_SECONDS = 0.2
LIVE = ("queued", "running", "stopping")


@dataclass
class Sent:
    """A message that the server has acknowledged."""

    name: str
    text: str
    conversation: str
    run: str
    stop_confirmed_at: float | None = None


class Person:
    def __init__(self, client: httpx.AsyncClient, ports: list[int], seed: str) -> None:
        self._client, self._ports, self._seed = client, ports, seed
        # Apart from the choice of moves, so that retries do not change those.
        self._workers = random.Random(f"{seed} workers")

    async def converse(self, count: int, acknowledged: list[Sent]) -> None:
        """The last message is left to finish, so that the provider sees the whole history."""
        dice = random.Random(self._seed)
        conversation = (await self.call("POST", "conversations", {"agentId": "soak"}))["id"]
        for number in range(count):
            move = (
                dice.choice(["wait", "stop", "stop", "hang up"]) if number < count - 1 else "wait"
            )
            name = f"{self._seed}-{number}"
            text = f"{name} {dice.choice(PLANS_THAT_END if move == 'wait' else PLANS)}"
            path, pause = f"conversations/{conversation}/messages", dice.uniform(0, 0.5)
            body = {"text": text, "clientId": name}
            run = await self._send_and_hang_up(path, body, pause) if move == "hang up" else None
            must_stop = move == "stop" or (move == "hang up" and not run)
            run = run or (await self.call("POST", path, body))["runId"]
            acknowledged.append(sent := Sent(name, text, conversation, run))
            if must_stop:
                await asyncio.sleep(pause)
                await self._stop(sent)
            while (await self.call("GET", f"runs/{run}"))["state"] in LIVE:  # noqa: ASYNC110
                await asyncio.sleep(RETRY_SECONDS)

    async def call(self, method: str, path: str, body: object = None) -> Any:
        """Tries either worker until one answers. Any refusal but a 503 is a failure."""
        while True:
            with suppress(httpx.TransportError):
                response = await self._client.request(method, self._url(path), json=body)
                if response.status_code != 503:
                    assert response.is_success, (path, response.status_code, response.text)
                    return response.json()
            await asyncio.sleep(RETRY_SECONDS)

    async def _stop(self, sent: Sent) -> None:
        run = (await self.call("POST", f"runs/{sent.run}/stop"))["run"]
        if run["state"] == "stopped" and all(s["state"] != "unconfirmed" for s in run["steps"]):
            sent.stop_confirmed_at = time.perf_counter()

    async def _send_and_hang_up(self, path: str, body: object, pause: float) -> str | None:
        """The run's id, if the server got as far as to give it."""
        headers = {"Accept": "text/event-stream"}
        with suppress(httpx.TransportError):
            async with self._client.stream(
                "POST", self._url(path), json=body, headers=headers
            ) as r:
                async for line in r.aiter_lines():
                    if line.startswith("data: "):
                        await asyncio.sleep(pause)
                        return str(json.loads(line[6:])["id"])
        return None

    def _url(self, path: str) -> str:
        return f"http://127.0.0.1:{self._workers.choice(self._ports)}/api/{path}"
