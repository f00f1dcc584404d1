"""Finds where the loops of /v1's clients stand.

A loop is one question from a person, and the automatic steps in which the client then sends its
tools' results. Each is a run, and between two of them the loop has no live run. If the client
names its loop, every request with that name is part of it, in however many chats.
"""

from collections.abc import Collection
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from agents.models import Block, Exchange, Run, Step, statements
from agents.models.base import take_turn
from agents.models.run import LIVE_STATES, RunQuerySet, lock_runs
from agents.runs.versions import publish_changes

# A client that has sent no results for this long is taken to have gone.
LATELY = timedelta(hours=1)

_LATER = Run.objects.filter(loop_id=OuterRef("loop_id"), created_at__gt=OuterRef("created_at"))
_HAS_LATER_STEP_IN_CHAT = Exists(_LATER.filter(conversation=OuterRef("conversation")))
_IS_NAMED = Exists(Exchange.objects.filter(run=OuterRef("pk")).exclude(loop_digest=""))
_HAS_OPEN_CALLS = Exists(Step.objects.filter(run=OuterRef("pk"), state=Step.State.HANDED))
# In a named loop, another chat may be a sub-agent's, which works beside this run or for its calls.
_HAS_LATER_STEP = (
    _HAS_LATER_STEP_IN_CHAT
    | (~_IS_NAMED & Exists(_LATER))
    | (~_HAS_OPEN_CALLS & Exists(_LATER.filter(created_at__gt=OuterRef("ended_at"))))
)
_HAS_LATER_REQUEST = Exists(
    Run.objects.filter(question__parent__run=OuterRef("pk"), loop_id__isnull=False)
)


def where_left_off(runs: RunQuerySet) -> RunQuerySet:
    """Selects the ended runs that a client may follow with its results, or with a retry."""
    unfinished = Q(awaits_client=True) | Q(state__in=[Run.State.STOPPED, Run.State.FAILED])
    return runs.filter(unfinished, ~_HAS_LATER_STEP, ~_HAS_LATER_REQUEST, needs_whole_answer=True)


def lately(runs: RunQuerySet) -> RunQuerySet:
    """Selects the runs that have lately ended, and were for a client with tools or a schema."""
    return runs.filter(needs_whole_answer=True, ended_at__gt=timezone.now() - LATELY)


def first_of_named(loop_digest: str) -> Run | None:
    """Returns the first run with this name, with only its ids. Call it before locking any chat.

    Requests with one name take turns from here, so that only one of them begins the loop.
    """
    take_turn(f"loop {loop_digest}")
    return statements.first(Run, statements.FIRST_OF_NAMED_LOOP, loop_digest)


def tell_pages(loop_ids: Collection[UUID]) -> None:
    """Has each chat of these loops drawn anew. Call it with those chats locked."""
    latest = Run.objects.filter(~_HAS_LATER_STEP_IN_CHAT, loop_id__in=loop_ids)
    # Settling tells of the live ones.
    publish_changes([*latest.exclude(state__in=LIVE_STATES).values_list("conversation", "pk")])


@transaction.atomic
def show_loop_of(run: Run) -> None:
    if run.loop_id:
        lock_runs(Run.objects.filter(loop_id=run.loop_id).values_list("pk", flat=True))
        tell_pages([run.loop_id])


def lock_ends(run_ids: Collection[UUID], among: RunQuerySet | None, since: datetime) -> list[Run]:
    """Locks these runs and the loops that a stop is meant for, and returns where each now stands.

    They are the loops of these runs, and those `among` the others that are between two calls.
    A request that has followed one of these runs `since` a moment ago is meant too. So is a named
    loop that has answered since then, as its client may go on all the same.
    """
    has_just_answered = Q(_IS_NAMED, ~_HAS_LATER_STEP, ended_at__gt=since)
    named = list(Run.objects.filter(pk__in=run_ids, loop_id__isnull=False))
    loop_ids = {run.loop_id for run in named}
    if among is not None:
        # One that has just sent its next step has a live run, which the stop has not named.
        goes_on = Exists(Run.objects.live().filter(loop_id=OuterRef("loop_id")))
        recent = lately(among.undeleted())
        waiting = where_left_off(recent).values_list("loop_id", flat=True)
        moving = recent.filter(goes_on | has_just_answered).values_list("loop_id", flat=True)
        loop_ids.update(waiting.union(moving))
    if not loop_ids:
        lock_runs(run_ids)
        return []
    meant = Run.objects.filter(Q(loop_id__in=loop_ids) | Q(pk__in=run_ids))
    lock_runs(meant.values_list("pk", flat=True))
    blocked = set(Block.objects.filter(pk__in=loop_ids).values_list("pk", flat=True))
    # What follows a block is a person's new message, which a repeated stop must leave alone.
    missed = [run for run in named if not run.is_live and run.loop_id not in blocked]
    loop_ids.update(_just_begun_after(missed, since))
    of_loops = Run.objects.filter(loop_id__in=loop_ids)
    stand = Q(state__in=LIVE_STATES) | Q(pk__in=where_left_off(of_loops).values("pk"))
    ends = list(
        of_loops.filter(stand | has_just_answered).select_related("agent").order_by("created_at")
    )
    lock_runs([run.pk for run in ends if run.is_live])  # One may have begun a chat of its own.
    return ends


def _just_begun_after(ended: list[Run], since: datetime) -> set[UUID | None]:
    """Returns the loops that are a retry of one of these runs, or that follow on from its loop."""
    if not (ended := [run for run in ended if run.needs_whole_answer]):
        return set()
    failed = [run.request_digest for run in ended if run.state != Run.State.DONE]
    follows = Q(question__parent__run__loop_id__in={run.loop_id for run in ended})
    begun = Run.objects.live().filter(created_at__gt=since, loop_id__isnull=False)
    begun = begun.filter(
        follows | Q(request_digest__in=failed), token__in={r.token_id for r in ended}
    )
    return set(begun.values_list("loop_id", flat=True))
