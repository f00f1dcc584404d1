"""Waits for work that must not be left half done, whatever cancels the waiting."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

import anyio

T = TypeVar("T")


async def outlast_cancels(work: Coroutine[Any, Any, T]) -> T:
    """AnyIO's shield keeps out a cancelled scope, but not `Task.cancel()`, which is raised late."""
    task, cancel = asyncio.create_task(work), None
    with anyio.CancelScope(shield=True):
        while not task.done():
            try:
                await asyncio.wait([task])
            except asyncio.CancelledError as error:
                cancel = error
    result = task.result()
    if cancel:
        raise cancel
    return result
