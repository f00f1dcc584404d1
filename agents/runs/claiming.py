"""Which runs with no worker are due, and how a worker makes one its own."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from agents.errors import Refusal, RunFailure
from agents.models import Run, Step
from agents.models.run import NOBODY, RunQuerySet, lock_runs
from agents.runs import admission
from agents.runs.settling import settle
from agents.runs.token_rules import token_behind
from agents.runs.versions import publish_change

# Each worker marks its open pages' runs once a second.
STILL_WATCHED = timedelta(seconds=3)


class Due(NamedTuple):
    id: UUID
    user: int
    state: str
    stop_if_abandoned: bool
    created_at: datetime
    watched_at: datetime

    def awaits_page(self, opened_at: datetime) -> bool:
        """Says whether it would be stopped as abandoned, and so must not begin.

        A page that was last seen before this worker opened may have kept a Stop since.
        """
        since = max(self.created_at, opened_at, timezone.now() - STILL_WATCHED)
        is_watched = self.watched_at > since
        return self.state == Run.State.QUEUED and self.stop_if_abandoned and not is_watched


def due_runs() -> list[Due]:
    return [Due(*row) for row in _due().order_by("due_at").values_list(*Due._fields)]


def _due() -> RunQuerySet:
    """A worker of an earlier release stores a stop or a decision, and sets no time."""
    decided = Step.objects.filter(run=OuterRef("pk"), ended_at=None).exclude(decision="")
    is_told = Q(state=Run.State.STOPPING) | Q(wraps_up=True) | Exists(decided)
    return Run.objects.unowned().filter(Q(due_at__lte=timezone.now()) | is_told)


@transaction.atomic
def claim(run_ids: Collection[UUID], worker: UUID) -> list[Run]:
    """Returns those of the runs that are now this worker's, with what their jobs need."""
    lock_runs(run_ids)
    due = _due().at_work().filter(pk__in=run_ids)
    runs = due.select_related("agent", "conversation", "user").defer("conversation__preamble")
    claimed = [run for run in list(runs) if _may_go_on(run)]
    for run in claimed:
        run.worker, run.due_at, run.was_parked = worker, None, run.is_parked
        run.version, run.watched_at = publish_change(run.conversation_id), timezone.now()
        run.save(update_fields=["worker", "due_at", "version", "watched_at"])
    return claimed


def _may_go_on(run: Run) -> bool:
    """Fails a run that has yet to begin, if its sender could no longer start it."""
    try:
        if run.state == Run.State.QUEUED:
            admission.refuse_unless_free_to_spend(run.user, token=token_behind(run))
    except Refusal as refusal:
        settle(run.pk, NOBODY, [], RunFailure(refusal.code, refusal.message))
        return False
    return True
