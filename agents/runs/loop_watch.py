"""Clients' loops as people watch them: in the console, on the Programs page and in a chat."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, Sum, TextChoices
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.models import Block, Conversation, Provider, Run, Step
from agents.models.run import RunQuerySet
from agents.runs.loops import lately, where_left_off

# A list has every loop that is in a call, and the latest of those in each other state.
MAX_LISTED = 50
BLOCK_LISTED_FOR = timedelta(days=1)

_CHATS_OF_LOOP = Run.objects.filter(loop_id=OuterRef(OuterRef("loop_id"))).values("conversation")
_WENT_ON = Exists(
    Run.objects.filter(
        conversation__in=_CHATS_OF_LOOP,
        loop_id__isnull=False,
        created_at__gt=OuterRef("created_at"),
    ).exclude(loop_id=OuterRef("loop_id"))
)


class LoopState(TextChoices):
    IN_CALL = "in_call", _("In a call")
    BETWEEN_CALLS = "between_calls", _("Between calls")
    BLOCKED = "blocked", _("Blocked")


@dataclass(frozen=True)
class Totals:
    requests: int = 1
    tokens: int = 0
    # None unless every call has a price.
    cost: Decimal | None = None
    is_estimate: bool = True


@dataclass(frozen=True)
class ClientLoop:
    id: UUID
    # Its latest live run, or else its latest.
    run: Run
    block: Block | None
    # None if the chat that had its question has been deleted.
    begun_at: datetime | None
    totals: Totals
    # The calls whose results the client has yet to send.
    handed: list[Step]

    @property
    def state(self) -> LoopState:
        if self.block:
            return LoopState.BLOCKED
        return LoopState.IN_CALL if self.run.is_live else LoopState.BETWEEN_CALLS

    @property
    def stop_id(self) -> UUID:
        """Names a run by which to stop it. The first run's id keeps a button as it is."""
        return self.id if self.begun_at else self.run.pk


def current_loops(among: RunQuerySet) -> list[ClientLoop]:
    """Lists the loops that are in a call, between calls or blocked, oldest first."""
    runs = among.undeleted().filter(loop_id__isnull=False)
    waiting = where_left_off(lately(runs)).filter(awaits_client=True).order_by("-ended_at")
    waiting = waiting.exclude(loop_id__in=Block.objects.values("pk"))
    blocks = Block.objects.filter(created_at__gt=timezone.now() - BLOCK_LISTED_FOR)
    blocked = runs.filter(~_WENT_ON, pk__in=blocks.values("run")).order_by("-created_at")
    at_rest = (
        Run.objects.filter(pk__in=some.values("pk")[:MAX_LISTED]) for some in (waiting, blocked)
    )
    # One statement, so that a loop which is just beginning or ending a call is not missed.
    ids = runs.live().values_list("pk", flat=True).union(*(some.values("pk") for some in at_rest))
    loops = _described(Run.objects.filter(pk__in=list(ids)))
    return sorted(loops, key=lambda loop: loop.begun_at or loop.run.created_at)


def loop_in(conversation: Conversation) -> ClientLoop | None:
    """Returns the chat's latest loop, unless that has come to its end by itself."""
    latest = Run.objects.filter(conversation=conversation, loop_id__isnull=False)
    latest = Run.objects.filter(pk__in=latest.order_by("-created_at").values("pk")[:1])
    for loop in _described(latest):
        if loop.block or loop.run.is_live or loop.handed:
            return loop
        # With no call to answer, it may have gone on in another chat.
        if loop.run.awaits_client and where_left_off(latest).exists():
            return loop
    return None


def providers_of(runs: list[Run]) -> list[Provider]:
    called = Step.objects.filter(run__in=runs).values("provider")
    return list(Provider.objects.filter(pk__in=called)) if runs else []


def _described(runs: RunQuerySet) -> list[ClientLoop]:
    related = runs.select_related("user", "agent", "token", "conversation")
    ordered = related.defer("conversation__preamble", "agent__instructions").order_by("created_at")
    live_last = sorted(ordered, key=lambda run: run.is_live)
    if not (latest := {run.loop_id: run for run in live_last if run.loop_id}):
        return []
    blocks = Block.objects.in_bulk(latest)
    begun = dict(Run.objects.undeleted().filter(pk__in=latest).values_list("pk", "created_at"))
    totals = _totals_of(list(latest))
    handed = defaultdict(list)
    calls = Step.objects.filter(run__in=latest.values(), state=Step.State.HANDED)
    for call in calls.defer("arguments", "result"):
        handed[call.run_id].append(call)
    return [
        ClientLoop(pk, run, blocks.get(pk), begun.get(pk), totals.get(pk, Totals()), handed[run.pk])
        for pk, run in latest.items()
    ]


def _totals_of(loop_ids: list[UUID]) -> dict[UUID, Totals]:
    calls = Step.objects.filter(run__loop_id__in=loop_ids, kind=Step.Kind.MODEL).order_by()
    rows = calls.values_list("run__loop_id").annotate(
        requests=Count("run", distinct=True),
        used=Sum("prompt_tokens") + Sum("completion_tokens"),
        priced=Sum("cost"),
        unpriced=Count("pk", filter=Q(cost=None, prompt_tokens__gt=0)),
        estimates=Count("pk", filter=Q(usage_is_reported=False)),
    )
    return {
        pk: Totals(requests, tokens, None if unpriced else cost, bool(estimates))
        for pk, requests, tokens, cost, unpriced, estimates in rows
    }
