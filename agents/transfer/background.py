"""Runs an import in a process of its own, and in a task that outlasts its request."""

import asyncio
import contextvars
import pickle
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from agents import db
from agents.chats.notices import announce_imports
from agents.errors import Refusal, ToolError
from agents.tools.child import run_in_child
from agents.transfer import child
from agents.transfer.limits import BadFile

T = TypeVar("T")

# Each import has a process, and a connection to the database.
_processes = asyncio.Semaphore(2)
_tasks: set[asyncio.Task[Any]] = set()


async def in_own_process(function: Callable[..., T], *arguments: object) -> T:
    try:
        async with _processes:
            value, refusal = await run_in_child(child.call, pickle.dumps((function, arguments)))
    except ToolError as error:
        raise BadFile("The file could not be read. {error}", error=error) from None
    await announce_imports()
    if refusal:
        raise Refusal(*refusal)
    return value  # type: ignore[no-any-return]


def detach(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Starts work that outlasts its request."""
    _tasks.add(task := asyncio.create_task(work, context=contextvars.Context()))
    task.add_done_callback(_forget)
    return task


def _forget(task: asyncio.Task[Any]) -> None:
    _tasks.discard(task)
    if not task.cancelled() and not isinstance(task.exception(), (Refusal, *db.OUTAGE)):
        task.result()  # The loop logs any other failure, which may have nobody left to await it.
