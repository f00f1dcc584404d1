"""Which of a run's calls wait for approval, and whether it has anything else to do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from uuid import UUID

from agents.models import Step
from agents.runs.parking import only_await_approval
from agents.runs.pieces import Draft


class Waits:
    def __init__(self, drafts: list[Draft]) -> None:
        # The job sets this, and parks the run.
        self.on_idle: Callable[[], None] = lambda: None
        self._drafts = drafts
        self._deadlines: dict[UUID, datetime] = {}
        self._is_titling = False

    @property
    def is_idle(self) -> bool:
        """Says whether every task of the run waits for an approval, or for one that does."""
        if not self._deadlines or (self._is_titling and any(d.text for d in self._drafts)):
            return False
        steps = [draft.step for draft in self._drafts if not draft.step.ended_at]
        all_wait = all(step.delegate_id or step.pk in self._deadlines for step in steps)
        return all_wait and only_await_approval(steps)

    @property
    def deadline(self) -> datetime:
        return min(self._deadlines.values())

    def check(self) -> None:
        if self.is_idle:
            self.on_idle()

    @contextmanager
    def for_approval(self, step: Step, deadline: datetime) -> Iterator[None]:
        self._deadlines[step.pk] = deadline
        try:
            yield
        finally:
            del self._deadlines[step.pk]

    @contextmanager
    def titling(self) -> Iterator[None]:
        """The title's task has work from the answer's first words, before and after its step."""
        self._is_titling = True
        try:
            yield
        finally:
            self._is_titling = False
        self.check()
