"""One run's task, from its first step to its final state, or until it is parked."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from itertools import count
from typing import Any
from uuid import UUID

from agents import db
from agents.errors import Problem, RunFailure
from agents.loop.agent import answer
from agents.loop.context import Services
from agents.loop.execution import Execution
from agents.models import Phase, Run
from agents.models.run import NOBODY
from agents.runs.parking import version_of
from agents.runs.settling import settle
from stopproject.logs import about

logger = logging.getLogger(__name__)

SETTLE_RETRY_SECONDS = 1

# These reach the database only if no stop was recorded, since a recorded stop wins.
HALTED = RunFailure("halted", "The answer was cut off, and the reason could not be saved.")
INTERNAL_ERROR = RunFailure("internal_error", "Something went wrong on the server.")
STORAGE_FAILED = RunFailure(
    "storage_failed",
    "The answer was cut off, since it could not be saved: the database was down, or its disk full.",
)


class Job:
    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self.settled = asyncio.Event()
        self.saved_sizes: object = None
        self.heeded_version = execution.run.version
        # What it was doing when it was cancelled.
        self.phase: Phase | None = None
        # Whether finishing may give a held run its turn, and the one that it gave it to.
        self.may_release = True
        self.released: Run | None = None
        # Set when its worker is shutting down, and so starts no held run.
        self.is_closing = False
        # Whether its end has stored the run that takes over.
        self.is_handed_over = False
        # The attempt to park it, while one is under way.
        self.parking: asyncio.Task[None] | None = None
        self._applied_version: int | None = None
        # Its viewers are told this while its work has ended and the database cannot be written.
        self.why_unsaved: Problem | None = None
        self._why_cancelled = HALTED
        self._stop_records: list[asyncio.Task[list[UUID]]] = []

    @property
    def is_parked(self) -> bool:
        return self.execution.is_parked

    def cancel(self, stop_record: asyncio.Task[list[UUID]] | None = None) -> None:
        """Hangs up now. The run settles once `stop_record`, if any, has been written."""
        self.execution.lines.hang_up()
        if stop_record:
            self._stop_records.append(stop_record)
        self.phase = self.phase or self.execution.phase
        self.may_release = False
        self.execution.scope.cancel()

    async def apply_decisions(self) -> None:
        """Acts on what people have approved, denied, skipped, wrapped up or redirected."""
        self.execution.decisions.beat()
        await self.execution.apply_skips()
        await self.execution.inbox.refresh()
        self.execution.heard.beat()

    def park_soon(self, spawn: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]) -> None:
        self.parking = self.parking or spawn(self._park())

    async def _park(self) -> None:
        """Acts first on all that people have stored, since nothing would wake the run for that."""
        try:
            if (version := await db.look_up(version_of, self.execution.run.pk)) is None:
                return
            if version != self._applied_version:
                await self.apply_decisions()
                self._applied_version = version
                await asyncio.sleep(0)  # The calls that it has cancelled then stop waiting.
            await self.execution.park(version)
        finally:
            self.parking = None

    def fail(self, failure: RunFailure) -> None:
        self._why_cancelled = failure
        self.cancel()

    async def run(self, services: Services) -> None:
        try:
            failure = await self._work(services)
            if self.parking:
                await asyncio.wait([self.parking])
            if self.is_parked:
                return
            self.execution.end_open_steps()
            if self._stop_records:
                await asyncio.wait(self._stop_records)
            await self._keep_settling(failure)
        finally:
            self.settled.set()
            self.execution.pulse.beat()

    async def _work(self, services: Services) -> RunFailure | None:
        try:
            with self.execution.scope:
                await answer(self.execution, services)
                return None
        except RunFailure as failure:
            return failure
        except Exception as error:
            if db.is_outage(error):
                return STORAGE_FAILED
            logger.exception("run crashed", extra=about("run_crashed", run=self.execution.run.pk))
            return INTERNAL_ERROR
        return self._why_cancelled

    async def _keep_settling(self, failure: RunFailure | None) -> None:
        for attempt in count():
            try:
                return await self._settle(failure)
            except db.OUTAGE as error:
                if attempt:
                    is_cause = failure is STORAGE_FAILED
                    self.why_unsaved = STORAGE_FAILED if is_cause else db.refusal_for(error)
                    self.execution.pulse.beat()
                await asyncio.sleep(SETTLE_RETRY_SECONDS)

    async def _settle(self, failure: RunFailure | None) -> None:
        run_id, worker = self.execution.run.pk, self.execution.run.worker
        try:
            unsaved = self.execution.unsaved
            queued = await db.write(
                settle,
                run_id,
                worker,
                unsaved,
                failure,
                self.phase,
                lambda: self.may_release,
                self.is_closing,
            )
            self.is_handed_over = bool(queued and queued.is_resumption)
            self.released = queued if queued and queued.worker != NOBODY else None
        except db.OUTAGE:
            raise
        except Exception:  # Its steps will never save, and must not keep the run live for ever.
            logger.exception(
                "run's steps could not be saved", extra=about("steps_unsaved", run=run_id)
            )
            await db.write(settle, run_id, worker, [], INTERNAL_ERROR)
