"""How a worker that is shutting down parts with the runs that have outlasted its patience.

A hand-over costs both workers several queries and each viewer a new page of the turn. All at once
they would wait for one another, so they go a few at a time, and each run writes on until its turn.
"""

import asyncio
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

import anyio

from agents import db
from agents.llm import pacing
from agents.models import Run
from agents.runner import workers
from agents.runner.job import Job

AT_ONCE = 2
# A tool that is slow to end, or a sender who has left, holds up the next few no longer than this.
BATCH_SECONDS = 3
TOTAL_SECONDS = 75
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Parting:
    worker: UUID
    jobs: Mapping[UUID, Job]
    halt: Callable[[Collection[UUID]], object]
    # Sends new requests to the other workers, so that a viewer moves with its run.
    step_aside: Callable[[], object]
    hurry: asyncio.Event

    async def stop_in_turn(self) -> None:
        with anyio.move_on_after(TOTAL_SECONDS), suppress(*db.OUTAGE):
            if parking := [job.parking for job in self.jobs.values() if job.parking]:
                await asyncio.wait(parking, timeout=BATCH_SECONDS)
            resumable = [pk for pk, job in self.jobs.items() if job.execution.run.is_resumable]
            self.halt(self.jobs.keys() - {*resumable})
            while resumable and not self.hurry.is_set():
                batch, resumable = resumable[:AT_ONCE], resumable[AT_ONCE:]
                with anyio.move_on_after(BATCH_SECONDS):
                    await self._hand_over(batch, is_last=not resumable)
        self.halt(list(self.jobs))

    async def _hand_over(self, run_ids: list[UUID], *, is_last: bool) -> None:
        """Returns when the runs have settled, and any worker that stays has set them going."""
        jobs = [self.jobs[pk] for pk in run_ids if pk in self.jobs]
        self.halt(run_ids)
        pacing.give_way()
        if can_go_on := await db.look_up(workers.does_another_stay, self.worker):
            self.step_aside()
        for job in jobs:
            await job.settled.wait()
        not_begun = Run.objects.filter(state=Run.State.QUEUED, continues_id__in=run_ids)
        while can_go_on and not is_last and await db.look_up(not_begun.exists):  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)
