"""All of one run's limits: what counts against them, when to check in, and what was granted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from decimal import Decimal

from django.utils import timezone

from agents import db
from agents.errors import RunFailure
from agents.loop.check_ins import CheckIns, Spawn
from agents.loop.meter import Meter
from agents.loop.timers import Timers
from agents.models import Agent, Run, Step, Stop
from agents.runs import tally
from agents.runs.limits import NOTHING, Limit, Spend, limits_of, time_limits_of
from agents.runs.tally import Tally


class Budget:
    def __init__(
        self,
        run: Run,
        stop: Callable[[Stop.Reason, Limit], object],
        spawn: Spawn,
        on_asked: Callable[[], None],
    ) -> None:
        self.meter = Meter(run.agent, run.token_id)
        self.check_ins = CheckIns(run, spawn, on_asked, self._apply)
        self._run, self._stop, self._spawn = run, stop, spawn
        self._timers = Timers(self.check_ins.ask_about, self._time_is_up)
        self._own: list[Limit] = []
        self._tally = self._saved = Tally(timezone.now())

    @property
    def first_position(self) -> int:
        return self._tally.first_position

    @property
    def deadline(self) -> datetime | None:
        """When a parked run needs a worker again, to check in or to stop."""
        return self._timers.next_at

    async def carry_on_from(self, steps: list[Step]) -> None:
        """Counts what was used before this job began."""
        self._tally = await db.read(Tally.of, self._run)
        self._saved = self._tally if self._run.tally else self._saved
        self.meter.carry_on_from(Spend.of(steps), self._tally.spent_apart)

    @contextmanager
    def in_force(self, agent: Agent) -> Iterator[None]:
        """Takes the run's own agent, within what staff allow if it is a member's."""
        self._own = [*limits_of(agent), *time_limits_of(agent)]
        self._apply()
        with self._timers.running():
            yield

    def take_on_limits_of(self, agent: Agent) -> None:
        """They hold from now until the run ends, so calling the agent again gains nothing."""
        taken_on, spent = self._tally.taken_on, self.meter.spent
        if agent.pk in {self._run.agent_id, *(limit.agent_id for limit in taken_on)}:
            return
        seconds = Decimal((timezone.now() - self._tally.began_at).total_seconds())
        new = [replace(limit, used=-limit.part_of(spent)) for limit in limits_of(agent)]
        new += [replace(limit, used=-round(seconds, 3)) for limit in time_limits_of(agent)]
        self._tally = replace(self._tally, taken_on=(*taken_on, *new))
        self._apply()

    async def limit_met(self) -> Limit | None:
        """Returns a limit on tokens or cost that is met, and that it is too late to raise."""
        while limit := self.meter.met:
            if not await self.check_ins.is_raised_in_time(limit):
                return limit
        return None

    def check_in_if_near(self, expected: Spend = NOTHING) -> None:
        """`expected` is what the run is about to spend."""
        for limit in self.meter.near(expected):
            self.check_ins.ask_about(limit)

    def make_room_for(self, steps: int, most: int) -> None:
        """Fails the run if it may not have this many steps. Nobody can raise that limit."""
        limit = Limit("maxSteps", most)
        left = most - (steps - self.first_position)
        if left < 0:
            raise RunFailure(
                "step_limit", "The run reached its limit of {limit:,} steps.", limit=most
            )
        if left <= limit.margin:
            self.check_ins.ask_about(limit)

    async def save(self) -> None:
        """Stores the tally if it has changed, which a plain run's never does."""
        now = replace(self._tally, spent_apart=self.meter.spent_apart)
        if now != self._saved:
            await db.write(tally.save, self._run, now)
            self._saved = now

    def _time_is_up(self, limit: Limit) -> None:
        if self.check_ins.open_about(limit):
            self._spawn(self._stop_unless_raised(limit))
        else:
            self._stop(Stop.Reason.TIMEOUT, limit)

    async def _stop_unless_raised(self, limit: Limit) -> None:
        with suppress(*db.OUTAGE):
            if await self.check_ins.is_raised_in_time(limit):
                return
        self._stop(Stop.Reason.TIMEOUT, limit)

    def _apply(self) -> None:
        limits = [self.check_ins.raised(limit) for limit in (*self._own, *self._tally.taken_on)]
        self.meter.limits = [limit for limit in limits if not limit.is_of_time]
        self._timers.set(self._tally.began_at, (limit for limit in limits if limit.is_of_time))
