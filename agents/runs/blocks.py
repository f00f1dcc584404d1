"""A person's stop blocks a client's loop, since the client would otherwise just ask again.

A loop is one question from a person, and the automatic steps in which the client sends its tools'
results. A new question begins a new loop, so nothing has to be lifted for it.
"""

from datetime import timedelta
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from agents.errors import Refusal
from agents.models import Block, Run, Stop
from agents.wording import Wording

CODE = "stopped_by_person"
# No client waits this long to retry. After it, the same question is a person asking again.
RETRIES_WITHIN = timedelta(minutes=15)


def refuse_if_blocked(run: Run) -> None:
    """Refuses a client's new run if it goes on with a blocked loop, or retries a stopped request.

    Call it with the chat of the run that it continues locked, as a stop locks that too.
    """
    retries = Q(
        run__token=run.token_id,
        run__request_digest=run.request_digest,
        run__awaits_client=False,
        created_at__gt=timezone.now() - RETRIES_WITHIN,
    )
    if block := Block.objects.filter(Q(loop_id=run.loop_id) | retries).first():
        raise _refusal(block.by, is_by_staff=block.is_by_staff)


def refusal_for_stopped(run_id: UUID) -> Refusal | None:
    """Returns the error for a request that a person stopped, if half an answer would mislead."""
    stops = Stop.objects.filter(run=run_id, run__needs_whole_answer=True, by__isnull=False)
    if not (stop := stops.select_related("by").first()):
        return None
    return _refusal(str(stop.by), is_by_staff=stop.reason == Stop.Reason.ADMIN)


def _refusal(by: str, *, is_by_staff: bool) -> Refusal:
    by_member = Wording(
        "{by} stopped this conversation. To go on, send a new message, or lift the block in "
        "stopproject, under Settings, Programs.",
        by=by,
    )
    by_staff = Wording(
        "{by}, who is staff, stopped this conversation. To go on, send a new message, or ask "
        "staff to lift the block.",
        by=by,
    )
    return Refusal(400, CODE, by_staff if is_by_staff else by_member)
