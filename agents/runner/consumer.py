"""The runner, which starts, stops and drains this process's jobs."""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Collection, Coroutine
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar
from uuid import UUID, uuid4

import anyio
from channels.consumer import AsyncConsumer, get_handler_name
from django.conf import settings
from django.utils import timezone

from agents import broadcast, db, metrics
from agents.errors import Refusal
from agents.local.status import Stage
from agents.loop.context import Services
from agents.loop.execution import Execution
from agents.loop.pulse import Pulse
from agents.loop.targets import Targets
from agents.models import Run, Stop
from agents.runner.draining import Parting
from agents.runner.job import Job
from agents.runner.mirror import Mirrors
from agents.runner.presence import Presence
from agents.runner.relay import Relays
from agents.runs.admission import Start, TitleInTheWay
from agents.runs.holding import withdraw
from agents.runs.stopping import StopRequest, request_stop
from agents.tools.leash import GRACE_SECONDS
from agents.tools.mcp_servers import McpServers
from agents.wording import Wording
from stopproject.logs import about

logger = logging.getLogger(__name__)

T = TypeVar("T")

# Just long enough for the reply to say which steps are unconfirmed.
SETTLE_WAIT_SECONDS = GRACE_SECONDS + 0.25
SETTLE_POLL_SECONDS = 0.02
SAVE_WAIT_SECONDS = 4


