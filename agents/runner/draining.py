"""How a worker that is shutting down parts with the runs that have outlasted its patience."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from uuid import UUID

import anyio

from agents.runner.job import Job

AT_ONCE = 4
# A tool that is slow to end holds up the next few runs no longer than this.
BATCH_SECONDS = 0.5
TOTAL_SECONDS = 4


async def stop_in_turn(
    jobs: Mapping[UUID, Job], halt: Callable[[Collection[UUID]], object]
) -> None:
    """Stops resumable runs a few at a time, so that each writes on until its own hand-over."""
    with anyio.move_on_after(TOTAL_SECONDS):
        if parking := [job.parking for job in jobs.values() if job.parking]:
            await asyncio.wait(parking)
        resumable = [job for job in jobs.values() if job.execution.run.is_resumable]
        halt(jobs.keys() - {job.execution.run.pk for job in resumable})
        for start in range(0, len(resumable), AT_ONCE):
            batch = resumable[start : start + AT_ONCE]
            halt([job.execution.run.pk for job in batch])
            with anyio.move_on_after(BATCH_SECONDS):
                for job in batch:
                    await job.settled.wait()
    halt(list(jobs))
