"""The continuation that takes over by itself. It is stored as the earlier run settles."""

import logging
from contextlib import suppress
from functools import partial

from django.db import transaction
from django.utils import timezone

from agents import broadcast, metrics
from agents.errors import Refusal
from agents.models import Run
from agents.models.run import NOBODY
from agents.runs import admission
from agents.runs.choosing import NO_PICK
from agents.runs.continuing import inherit
from stopproject.logs import about

logger = logging.getLogger(__name__)

# A turn that has lost this many may be what kills them.
MAX_WORKERS_LOST = 3


def may_lose_worker(run: Run) -> bool:
    """Says whether the run could lose its worker now, and still go on."""
    return run.workers_lost + 1 < MAX_WORKERS_LOST


def hand_over(ended: Run, *, was_lost: bool) -> Run | None:
    """Stores the run that takes over, with no worker, unless its sender could not start one."""
    with suppress(Refusal), transaction.atomic():
        earlier = admission.locked_run(ended.user, ended.pk)
        now = timezone.now()
        run = Run(
            conversation=earlier.conversation,
            question=earlier.question,
            agent_id=earlier.agent_id,
            user=ended.user,
            token_id=earlier.token_id,
            worker=NOBODY,
            continues_id=earlier.pk,
            is_resumable=True,
            is_resumption=True,
            workers_lost=earlier.workers_lost + was_lost,
            reruns=earlier.reruns,
            wraps_up=earlier.wraps_up,
            stop_if_abandoned=earlier.stop_if_abandoned,
            chosen_provider_id=earlier.chosen_provider_id,
            chosen_model=earlier.chosen_model,
            effort=earlier.effort,
            created_at=now,
            watched_at=now,
            due_at=now,
        )
        run.save()  # A stored run keeps its own model, whatever the chat has picked since.
        admission.enter(run, earlier.question, NO_PICK, leaf=earlier.conversation.leaf)
        inherit(earlier, run)
        Run.objects.filter(pk=earlier.pk).update(resumed_by_id=run.pk)
        ended.resumed_by_id = run.pk
        broadcast.run_due()
        fields = about("run_handed_over", run=earlier.pk, to=run.pk)
        transaction.on_commit(partial(logger.info, "run handed over", extra=fields))
        transaction.on_commit(
            metrics.HAND_OVERS.labels("worker_lost" if was_lost else "shutdown").inc
        )
        return run
    return None
