"""A process's one line to the other workers, through Redis.

Consumers never touch Redis, so its faults cannot reach them. They only hear less.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NoReturn
from uuid import UUID

import anyio
from channels.layers import get_channel_layer

from agents.errors import describe
from stopproject.logs import about

logger = logging.getLogger(__name__)

Message = dict[str, Any]
Letter = tuple[str, Message]

ALL = "all"
BEAT_SECONDS = 1
# A worker hears its own beat, so this much silence means a dead line.
SILENCE_SECONDS = 4
RETRY_SECONDS = 1
MAX_WAITING = 10_000


class Link:
    def __init__(
        self,
        worker: UUID,
        deliver: Callable[[str, Message], Awaitable[None]],
        on_loss: Callable[[], None],
    ) -> None:
        """`on_loss` is called whenever a message to all workers has been, or may be, missed."""
        self.is_up = False
        self.first_attempt = asyncio.Event()
        self._address = str(worker)
        self._deliver, self._on_loss = deliver, on_loss
        self._waiting: dict[str, list[Letter]] = defaultdict(list)
        self._has_mail = asyncio.Event()
        # Parcels to all are numbered, so that a gap shows by the next beat.
        self._sent = 0
        self._heard: dict[str, int] = {}

    def send(self, worker: UUID | None, group: str, message: Message) -> None:
        """Queues a message for one worker, or for all the others."""
        waiting = self._waiting[str(worker or ALL)]
        if self.is_up and len(waiting) < MAX_WAITING:
            waiting.append((group, message))
            self._has_mail.set()
        elif not worker:
            self._sent += 1

    async def keep_up(self) -> NoReturn:
        layer: Any = get_channel_layer("workers")
        while True:
            try:
                await self._carry(layer)
            except Exception as error:
                if self.is_up or not self.first_attempt.is_set():
                    logger.error("redis failed", extra=about("redis_failed", error=describe(error)))
            finally:
                self.is_up = False
                self.first_attempt.set()
                with anyio.move_on_after(1, shield=True), suppress(Exception):
                    await layer.flush()  # This drops its connections.
            self._on_loss()
            await asyncio.sleep(RETRY_SECONDS)

    async def _carry(self, layer: Any) -> None:
        with anyio.fail_after(SILENCE_SECONDS):
            channel = await layer.new_channel()
            for group in (ALL, self._address):
                await layer.group_add(group, channel)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._publish, layer)
            tasks.start_soon(self._receive, layer, channel)

    async def _publish(self, layer: Any) -> NoReturn:
        next_beat = 0.0
        while True:
            with anyio.CancelScope(deadline=next_beat):
                await self._has_mail.wait()
            self._has_mail.clear()
            parcels, self._waiting = self._waiting, defaultdict(list)
            if anyio.current_time() >= next_beat:
                parcels.setdefault(ALL, [])
                next_beat = anyio.current_time() + BEAT_SECONDS
            for address, letters in parcels.items():
                parcel: Message = {"letters": letters, "from": self._address}
                if address == ALL:
                    parcel["number"] = self._sent = self._sent + 1
                await layer.group_send(address, parcel)

    async def _receive(self, layer: Any, channel: str) -> NoReturn:
        while True:
            with anyio.fail_after(SILENCE_SECONDS):
                parcel = await layer.receive(channel)
            if not self.is_up:
                self._come_up()
            if parcel["from"] == self._address:
                continue
            if number := parcel.get("number"):
                if number != self._heard.get(parcel["from"], 0) + 1:
                    self._on_loss()
                self._heard[parcel["from"]] = number
            for group, message in parcel["letters"]:
                await self._deliver(group, message)

    def _come_up(self) -> None:
        if self.first_attempt.is_set():
            logger.info("redis is back", extra=about("redis_back"))
        self.is_up = True
        self.first_attempt.set()
        self._on_loss()