class Runner(AsyncConsumer):
    """Owns every run's task in this process, so that no run depends on a request or a page.

    Views call it directly. Code on other threads reaches it through its channel.
    """

    def __init__(self) -> None:
        self.worker = uuid4()
        self.jobs: dict[UUID, Job] = {}
        self.services = Services(Targets(), McpServers())
        self.uploads = Pulse()
        # Beats when a run with no worker may be due.
        self.due = Pulse()
        self.opened_at = timezone.now()
        self.presence = Presence()
        self.is_closing = False
        # Set by `serve`. Plain Daphne cuts its clients off as it begins to shut down.
        self.keeps_clients_in_drain = False
        # Set by `serve` too, which can shut its port while it keeps its open connections.
        self.step_aside: Callable[[], object] = lambda: None
        # Set when a shutdown is to wait no longer for runs to finish.
        self.hurry = asyncio.Event()
        self.link = broadcast.link_for(self.worker, self.dispatch) if settings.REDIS_URL else None
        self.mirrors = Mirrors(self.worker)
        # Rises when somebody may have lost the right to a stream that they have open.
        self.access_changes = 0
        self._relays = Relays()
        # The senders of the runs that are being stored, and have no job yet.
        self.accepting: list[int] = []
        # The runs of streamed sends that are to stop when their requests end.
        self._tied: dict[asyncio.Task[Any], Run] = {}
        self._tasks: set[asyncio.Task[Any]] = set()

    async def submit(self, send: Start, *, tether: asyncio.Task[Any] | None = None) -> Run:
        """Stores the question and starts its run, which is stopped if it outlives `tether`."""
        if refusal := self.why_no_room(send.user.pk):
            if run := await db.read(send.earlier_run):
                self._tie(run, tether)
                return run
            raise refusal
        self.accepting.append(send.user.pk)

        async def accept() -> Run:
            try:
                run = await self.write_past_title(lambda: send.accept(self.worker))
            finally:
                self.accepting.remove(send.user.pk)
            if run.state == Run.State.QUEUED and run.worker == self.worker:
                self.start(run)
            self._tie(run, tether)
            return run

        # In the runner's own task, since the client may leave between the commit and the start.
        return await asyncio.shield(self.spawn(accept()))

    async def write_past_title(self, change: Callable[[], T]) -> T:
        """Makes a change that needs its conversation at rest. A title gives way to it."""
        try:
            return await db.write(change)
        except TitleInTheWay as title:
            await self.stop([title.run_id], StopRequest(reason=Stop.Reason.USER))
        return await db.write(change)

    def start(self, run: Run) -> None:
        if run.pk not in self.jobs:
            # The job has a copy, since the request that sent the run goes on using its own.
            execution = Execution(copy(run), partial(self.halt, [run.pk]), self.spawn)
            job = self.jobs[run.pk] = Job(execution)
            job.is_closing = self.is_closing
            job.execution.waits.on_idle = partial(job.park_soon, self.spawn)
            self.spawn(self._run_and_release(job))
            if run.was_parked or run.is_resumption:
                broadcast.tell_runner(None, broadcast.word_of_move(run.pk))
            if self.hurry.is_set():
                job.execution.request_stop(Stop.Reason.SHUTDOWN)

    def halt(self, run_ids: Collection[UUID], request: StopRequest) -> asyncio.Task[list[UUID]]:
        """Hangs up first and records second. The task tells which runs this request stopped."""
        if request.reason == Stop.Reason.SHUTDOWN:  # A run that has just parked is not ours.
            request = replace(request, worker=self.worker)
        jobs = self._jobs_of(run_ids)
        for job in jobs:
            job.execution.lines.hang_up()
        record = self.spawn(db.write(request_stop, run_ids, request))
        for job in jobs:
            job.cancel(record)
        return record

    async def stop(self, run_ids: Collection[UUID], request: StopRequest) -> list[UUID]:
        """Halts the runs, and returns once they have settled or the wait for that is over."""
        if not (run_ids or request.action or request.loops_among):
            return []
        ours = set(run_ids) & self.jobs.keys()
        stopped = await asyncio.shield(self.halt(run_ids, request))
        others = {*run_ids, *stopped} - ours
        with anyio.move_on_after(SETTLE_WAIT_SECONDS):
            for job in self._jobs_of(run_ids):
                await job.settled.wait()
            # Another process may own some of them, and only the database can tell.
            while await _is_any_live(others):  # noqa: ASYNC110
                await asyncio.sleep(SETTLE_POLL_SECONDS)
        return stopped

    def share_model_change(self) -> None:
        """Has the other workers follow this one's local model."""
        phase = self.services.targets.local_model.status.phase.value
        change = {"type": "model.changed", "from": str(self.worker), "phase": phase}
        broadcast.tell_runner(None, change)

    def wake_viewers(self) -> None:
        for job in self.jobs.values():
            job.execution.pulse.beat()
        self.mirrors.wake_viewers()

    async def listen(self) -> None:
        """Runs as a consumer with no client, whose only messages come from its channel."""
        opening: asyncio.Queue[Any] = asyncio.Queue()
        opening.put_nowait({"type": "runner.opened"})
        scope: Any = {"type": "channel"}
        await self(scope, opening.get, opening.put)

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Handles a message with no hop to a thread, and ignores a newer release's."""
        if handler := getattr(self, get_handler_name(message), None):
            await handler(message)

    async def runner_opened(self, message: dict[str, str]) -> None:
        for group in (broadcast.worker_group(self.worker), broadcast.RUNNERS):
            await self.channel_layer.group_add(group, self.channel_name)

    async def run_halted(self, message: dict[str, str]) -> None:
        for job in self._jobs_of([UUID(message["run_id"])]):
            job.cancel()

    async def step_decided(self, message: dict[str, str]) -> None:
        for job in self._jobs_of([UUID(message["run_id"])]):
            self.spawn(job.apply_decisions())

    async def run_due(self, message: dict[str, str]) -> None:
        self.due.beat()

    async def run_moved(self, message: dict[str, str]) -> None:
        self.mirrors.look_again(UUID(message["run_id"]))

    async def run_watched(self, message: dict[str, Any]) -> None:
        for job in self._jobs_of([UUID(message["run_id"])]):
            self._relays.serve(job, UUID(message["watcher"]), message["lengths"])

    async def run_grew(self, message: dict[str, Any]) -> None:
        self.mirrors.hear(UUID(message["run_id"]), message["pieces"], message["revision"])

    async def access_changed(self, message: dict[str, str]) -> None:
        self.access_changes += 1
        self.wake_viewers()

    async def allowance_changed(self, message: dict[str, str]) -> None:
        for job in self.jobs.values():
            if job.execution.drafts:
                job.execution.meter.must_read = True

    async def model_changed(self, message: dict[str, str]) -> None:
        targets = self.services.targets
        if message["from"] != str(self.worker):
            is_paused = message["phase"] == Stage.PAUSED
            self.spawn(
                targets.local_model.stop(Stage.PAUSED) if is_paused else targets.prepare_default()
            )

    async def drain(self, patience: float = 0) -> None:
        """Accepts no more runs, gives those that are live time to finish, and stops the rest."""
        self.is_closing = True
        for job in self.jobs.values():
            job.is_closing = True
        with anyio.move_on_after(patience):
            while (self.jobs or self.accepting) and not self.hurry.is_set():  # noqa: ASYNC110
                await asyncio.sleep(SETTLE_POLL_SECONDS)
        await Parting(
            self.worker, self.jobs, self._halt_for_shutdown, self.step_aside, self.hurry
        ).stop_in_turn()
        self.hurry.set()
        # These have parked, and are about to lose the clients that they may not outlive.
        if tied := {r.pk for r in self._tied.values() if not r.is_resumable} - self.jobs.keys():
            self.spawn(db.write(request_stop, tied, StopRequest(reason=Stop.Reason.SHUTDOWN)))
        with anyio.move_on_after(SAVE_WAIT_SECONDS):
            while self._tasks:
                await asyncio.wait(self._tasks)

    def _halt_for_shutdown(self, run_ids: Collection[UUID]) -> None:
        self.halt(run_ids, StopRequest(reason=Stop.Reason.SHUTDOWN))

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        # An empty context: a request's own would tie the task to that request's thread.
        task = asyncio.create_task(work, context=contextvars.Context())
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, (Refusal, *db.EXPLAINED)):
            logger.error("runner task failed", exc_info=error, extra=about("runner_task_failed"))

    async def _run_and_release(self, job: Job) -> None:
        try:
            with metrics.LIVE_RUNS.track_inprogress():
                await job.run(self.services)
        finally:
            del self.jobs[job.execution.run.pk]
        if job.released:
            self.start(job.released)
        if job.is_parked:  # It may have become due before its job had gone.
            self.due.beat()

    def why_no_room(self, sender_id: int) -> Refusal | None:
        if self.is_closing:
            return Refusal(503, "shutting_down", "The server is shutting down. Try again shortly.")
        senders = [*(job.execution.run.user_id for job in self.jobs.values()), *self.accepting]
        if (room := settings.MAX_LIVE_RUNS - len(senders)) <= 0:
            limit = f"{settings.MAX_LIVE_RUNS:,}"
            message = Wording(
                "The server is at its limit of {limit} answers at once. Try again shortly.",
                limit=limit,
            )
            return Refusal(503, "overloaded", message)
        # Nobody may hold more than is left, so there is always room for somebody else.
        if senders.count(sender_id) >= room:
            message = Wording("You have too many answers under way. Stop some, or let them finish.")
            return Refusal(429, "too_many_runs", message)
        return None

    def _tie(self, run: Run, tether: asyncio.Task[Any] | None) -> None:
        if tether:
            self._tied[tether] = run
            tether.add_done_callback(partial(self._client_left, self.jobs.get(run.pk)))

    def _client_left(self, first_job: Job | None, tether: asyncio.Task[Any]) -> None:
        run = self._tied.pop(tether)
        # A client's own hang-up must not pass for the shutdown's, or its run would be resumed.
        chose_to = run.is_resumable and self.keeps_clients_in_drain and not self.hurry.is_set()
        is_cut_off = self.is_closing and not chose_to
        reason = Stop.Reason.SHUTDOWN if is_cut_off else Stop.Reason.DISCONNECTED
        if (job := self.jobs.get(run.pk, first_job)) and not job.is_parked:
            if not job.settled.is_set():
                job.execution.request_stop(reason)
        elif not (is_cut_off and run.is_resumable):
            self.spawn(self._abandon(run))

    async def _abandon(self, run: Run) -> None:
        """Withdraws or stops a run whose client has left, where the run has no job here."""
        if run.state == Run.State.HELD:
            with suppress(Refusal):
                await db.write(lambda: withdraw(run.user, run.pk))
        await self.halt([run.pk], StopRequest(reason=Stop.Reason.DISCONNECTED))

    def _jobs_of(self, run_ids: Collection[UUID]) -> list[Job]:
        return [self.jobs[run_id] for run_id in run_ids if run_id in self.jobs]


async def _is_any_live(run_ids: set[UUID]) -> bool:
    return bool(run_ids) and await db.look_up(Run.objects.live().filter(pk__in=run_ids).exists)
