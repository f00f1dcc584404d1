"""The cancel scope of each tool call, inside the run's, which Skip and Wrap up cancel."""

from collections.abc import Collection
from uuid import UUID

import anyio

from agents.models import Step


class CallScopes:
    def __init__(self) -> None:
        self.wraps_up = False
        self._skipped: set[UUID] = set()
        self._scopes: dict[UUID, anyio.CancelScope] = {}
        self._parents: dict[UUID, UUID | None] = {}

    def open(self, step: Step) -> anyio.CancelScope:
        scope = self._scopes[step.pk] = anyio.CancelScope()
        self._parents[step.pk] = step.parent_id
        self.heed(self.wraps_up, ())
        return scope

    def heed(self, wraps_up: bool, skipped: Collection[UUID]) -> None:
        self.wraps_up |= wraps_up
        self._skipped.update(skipped)
        if self.wraps_up:
            self._skipped.update(pk for pk, parent in self._parents.items() if not parent)
        for pk in self._skipped & self._scopes.keys():
            self._scopes.pop(pk).cancel()

    def is_skipped(self, step: Step) -> bool:
        """Itself, or a call that it works under."""
        return not self._skipped.isdisjoint([step.pk, *self.calls_above(step)])

    def calls_above(self, step: Step) -> list[UUID]:
        above, parent = [], step.parent_id
        while parent:
            above.append(parent)
            parent = self._parents.get(parent)
        return above
