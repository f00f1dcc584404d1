"""A live run that has no worker: how it gives one up, becomes due, and is claimed."""

from django.utils import timezone

from agents import broadcast
from agents.models import Run
from agents.models.run import NOBODY
from agents.runs.versions import publish_change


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
