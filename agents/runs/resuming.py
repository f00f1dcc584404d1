"""A turn that goes on by itself after a shutdown or a lost worker, as a chain of runs."""

from django.contrib.auth.models import User

from agents.errors import not_found
from agents.models import Run, Step
from agents.runs.admission import locked_run


def latest_of(run: Run) -> Run:
    """Returns the last run that took over from this one by itself, or else this one."""
    while run.resumed_by_id and (later := Run.objects.filter(pk=run.resumed_by_id).first()):
        run = later
    return run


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
