"""The cancel scope of each tool call, inside the run's, which Skip and Wrap up cancel."""

from collections.abc import Collection
from uuid import UUID

import anyio

from agents.models import Step

SKIPPED = "The user skipped this call. Carry on without it, and do not try it again unless asked."
WRAPPED_UP = "The user ended this call, and wants a last answer now from what you already know."
REDIRECTED = "The user ended this call to redirect you."
FINDINGS_LENGTH = 18_000


class CallScopes:
    def __init__(self, wraps_up: bool) -> None:
        self.wraps_up = wraps_up
        # The `delegate` calls whose agents a redirect is cutting off, and which steps had ended.
        self.being_cut: dict[UUID, set[UUID]] = {}
        self._skipped: set[UUID] = set()
        self._scopes: dict[UUID, anyio.CancelScope] = {}
        self._parents: dict[UUID, UUID | None] = {}

    def open(self, step: Step) -> anyio.CancelScope:
        scope = self._scopes[step.pk] = anyio.CancelScope()
        self._parents[step.pk] = step.parent_id
        self.skip(self.wraps_up, ())
        return scope

    def skip(self, wraps_up: bool, skipped: Collection[UUID]) -> None:
        self.wraps_up |= wraps_up
        self._skipped.update(skipped)
        if self.wraps_up:
            self._skipped.update(pk for pk, parent in self._parents.items() if not parent)
        for pk in self._skipped & self._scopes.keys():
            self._scopes.pop(pk).cancel()

    def is_skipped(self, step: Step) -> bool:
        """Says whether the step was skipped, or a call that it works under skipped or cut."""
        parent = step.parent_id
        while parent and parent not in self._skipped and parent not in self.being_cut:
            parent = self._parents.get(parent)
        return parent is not None or step.pk in self._skipped


def result_of_skip(call: Step, below: list[Step], *, wraps_up: bool, why: str = SKIPPED) -> str:
    """Words a skipped call's result. `below` is what a nested agent did under that call."""
    words = [WRAPPED_UP if wraps_up else why, "" if call.delegate_id else call.result]
    acted = (step for step in below if step.may_have_had_effects)
    if names := ", ".join(dict.fromkeys(step.name for step in acted)):
        words.append(f"Its agent had called {names}, which may have had effects.")
    said = (step for step in below if step.result and not step.is_for_summary)
    known = [step.result for step in said if step.state == Step.State.DONE or not step.is_tool]
    if wraps_up and known:
        words += [
            "Its agent had so far:",
            *(text[: FINDINGS_LENGTH // len(known)] for text in known),
        ]
    return "\n\n".join(filter(None, words))
