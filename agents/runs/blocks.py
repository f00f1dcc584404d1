"""A person's stop blocks a client's loop, since the client would otherwise just ask again.

A new question begins a new loop, so nothing has to be lifted for it.
"""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agents.errors import Refusal, not_found
from agents.models import AuditEntry, Block, Run, Stop, statements
from agents.models.base import as_uuid
from agents.models.run import lock_runs
from agents.runs import loops
from agents.wording import Wording

CODE = "stopped_by_person"
# No client waits this long to retry. After it, the same question is a person asking again.
RETRIES_WITHIN = timedelta(minutes=15)


def refuse_if_blocked(run: Run, *, is_named: bool) -> None:
    """Refuses a client's new run if it goes on with a blocked loop, or retries a stopped request.

    Call it with the chat of the run that it continues locked, as a stop locks that too.
    """
    if is_named or run.is_automatic_step:
        # Its digest would also match a step of another loop that had called the same tools.
        block = statements.first(Block, statements.BLOCK_OF_LOOP, run.loop_id)
    else:
        retried = Block.objects.filter(
            run__token=run.token_id,
            run__request_digest=run.request_digest,
            run__awaits_client=False,
            created_at__gt=timezone.now() - RETRIES_WITHIN,
        )
        block = retried.order_by("created_at").first()
    if block:
        raise _refusal(block)


def refusal_for_stopped(run_id: UUID) -> Refusal | None:
    """Returns the error for a request that a person stopped, if half an answer would mislead."""
    by_person = Q(stop__reason__in=[Stop.Reason.USER, Stop.Reason.ADMIN])
    if not (run := Run.objects.filter(by_person, pk=run_id, needs_whole_answer=True).first()):
        return None
    if run.loop_id and (block := Block.objects.filter(pk=run.loop_id).first()):
        return _refusal(block)
    return Refusal(400, CODE, "This request was stopped before its answer was whole.")


def block(stops: Collection[Stop], by: User) -> list[Stop]:
    """Blocks the loop of each stop's run, and returns the stops that changed anything.

    Staff's block takes the place of a member's, who could otherwise lift it.
    """
    may_go_on = (stop for stop in stops if stop.run.needs_whole_answer)
    latest = {stop.run.loop_id: stop for stop in may_go_on if stop.run.loop_id}
    if not latest:
        return []
    standing = Block.objects.in_bulk(latest)
    blocks = {
        Block(
            loop_id=loop_id,
            run=stop.run,
            by=by.username,
            is_by_staff=stop.reason == Stop.Reason.ADMIN,
        ): stop
        for loop_id, stop in latest.items()
    }
    new = [b for b in blocks if b.pk not in standing or b.is_by_staff > standing[b.pk].is_by_staff]
    Block.objects.filter(pk__in=[each.pk for each in new if each.pk in standing]).delete()
    Block.objects.bulk_create(new)
    loops.tell_pages([each.loop_id for each in new])
    return [blocks[each] for each in new]


@transaction.atomic
def lift(user: User, loop_id: object) -> bool:
    """Lets the loop go on. Returns whether it was blocked."""
    of_loop = Run.objects.filter(loop_id=as_uuid(loop_id, "loop"))
    if not of_loop.stoppable_by(user).exists():
        raise not_found("loop")
    lock_runs(of_loop.values_list("pk", flat=True))
    if not (found := Block.objects.select_related("run__user").filter(pk=str(loop_id)).first()):
        return False
    if found.is_by_staff and not user.is_staff:
        raise Refusal(403, "staff_only", "Only staff can lift a block that staff have set.")
    if found.is_by_staff or not of_loop.joined_by(user).exists():
        run = found.run
        AuditEntry.record(user, AuditEntry.Action.LIFT_BLOCK, run.user, run.conversation_id)
    loops.tell_pages([found.loop_id])  # They hear of it once this has been committed.
    found.delete()
    return True


def _refusal(block: Block) -> Refusal:
    by_member = Wording(
        "{by} stopped this conversation. To go on, send a new message, or lift the block in "
        "stopproject, under Settings, Programs.",
        by=block.by,
    )
    by_staff = Wording(
        "{by}, who is staff, stopped this conversation. To go on, send a new message, or ask "
        "staff to lift the block.",
        by=block.by,
    )
    return Refusal(400, CODE, by_staff if block.is_by_staff else by_member)
