"""The record of a stop. Whichever worker owns the run acts on it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from agents import broadcast
from agents.models import Partial, Run, Stop


@dataclass(frozen=True)
class StopRequest:
    by: User | None = None
    # Without a reason it is `user` when people stop their own run, and otherwise `admin`.
    reason: Stop.Reason | None = None
    # The request's choice comes first, then the agent's `on_stop`, then the control's default.
    partial: str | None = None
    default_partial: Partial = Partial.KEEP
    requested_at: datetime = field(default_factory=timezone.now)

    def record_for(self, run: Run) -> Stop:
        is_own = self.by is not None and self.by.pk == run.user_id
        return Stop(
            run=run,
            by=self.by,
            reason=self.reason or (Stop.Reason.USER if is_own else Stop.Reason.ADMIN),
            partial=self.partial or run.agent.on_stop or self.default_partial,
            requested_at=self.requested_at,
        )


@transaction.atomic
def request_stop(run_ids: Collection[UUID], request: StopRequest) -> list[UUID]:
    """Returns the runs that this request stopped: not those that had ended or were stopping."""
    Run.objects.filter(pk__in=run_ids).lock()
    stoppable = Run.objects.filter(state__in=[Run.State.QUEUED, Run.State.RUNNING])
    stopped = []
    for run in stoppable.filter(pk__in=run_ids).select_related("agent"):
        if stoppable.filter(pk=run.pk).update(state=Run.State.STOPPING):
            request.record_for(run).save(force_insert=True)
            broadcast.run_halted(run.worker, run.pk)
            stopped.append(run.pk)
    return stopped
