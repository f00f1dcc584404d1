"""The record of a stop. Whichever worker owns the run acts on it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agents import broadcast
from agents.models import AuditEntry, Partial, Run, Stop
from agents.models.run import NOBODY, RunQuerySet, lock_runs
from agents.runs import blocks, loops
from agents.runs.limits import Limit
from agents.runs.resuming import latest_among
from agents.runs.settling import close_out

JUST_NOW = timedelta(seconds=2)
# Of the stopped runs that have no worker, a request settles this many, and any worker the rest.
SETTLED_AT_ONCE = 10


@dataclass(frozen=True)
class StopRequest:
    by: User | None = None
    # Without one it is `user` for those who take part in the run, and `admin` for other staff.
    reason: Stop.Reason | None = None
    # The request's choice comes first, then the agent's `on_stop`, then the control's default.
    partial: str | None = None
    default_partial: Partial = Partial.KEEP
    requested_at: datetime = field(default_factory=timezone.now)
    limit: Limit | None = None
    # For the audit log. Without one, staff are logged only if they stop somebody else's run.
    action: AuditEntry.Action | None = None
    target: str = ""
    # With one, only the runs that this worker still owns are stopped.
    worker: UUID | None = None
    # The runs among which it also looks for clients' loops that are between two calls. It looks
    # as it is recorded, so no hang-up waits for that.
    loops_among: Callable[[], RunQuerySet] | None = None
    # A person's stop blocks a client's loop, unless something else is to keep that from going on.
    blocks_loops: bool = True

    @property
    def is_of_turn(self) -> bool:
        """A limit, a hang-up and a shutdown are each about one run, and not the next."""
        return bool(self.by) or self.reason == Stop.Reason.ADMIN

    def record_for(self, run: Run, joined: Collection[UUID] = ()) -> Stop:
        is_own = self.by is not None and (self.by.pk == run.user_id or run.pk in joined)
        # A shutdown, or a lost connection or right, is nobody's choice to discard.
        agents_choice = run.agent.on_stop if self.by or self.limit else ""
        return Stop(
            run=run,
            by=self.by,
            reason=self.reason or (Stop.Reason.USER if is_own else Stop.Reason.ADMIN),
            partial=self.partial or agents_choice or self.default_partial,
            limit=self.limit.name if self.limit else "",
            limit_words=str(self.limit or ""),
            requested_at=self.requested_at,
        )


@transaction.atomic
def request_stop(run_ids: Collection[UUID], request: StopRequest) -> list[UUID]:
    """Returns the runs that this request stopped: not those that had ended or were stopping.

    Of a client's loop that it blocked, that is the latest run, even if it had ended.
    """
    ends = _lock(run_ids, request)
    runs = _runs_to_stop({*run_ids, *(run.pk for run in ends if run.is_live)}, request)
    stopped = [run.pk for run in runs]
    if overruled := [run.pk for run in runs if run.state == Run.State.STOPPING]:
        Stop.objects.filter(run__in=overruled).delete()
    Run.objects.filter(pk__in=stopped).update(state=Run.State.STOPPING)
    joined = _joined([*runs, *ends], request)
    stops = [request.record_for(run, joined) for run in runs]
    Stop.objects.bulk_create(stops)
    _have_settled(runs)
    if request.by:
        stops += blocks.block([request.record_for(run, joined) for run in ends], request.by)
        stopped = list(dict.fromkeys(stop.run_id for stop in stops))
    by_staff = [stop.run for stop in stops if stop.reason == Stop.Reason.ADMIN]
    if request.by and (request.action or by_staff):
        AuditEntry.objects.create(
            by=request.by.username,
            action=request.action or AuditEntry.Action.STOP_RUN,
            target=request.target if request.action else _senders_of(by_staff),
            run_ids=list(map(str, stopped)),
        )
    return stopped


def _lock(run_ids: Collection[UUID], request: StopRequest) -> list[Run]:
    """Locks the runs, and returns where the clients' loops that are to be blocked now stand."""
    if not (request.by and request.blocks_loops):
        lock_runs(run_ids)
        return []
    among = request.loops_among() if request.loops_among else None
    return loops.lock_ends(run_ids, among, since=request.requested_at - JUST_NOW)


def _joined(runs: list[Run], request: StopRequest) -> set[UUID]:
    """Returns other people's runs in which the person who is stopping them takes part."""
    others = [run.pk for run in runs if request.by and run.user_id != request.by.pk]
    if not (request.by and others) or request.reason:
        return set()
    return set(Run.objects.joined_by(request.by).filter(pk__in=others).values_list("pk", flat=True))


def _runs_to_stop(run_ids: Collection[UUID], request: StopRequest) -> list[Run]:
    under_way = Run.objects.at_work().select_related("agent")
    if request.worker:
        under_way = under_way.filter(worker=request.worker)
    runs = list(under_way.filter(pk__in=run_ids))
    if len(runs) == len(run_ids) or not request.is_of_turn:
        return runs
    wanted = latest_among(run_ids)
    if request.by:
        # If it finished just as they stopped it, the queue must not go on in its place.
        just_now = request.requested_at - JUST_NOW
        released = Run.objects.filter(released_by__in=wanted, created_at__gt=just_now)
        wanted |= latest_among(list(released.values_list("pk", flat=True)))
    # A shutdown's stop would hand the run over, so this one takes its place.
    handing_over = Q(is_resumable=True, is_answered=False, stop__reason=Stop.Reason.SHUTDOWN)
    live = Run.objects.live().select_related("agent").filter(pk__in=wanted)
    return list(live.filter(~Q(state=Run.State.STOPPING) | handing_over))


def _have_settled(runs: list[Run]) -> None:
    for run in runs:
        if run.worker != NOBODY:
            broadcast.run_halted(run.worker, run.pk)
    unowned = [run.pk for run in runs if run.worker == NOBODY]
    # After the commit, since the same transaction may go on to delete them.
    for run_id in unowned[:SETTLED_AT_ONCE]:
        transaction.on_commit(partial(close_out, run_id, NOBODY))
    if unowned[SETTLED_AT_ONCE:]:
        broadcast.run_due()


def _senders_of(runs: list[Run]) -> str:
    senders = User.objects.filter(pk__in={run.user_id for run in runs}).order_by("username")
    return ", ".join(senders.values_list("username", flat=True))
