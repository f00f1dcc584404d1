"""What counts against a run's limits, so that they hold across a parking or a resumption."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

from django.db.models import F, Sum
from pydantic import TypeAdapter

from agents.models import Run
from agents.runs.limits import NOTHING, Limit, Spend


@dataclass(frozen=True)
class Tally:
    """Holds what the run's own steps do not tell. A plain run has none stored."""

    began_at: datetime
    # The steps before this position came with a person's Continue, and count against nothing.
    first_position: int = 0
    # By embeddings, and by the runs that this one took over from.
    spent_apart: Spend = NOTHING
    # The limits of the agents that a member's agent has delegated to.
    taken_on: tuple[Limit, ...] = ()

    @classmethod
    def of(cls, run: Run) -> Self:
        """Reads the stored tally. A continuation stores one before its first step."""
        if run.tally:
            return _JSON.validate_python(run.tally)  # type: ignore[return-value]
        return cls(run.created_at, run.steps.count() if run.continues_id else 0)

    def to_json(self) -> Any:
        return _JSON.dump_python(self, mode="json")


_JSON = TypeAdapter(Tally)


def save(run: Run, tally: Tally) -> None:
    Run.objects.live().filter(pk=run.pk, worker=run.worker).update(tally=tally.to_json())


def carry_over(earlier: Run, run: Run) -> None:
    """Gives a resumption what the earlier run has used, and what its sender was asked."""
    earlier.refresh_from_db(fields=["tally", "check_ins"])
    tally = Tally.of(earlier)
    spent = earlier.steps.aggregate(
        tokens=Sum(F("prompt_tokens") + F("completion_tokens"), default=0),
        cost=Sum("cost", default=0),
    )
    run.tally = replace(tally, spent_apart=tally.spent_apart + Spend(**spent)).to_json()
    run.check_ins = earlier.check_ins
    run.save(update_fields=["tally", "check_ins"])
