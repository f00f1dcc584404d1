"""A run's limits on time, which go by the wall clock so that they hold on any worker."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.utils import timezone

from agents.runs.limits import Limit

Alarm = Callable[[Limit], object]


class Timers:
    def __init__(self, when_near: Alarm, when_met: Alarm) -> None:
        self._when_near, self._when_met = when_near, when_met
        self._alarms: list[tuple[datetime, Alarm, Limit]] = []
        self._handle: asyncio.TimerHandle | None = None
        self._is_running = False

    @property
    def next_at(self) -> datetime | None:
        """When a limit is next near, or met."""
        return self._alarms[0][0] if self._alarms else None

    def set(self, began_at: datetime, limits: Iterable[Limit]) -> None:
        """Replaces all alarms. Those that are overdue ring at once."""
        self._alarms, now = [], timezone.now()
        for limit in limits:
            met_at = began_at + timedelta(seconds=float(limit.amount - limit.used))
            self._alarms.append((met_at, self._when_met, limit))
            if met_at > now:
                near_at = met_at - timedelta(seconds=float(limit.margin))
                self._alarms.append((near_at, self._when_near, limit))
        self._alarms.sort(key=lambda alarm: alarm[0])
        self._ring()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Alarms ring only inside this. `next_at` outlasts it, for a run that is being parked."""
        self._is_running = True
        try:
            self._ring()
            yield
        finally:
            self._is_running = False
            self._ring()

    def _ring(self) -> None:
        if self._handle:
            self._handle.cancel()
        while self._alarms and self._is_running:
            if (seconds := (self._alarms[0][0] - timezone.now()).total_seconds()) > 0:
                self._handle = asyncio.get_running_loop().call_later(seconds, self._ring)
                return
            _, alarm, limit = self._alarms.pop(0)
            alarm(limit)
