"""The only sender on the channel layers.

A layer may lose a message, so none is needed: a message says that the database is worth another
look, or carries text that the database will have within a second. One that a transaction causes is
sent once that has committed.
"""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple
from uuid import UUID

from channels.layers import get_channel_layer
from django.db import transaction

from agents.broadcast.link import Link, Message

# Each entry names the worker that it is for, or None for all, and a group there.
Outbox = asyncio.Queue[tuple[UUID | None, str, Message]]

EVERYONE = "everyone"
RUNNERS = "runners"

_outboxes: dict[Outbox, asyncio.AbstractEventLoop] = {}


class Chat(NamedTuple):
    """What a sidebar needs of a conversation that has changed, in types that Redis carries."""

    id: str
    version: int
    title: str
    updated_at: str
    owner_id: int


def user_group(user_id: int) -> str:
    return f"user.{user_id}"


def worker_group(worker_id: UUID) -> str:
    return f"worker.{worker_id}"


def status_changed(user_id: int | None = None, chat: Chat | None = None) -> None:
    """Tells one user's pages, or everybody's, of a change to anything or only to this chat."""
    group = EVERYONE if user_id is None else user_group(user_id)
    _send(None, group, {"type": "status.changed", "chat": chat and list(chat)})


def run_halted(worker_id: UUID, run_id: UUID) -> None:
    _send(worker_id, worker_group(worker_id), {"type": "run.halted", "run_id": str(run_id)})


def step_decided(worker_id: UUID, run_id: UUID) -> None:
    _send(worker_id, worker_group(worker_id), {"type": "step.decided", "run_id": str(run_id)})


def run_due() -> None:
    """Tells every runner that a run with no worker is waiting to be claimed."""
    _send(None, RUNNERS, {"type": "run.due"})


def word_of_move(run_id: UUID) -> Message:
    """Says, for the sake of its viewers, that a run which had no worker has one or has ended."""
    return {"type": "run.moved", "run_id": str(run_id)}


def run_moved(run_id: UUID) -> None:
    _send(None, RUNNERS, word_of_move(run_id))


def access_changed() -> None:
    _send(None, RUNNERS, {"type": "access.changed"})


def allowance_changed() -> None:
    _send(None, RUNNERS, {"type": "allowance.changed"})


def tell_runner(worker_id: UUID | None, message: Message) -> None:
    """Tells one runner, or all of them, at once and whatever any transaction does."""
    _post(worker_id, worker_group(worker_id) if worker_id else RUNNERS, message)


def _send(worker_id: UUID | None, group: str, message: Message) -> None:
    transaction.on_commit(partial(_post, worker_id, group, message))


def _post(worker_id: UUID | None, group: str, message: Message) -> None:
    # This avoids async_to_sync, as the writer's thread must never wait for a busy event loop.
    for outbox, loop in _outboxes.copy().items():
        loop.call_soon_threadsafe(
            outbox.put_nowait, (worker_id, group, message), context=contextvars.Context()
        )


async def deliver_forever(worker_id: UUID | None = None, link: Link | None = None) -> None:
    """Carries messages from any thread to this worker's consumers, and to the other workers."""
    layer = get_channel_layer()
    assert layer
    outbox = Outbox()
    _outboxes[outbox] = asyncio.get_running_loop()
    try:
        while True:
            addressee, group, message = await outbox.get()
            if link and addressee != worker_id:
                link.send(addressee, group, message)
            if not link or addressee in {None, worker_id}:
                await layer.group_send(group, message)
    finally:
        del _outboxes[outbox]


def link_for(worker_id: UUID, tell_own_runner: Callable[[Message], Awaitable[None]]) -> Link:
    layer = get_channel_layer()
    assert layer

    async def deliver(group: str, message: Message) -> None:
        if group == worker_group(worker_id):
            # Straight there: the in-memory layer is slow with many consumers, and drops a burst.
            await tell_own_runner(message)
        else:
            await layer.group_send(group, message)

    def look_again() -> None:
        _post(worker_id, EVERYONE, {"type": "status.changed"})

    return Link(worker_id, deliver, look_again)
