"""A live run that has no worker: how it gives one up, and how it becomes due."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from agents import broadcast
from agents.models import Run, Step
from agents.models.run import NOBODY, lock_runs
from agents.runs.progress import Draft, advance
from agents.runs.versions import publish_change

# A person's further runs keep their workers, whose own limits then refuse that person's sends.
MAX_PARKED = 1000


def only_await_approval(steps: Collection[Step]) -> bool:
    """Says whether each of these open steps awaits approval, or delegates to one that does."""
    parents = {step.parent_id for step in steps}
    return bool(steps) and all(
        step.pk in parents if step.delegate_id else step.state == Step.State.AWAITING_APPROVAL
        for step in steps
    )


def version_of(run_id: UUID) -> int | None:
    return Run.objects.filter(pk=run_id).values_list("version", flat=True).first()


@transaction.atomic
def park(run: Run, changed: Collection[Draft], heeded_version: int, due_at: datetime) -> bool:
    """Saves the run and takes it from its worker, unless a person has just told it something."""
    lock_runs([run.pk])
    own = Run.objects.at_work().filter(pk=run.pk, worker=run.worker, version=heeded_version)
    decided = Step.objects.filter(run=run, ended_at=None).exclude(decision="")
    if not own.filter(wraps_up=False).exists() or decided.exists():
        return False
    if Run.objects.parked().filter(user=run.user_id).count() >= MAX_PARKED:
        return False
    advance(run, changed, [])
    _leave(run, due_at=due_at)
    return True


def park_lost(run: Run) -> None:
    """Parks a run whose worker died just before it could. Its claimer works out when it is due."""
    _leave(run, due_at=timezone.now(), workers_lost=F("workers_lost") + 1)
    broadcast.run_due()


def _leave(run: Run, **fields: object) -> None:
    version = publish_change(run.conversation_id)
    Run.objects.filter(pk=run.pk).update(worker=NOBODY, version=version, **fields)


def tell_owner(run: Run) -> None:
    """Has the run act on what a person has stored. Read the run with its chat locked.

    Its worker is told by a message, and by the run's version, which that worker polls.
    """
    publish_change(run.conversation_id, run.pk)
    wake(run)


def wake(run: Run) -> None:
    """Tells the run's worker to look at the database, or has one claim it if it has none."""
    if run.worker == NOBODY:
        Run.objects.filter(pk=run.pk).update(due_at=timezone.now())
        broadcast.run_due()
    else:
        broadcast.step_decided(run.worker, run.pk)
