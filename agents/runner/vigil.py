"""One poll for all the runs that have viewers here and no worker, however many they are."""

import asyncio
import contextvars
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from agents import db
from agents.models import Run

# A message normally says at once that a run has moved, so this only makes up for a lost one.
POLL_SECONDS = 1


class Vigil:
    def __init__(self) -> None:
        self._watched: dict[UUID, tuple[int, Callable[[], None]]] = {}
        self._polling: asyncio.Task[None] | None = None

    @contextmanager
    def over(self, run_id: UUID, version: int, on_move: Callable[[], None]) -> Iterator[None]:
        """Calls back if the run is no longer waiting as it was at this version."""
        self._watched[run_id] = version, on_move
        if not self._polling or self._polling.done():
            self._polling = asyncio.create_task(self._poll(), context=contextvars.Context())
        try:
            yield
        finally:
            del self._watched[run_id]
            if not self._watched:
                self._polling.cancel()
                self._polling = None

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            watched = dict(self._watched)
            with suppress(*db.OUTAGE):  # A run that has no worker outlives an outage.
                versions = await db.read(_versions_of_unowned, watched.keys())
                for run_id, (version, on_move) in watched.items():
                    if versions.get(run_id) != version:
                        on_move()


def _versions_of_unowned(run_ids: Collection[UUID]) -> dict[UUID, int]:
    return dict(Run.objects.unowned().filter(pk__in=run_ids).values_list("pk", "version"))
