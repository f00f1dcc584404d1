"""What a run's tree has spent, against its own limits and the allowances that it spends."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from agents.models import Agent, Provider, Step
from agents.runs.charges import embeddings_of_tool, token_of_tool
from agents.runs.limits import NEAR_SHARE, NOTHING, Limit, Spend, first_met, limits_of
from agents.runs.unpriced import price_warning
from agents.wording import joined, lines_of

# Other runs spend the allowance too, so it is read again after this many tokens, or after this
# share of what is left if that is more. That bounds the overshoot.
READ_AFTER_TOKENS = 40
READ_AFTER_SHARE = 1000


class Meter:
    def __init__(self, agent: Agent, token_id: UUID | None = None) -> None:
        self._token_id = token_id
        self.limits = limits_of(agent)
        # The part of what has ended that is in none of the run's own steps.
        self.spent_apart = NOTHING
        self._ended = NOTHING
        self._open: list[Step] = []
        self._allowance: list[Limit] = []
        self._spent_at_reading = NOTHING
        # Set when an allowance has been changed.
        self.must_read = False

    @property
    def is_limited(self) -> bool:
        return bool(self.limits or self._allowance or self.must_read)

    @property
    def spent(self) -> Spend:
        return self._ended + Spend.of(self._open)

    @property
    def met(self) -> Limit | None:
        spent = self.spent
        since_reading = spent - self._spent_at_reading
        return first_met(self.limits, spent) or first_met(self._allowance, since_reading)

    @property
    def is_stale(self) -> bool:
        if self.must_read:
            return True
        since = self.spent - self._spent_at_reading
        return since.tokens >= READ_AFTER_TOKENS and any(
            limit.left_after(NOTHING) - limit.left_after(since)
            >= limit.left_after(NOTHING) / READ_AFTER_SHARE
            for limit in self._allowance
        )

    def near(self, expected: Spend) -> Iterator[Limit]:
        """An allowance is near once this run has spent most of what it could of it."""
        spent = self.spent
        for limit in self.limits:
            if 0 < limit.left_after(spent) <= limit.margin + limit.part_of(expected):
                yield limit
        for limit in self._allowance:
            left = limit.left_after(spent - self._spent_at_reading)
            if 0 < left <= (left + limit.part_of(spent)) * NEAR_SHARE + limit.part_of(expected):
                yield limit

    def carry_on_from(self, in_steps: Spend, apart: Spend) -> None:
        self._ended, self.spent_apart = in_steps + apart, apart

    @contextmanager
    def counting(self, step: Step) -> Iterator[None]:
        self._open.append(step)
        try:
            yield
        finally:
            self._open.remove(step)
            self._ended += Spend.of([step])

    @contextmanager
    def counting_embeddings(self, tool_call: Step) -> Iterator[None]:
        calls: list[Step] = []
        counted, charged = embeddings_of_tool.set(calls), token_of_tool.set(self._token_id)
        try:
            yield
        finally:
            embeddings_of_tool.reset(counted)
            token_of_tool.reset(charged)
            self._ended += Spend.of(calls)
            self.spent_apart += Spend.of(calls)
            if calls and (note := self.note_on(calls[-1], writes=False)):
                tool_call.note = note

    def note_on(self, step: Step, *, writes: bool = True) -> str:
        """Tells people if a cost limit cannot act on this call."""
        limits = [*self.limits, *self._allowance]
        is_free = step.provider is not None and step.provider.kind == Provider.Kind.LOCAL
        if is_free or not any(limit.is_of_cost for limit in limits):
            return ""
        return price_warning(step.facts, step.name, writes=writes)

    def note_allowance(self, allowance: list[Limit]) -> None:
        """What came during the reading may be in it, and so is left for the next to count."""
        self._allowance, self._spent_at_reading = allowance, self.spent
        self.must_read = False
        for step in self._open:  # A run's first call is noted before any allowance is known.
            if (note := self.note_on(step)) not in step.note:
                step.note = joined("\n", [*lines_of(step.note), note])
