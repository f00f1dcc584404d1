"""A person's decision about a tool call that waits for one."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from agents.errors import Refusal
from agents.models import Run, Step
from agents.models.base import as_uuid
from agents.models.run import lock_runs
from agents.runs.parking import wake
from agents.runs.resuming import first_to_latest, goes_on, is_to_be_taken_up, latest_of, step_of


@transaction.atomic
def decide(user: User, run_id: object, step_id: object, decision: Step.Decision) -> None:
    """Only the run's own user decides, since the tool acts in their name."""
    named = Run.objects.filter(user=user).find(run_id)
    lock_runs([named.pk])
    run = latest_of(Run.objects.find(named.pk))
    step = step_of(run, step_id)
    if made := step.decision or _made_before_resuming(run, step, step_id):
        if made != decision:
            raise _too_late()
        return
    is_asking = step.state == Step.State.AWAITING_APPROVAL or _is_about_to_ask(run, step, step_id)
    if not (goes_on(run) and is_asking):
        raise _too_late()
    Step.objects.filter(pk=step.pk).update(decision=decision)
    Run.objects.filter(pk=run.pk).update(watched_at=timezone.now())
    wake(run)


def _is_about_to_ask(run: Run, step: Step, named_id: object) -> bool:
    """Viewers may see an interrupted call ask again before that has been saved.

    A repeat is decided only under its new id, which nobody could have had before the interruption.
    """
    is_plain_call = step.is_tool and not step.delegate_id
    is_meant = not step.acted or step.pk == as_uuid(named_id, "step")
    return is_plain_call and is_meant and is_to_be_taken_up(run, step)


def _made_before_resuming(run: Run, step: Step, named_id: object) -> str | None:
    """A press that is sent again must not approve the repeat of the call that it first approved."""
    if not run.is_resumption:
        return None
    since = Step.objects.select_related("run").find(named_id).run.created_at
    chain = [each for each in first_to_latest(run) if each.created_at >= since]
    copies = Step.objects.filter(run__in=chain, position=step.position).exclude(decision="")
    return copies.values_list("decision", flat=True).first()


def _too_late() -> Refusal:
    return Refusal(409, "not_awaiting_approval", "That call is no longer waiting for approval.")
