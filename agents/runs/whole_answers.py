"""People see one answer, although after a restart it is the work of several runs."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.db.models import Prefetch

from agents.models import Message, Run, Step
from agents.runs.progress import Draft
from agents.runs.resuming import chain_to, latest_of

BULKY_STEP_FIELDS = ("result", "output", "arguments", "replay", "sources")


@dataclass(frozen=True)
class WholeAnswer:
    # In their order. Each took over by itself from the one before it.
    runs: list[Run]

    @property
    def earlier(self) -> list[Run]:
        return self.runs[:-1]

    @property
    def begun_at(self) -> datetime:
        return self.runs[0].created_at

    @cached_property
    def spent(self) -> Run:
        """Holds the tokens and cost of them all, as if one run had made every step."""
        if not self.earlier:
            return self.runs[0]
        together = Run()
        together.steps_in_hand = [step for run in self.runs for step in run.all_steps]
        return together


def whole_answers(runs: Collection[Run]) -> dict[UUID, WholeAnswer]:
    """Only resumptions cost queries, and the number of those is fixed."""
    resumptions = [run for run in runs if run.is_resumption]
    earlier = Run.objects.filter(question__in=[run.question_id for run in resumptions])
    earlier = earlier.exclude(pk__in=[run.pk for run in resumptions])
    steps = Prefetch("steps", Step.objects.defer(*BULKY_STEP_FIELDS))
    by_id = {run.pk: run for run in earlier.prefetch_related(steps)} if resumptions else {}
    return {run.pk: WholeAnswer(chain_to(run, by_id)) for run in runs}


def add_handed_over_text(run: Run, drafts: list[Draft]) -> None:
    """Gives a run's drafts the text whose messages have passed to the run that took over."""
    moved = Message.objects.filter(run=latest_of(run), step__is_inherited=True)
    written = {at: rest for at, *rest in moved.values_list("step__position", "text", "reasoning")}
    for draft in drafts:
        draft.text, draft.reasoning = written.get(draft.step.position, ("", ""))
