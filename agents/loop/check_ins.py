"""The worker's side of a run's check-ins: what it has asked, and what the answers grant."""

from collections.abc import Callable, Coroutine, Iterable
from dataclasses import replace
from typing import Any

from agents import db
from agents.models import Run
from agents.runs import check_ins
from agents.runs.check_ins import CheckIn, CheckInOutcome
from agents.runs.limits import Limit

# A run that has asked this often asks no more, and its limits act as they stand.
MAX_CHECK_INS = 100

Spawn = Callable[[Coroutine[Any, Any, Any]], object]


class CheckIns:
    def __init__(
        self, run: Run, spawn: Spawn, on_asked: Callable[[], None], on_answers: Callable[[], None]
    ) -> None:
        self._run, self._spawn = run, spawn
        self._on_asked, self._on_answers = on_asked, on_answers
        self._all = {each.id: each for each in check_ins.all_in(run)}
        self.stored_count = len(self._all)

    @property
    def open(self) -> list[CheckIn]:
        return [each for each in self._all.values() if not each.outcome]

    def ask(self, check_in: CheckIn) -> None:
        """It is stored beside the run's work, which it never holds up. /v1 has nobody to ask."""
        if not self._run.is_from_client and len(self._all) < MAX_CHECK_INS:
            self._all[check_in.id] = check_in
            self._spawn(self._store(check_in))

    def ask_about(self, limit: Limit, **whose: Any) -> None:
        """Asks once about a limit, and again when it has been raised and is near once more."""
        asked = (each.limit for each in self._standing() if each.limit)
        if not any(
            other.key == limit.key and (not limit.agent_id or other.amount == limit.amount)
            for other in asked
        ):
            self.ask(CheckIn(limit, **whose))

    def open_about(self, limit: Limit) -> list[CheckIn]:
        return [each for each in self.open if each.limit and each.limit.key == limit.key]

    async def is_raised_in_time(self, met: Limit) -> bool:
        """Closes the check-in before a limit acts, so a Go on either counts or is refused."""
        if met.agent_id:
            await self.let_lapse(self.open_about(met))
        return self.raised(met).amount > met.amount

    def has_asked_about(self, agent_id: str, fingerprint: str) -> bool:
        return any((c.agent_id, c.fingerprint) == (agent_id, fingerprint) for c in self._standing())

    def raised(self, limit: Limit) -> Limit:
        """Returns the limit with all that the sender has granted."""
        for each in self._standing():
            is_same = each.limit and each.limit.key == limit.key
            if is_same and each.outcome and each.raised_to and each.raised_to > limit.amount:
                limit = replace(limit, amount=each.raised_to, granted=each.raised_to - limit.as_set)
        return limit

    async def read_answers(self) -> None:
        if self.open:
            self._hear(await db.look_up(check_ins.stored_for, self._run.pk))

    async def let_lapse(self, lapsing: list[CheckIn]) -> None:
        """An answer that was stored first still counts."""
        if lapsing:
            stored = await db.write(check_ins.let_lapse, self._run, {c.id for c in lapsing})
            # A run that is ending or wrapping up takes no more answers, and stores no lapse.
            lapsed = [replace(each, outcome=CheckInOutcome.LAPSED) for each in lapsing]
            self._hear([*lapsed, *stored])

    def end_under(self, position: int) -> None:
        """Closes those about the nested agent that has finished under this call."""
        if lapsing := [each for each in self.open if each.under == position]:
            self._spawn(self.let_lapse(lapsing))

    async def _store(self, check_in: CheckIn) -> None:
        await db.write(check_ins.ask, self._run, check_in)
        self.stored_count += 1
        self._on_asked()

    def _standing(self) -> Iterable[CheckIn]:
        return (each for each in self._all.values() if each.outcome != CheckInOutcome.LAPSED)

    def _hear(self, stored: list[CheckIn]) -> None:
        self._all |= {each.id: each for each in stored if each.outcome}
        self._on_answers()
