"""What a page shows of the files that a turn changed, over the runs that continued one another."""

from dataclasses import dataclass
from uuid import UUID

from agents.models import FileChange, Partial, Run, Step
from agents.runs.recap import has_lasting_effects
from agents.web.file_kinds import is_picture

MAX_LISTED = 6
MAX_PICTURES = 8


@dataclass(frozen=True)
class TurnFiles:
    # These are the turn's runs in their order, without any that was retried.
    runs: list[Run]

    @property
    def blocks(self) -> list[tuple[Run, list[FileChange], int]]:
        """Gives each ended run that changed files, its listed changes, and how many it has."""
        if self.runs[-1].is_live and self.runs[-1].is_resumption:
            return []  # As with any answer, they are listed when it ends.
        return [
            (run, sorted(changes, key=lambda each: "/" in each.path)[:MAX_LISTED], len(changes))
            for run in self.runs
            if not run.is_live and (changes := run.file_changes)
        ]

    @property
    def is_in_force(self) -> bool:
        return any(run.file_changes and not run.is_undone for run in self.runs)

    @property
    def pictures(self) -> list[FileChange]:
        """Gives each picture as the turn left it. An undone one stays in its place, marked."""
        last = self.runs[-1]
        if last.state == Run.State.STOPPED and last.stop.partial == Partial.DISCARD:
            return []
        ended = [run for run in self.runs if not run.is_live]
        undone_first = sorted(ended, key=lambda run: not run.is_undone)
        latest = {change.path: change for run in undone_first for change in run.file_changes}
        return list(filter(is_picture, latest.values()))[:MAX_PICTURES]

    @property
    def lasting(self) -> list[Step]:
        """Gives the calls whose effects no Undo takes back."""
        steps = (step for run in self.runs for step in run.all_steps if not step.is_inherited)
        return list(filter(has_lasting_effects, steps))


def files_of_turns(runs: list[Run]) -> dict[UUID, TurnFiles]:
    """Only a turn that used tools and was continued costs queries, and their number is fixed."""
    with_tools = [run for run in runs if run.has_used_tools]
    continued = [run for run in with_tools if run.continues_id]
    earlier = Run.objects.filter(question__in=[run.question_id for run in continued])
    earlier = earlier.exclude(pk__in=[run.pk for run in continued])
    by_id = {run.pk: run for run in earlier.prefetch_related("steps", "changes")}
    found = {}
    for run in with_tools:
        chain = [run]
        while chain[0].continues_id in by_id:
            chain.insert(0, by_id[chain[0].continues_id])
        found[run.pk] = TurnFiles(chain)
    return found
