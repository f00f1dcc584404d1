"""What a run writes while it works. No write lands unless it still runs under this worker."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet, Subquery
from django.utils import timezone

from agents.models import Conversation, Member, Message, Piece, Run, Step
from agents.models.conversation import lock_conversation, shares_to
from agents.models.metering import TOKEN_FIELDS
from agents.models.worded import with_wordings
from agents.runs.charges import charge
from agents.runs.limits import Limit, LimitMet, first_met, standing_of
from agents.runs.notifying import follow_waits
from agents.runs.pieces import Draft as Draft
from agents.runs.pieces import save_drafts as save_drafts
from agents.runs.token_rules import read_token, token_for_call
from agents.runs.unread import mark_read
from agents.runs.versions import publish_change, tell_members

# Not `decision` or `answer`, which are a person's to write.
_WORKERS_FIELDS = [
    *("state", "result", "output", "note", "ended_at", "acted", "is_undoable", "sources", "images"),
    *("finish_reason", *TOKEN_FIELDS, "usage_is_reported"),
    *("percent_read", "input_price", "output_price", "cost"),
    *("replay", "retry_at", "retry_reason", "place", "is_inherited", "started_at", "delegate_id"),
    *("is_seamless", "name", "summarised_run", "summarised_rounds", "question"),
]


def begin(run_id: UUID, worker: UUID) -> Run | None:
    """Reads a run that is queued under this worker, with what its job needs."""
    runs = Run.objects.filter(pk=run_id, worker=worker, state=Run.State.QUEUED)
    return runs.select_related("agent", "conversation", "user").first()


@transaction.atomic(savepoint=False)
def advance(run: Run, changed: Collection[Draft], new: Collection[Step]) -> bool:
    """Saves the steps that have moved on, and writes new ones. False: the run may not go on."""
    lock_conversation(run.conversation_id)
    own = Run.objects.at_work().filter(pk=run.pk, worker=run.worker)
    if not own.update(state=Run.State.RUNNING):
        return False
    for draft in changed:
        is_whole = draft.step.state == Step.State.DONE
        save_step(draft, Message.State.COMPLETE if is_whole else Message.State.STREAMING)
    charge(run.user_id, (draft.step for draft in changed), run.token_id)
    Step.objects.bulk_create(new)
    mark_read(run.pk, new)
    for step in new:
        if step.writes_message:
            _open_answer(run, step)
    follow_waits(run, [*(draft.step for draft in changed), *new])
    # A run's first step changes no status, and nor does the call for a title beside it.
    if changed or any((step.position or step.place) and not step.is_for_title for step in new):
        tell_members(run.conversation_id)
    return True


@transaction.atomic
def advance_to_call(
    run: Run, changed: Collection[Draft], new: Collection[Step]
) -> list[Limit] | None:
    """Advances to a model call, whose prompt is among the steps and must fit the allowance.

    Returns that as it then stands, or None if the run may not go on.
    """
    if not advance(run, changed, new):
        return None
    standing = standing_of(run.user_id, token_for_call(run), to_spend=True)
    if limit := first_met(standing):
        raise LimitMet(limit)
    return standing


@transaction.atomic
def mark_answered(run: Run, changed: Collection[Draft]) -> bool:
    """Saves the whole answer, and returns whether the run may stay live for the chat's title.

    It may not if a stop came first, or if a queued message would have to wait too.
    """
    if not advance(run, changed, []):
        return False
    version = publish_change(run.conversation_id)
    Run.objects.filter(pk=run.pk).update(is_answered=True, version=version)
    run.is_answered = True
    return not Run.objects.held_in(run.conversation_id).exists()


def report_spending(run: Run, drafts: Collection[Draft]) -> list[Limit]:
    """Tells the user's other runs what this one has spent, and reads what they have."""
    save_drafts(drafts, run.worker)
    return standing_of(run.user_id, read_token(run.token_id))


def save_step(draft: Draft, answer_state: Message.State) -> None:
    step = draft.step
    fields = {name: getattr(step, name) for name in _WORKERS_FIELDS}
    Step.objects.filter(pk=step.pk).update(**with_wordings(**fields))
    if step.writes_message:
        answer = Message.objects.filter(step=step)
        answer.update(**draft.settled, state=answer_state)
    if step.ended_at and any(draft.saved):
        Piece.objects.filter(step=step).delete()


def watched_by(user_ids: Collection[int]) -> QuerySet[Run]:
    shared = shares_to(user_ids, Member.Role.TAKE_PART)
    present = Q(conversation__owner__in=user_ids) | Q(conversation__in=shared)
    return Run.objects.live().filter(present, stop_if_abandoned=True)


@transaction.atomic
def mark_watched(user_ids: Collection[int]) -> None:
    # It waits for no lock, since it comes round again in a second.
    free = watched_by(user_ids).select_for_update(of=["self"], no_key=True, skip_locked=True)
    Run.objects.filter(pk__in=free.values("pk")).update(watched_at=timezone.now())


def _open_answer(run: Run, step: Step) -> None:
    conversation = Conversation.objects.filter(pk=run.conversation_id).order_by()
    is_first = not (step.position or run.has_stored_steps)
    parent_id: Any = run.question_id if is_first else Subquery(conversation.values("leaf"))
    answer = Message.objects.create(
        conversation_id=run.conversation_id,
        parent_id=parent_id,
        run=run,
        step=step,
        role=Message.Role.ASSISTANT,
        state=Message.State.STREAMING,
    )
    conversation.update(leaf=answer)
