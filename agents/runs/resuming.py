"""A turn that goes on by itself after a shutdown or a lost worker, as a chain of runs."""

from collections.abc import Collection, Mapping
from uuid import UUID

from django.contrib.auth.models import User

from agents.errors import not_found
from agents.models import Run, Step, Stop
from agents.models.run import AT_WORK_STATES
from agents.runs.admission import locked_run


def latest_of(run: Run) -> Run:
    """Returns the last run that took over from this one by itself, or else this one."""
    while run.resumed_by_id and (later := Run.objects.filter(pk=run.resumed_by_id).first()):
        run = later
    return run


def latest_among(run_ids: Collection[UUID]) -> set[UUID]:
    """Returns the ids, each replaced by that of the run which now carries its turn on."""
    handed_over = list(Run.objects.filter(pk__in=run_ids, resumed_by_id__isnull=False))
    return {*run_ids} - {run.pk for run in handed_over} | {latest_of(r).pk for r in handed_over}


def first_to_latest(run: Run) -> list[Run]:
    """Returns the runs that this one took over from by itself, oldest first, and then this one."""
    of_question = Run.objects.filter(question=run.question_id)
    return chain_to(run, of_question.in_bulk() if run.is_resumption else {})


def chain_to(run: Run, earlier: Mapping[UUID, Run]) -> list[Run]:
    """Does the same among runs that have been read already."""
    chain = [run]
    while chain[0].is_resumption and (pk := chain[0].continues_id) and pk in earlier:
        chain.insert(0, earlier[pk])
    return chain


def goes_on(run: Run) -> bool:
    """Says whether the run is at work, or is being stopped only for another to take over."""
    if run.state == Run.State.STOPPING and run.is_resumable:
        return run.stop.reason == Stop.Reason.SHUTDOWN
    return run.state in AT_WORK_STATES


def is_to_be_resumed(run: Run, step: Step) -> bool:
    """Says whether the step was cut off with the run's last worker, and has yet to begin again."""
    return run.is_resumption and is_to_be_taken_up(run, step)


def is_to_be_taken_up(run: Run, step: Step) -> bool:
    """Says the same of any step that the run has inherited, after a person's Continue too."""
    if not (step.is_inherited and step.was_interrupted):
        return False
    later = run.steps.filter(parent=step.parent_id, position__gt=step.position)
    return not later.filter(kind=Step.Kind.MODEL, is_for_title=False).exists()


def locked_latest(user: User, run_id: object) -> Run:
    """Locks the chat as `locked_run` does, and returns the run that now carries the turn on."""
    run = locked_run(user, run_id)
    return locked_run(user, latest_of(run).pk) if run.resumed_by_id else run


def step_of(run: Run, step_id: object) -> Step:
    """Finds the run's step by its own id, or by the id that it had before a resumption."""
    step = Step.objects.select_related("run").find(step_id)
    if step.run_id == run.pk:
        return step
    if latest_of(step.run).pk != run.pk:
        raise not_found("step")
    return run.steps.get(position=step.position)
