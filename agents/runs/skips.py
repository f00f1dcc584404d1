"""Skip and Wrap up. Each ends part of a live run and lets it go on, so neither is a stop."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from agents.errors import Refusal
from agents.models import Run, Step
from agents.runs.parking import tell_owner
from agents.runs.resuming import goes_on, is_to_be_resumed, locked_latest, step_of
from agents.wording import Wording


@transaction.atomic
def skip(user: User, run_id: object, step_id: object) -> None:
    run = locked_latest(user, run_id)
    step = step_of(run, step_id)
    if step.decision == Step.Decision.SKIPPED:
        return
    is_open = not step.ended_at or is_to_be_resumed(run, step)
    if not (goes_on(run) and is_open and step.is_tool):
        message = Wording("Only a tool or nested agent that is still working can be skipped.")
        raise Refusal(409, "not_skippable", message)
    Step.objects.filter(pk=step.pk).update(decision=Step.Decision.SKIPPED)
    tell_owner(run)


@transaction.atomic
def wrap_up(user: User, run_id: object) -> UUID | None:
    """Asks the run for a last answer. Returns its id, or None if it is not at work."""
    run = locked_latest(user, run_id)
    if not goes_on(run):
        return None
    Run.objects.filter(pk=run.pk).update(wraps_up=True)
    tell_owner(run)
    return run.pk


def skips_of(run_id: UUID) -> tuple[bool, set[UUID]]:
    """Returns whether the run is to wrap up, and which of its steps are to be skipped."""
    skipped = Step.objects.filter(run=run_id, decision=Step.Decision.SKIPPED)
    wraps_up = Run.objects.filter(pk=run_id, wraps_up=True).exists()
    return wraps_up, set(skipped.values_list("pk", flat=True))
