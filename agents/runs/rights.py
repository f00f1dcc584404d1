"""Whether the senders of live runs may still use their agents, and take part in their chats."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q

from agents.models import Agent, Member, Run, Step, Stop
from agents.models.conversation import shared_with
from agents.models.run import LIVE_STATES, RunQuerySet, lock_runs
from agents.runs.stopping import StopRequest, request_stop
from agents.runs.versions import publish_change


def stop_runs_without_right() -> None:
    """Stops each run whose sender has lost its chat, or an agent that is at work in it."""
    if not Run.objects.filter(state__in=[Run.State.HELD, *LIVE_STATES]).exists():
        return
    for sender in User.objects.filter(pk__in=Run.objects.live().values("user")):
        live = Run.objects.live().filter(user=sender)
        nested = Step.objects.under_way().filter(run__in=live).values("delegate")
        at_work = Agent.objects.filter(Q(pk__in=live.values("agent")) | Q(pk__in=nested))
        lost = at_work.exclude(pk__in=Agent.objects.usable_by(sender, with_trials=True))
        runs = live.involving(*lost.values_list("pk", flat=True))
        if run_ids := list(runs.values_list("pk", flat=True)):
            request_stop(run_ids, StopRequest(reason=Stop.Reason.ADMIN))
    end_runs_of_outsiders(Run.objects.undeleted(), StopRequest(reason=Stop.Reason.ADMIN))


def end_runs_of_outsiders(runs: RunQuerySet, request: StopRequest) -> None:
    """Stops or withdraws those of the runs whose senders no longer take part in their chats."""
    unended = runs.filter(state__in=[Run.State.HELD, *LIVE_STATES])
    of_teammates = unended.exclude(conversation__owner=F("user"))
    for sender in User.objects.filter(pk__in=of_teammates.values("user")):
        joined = shared_with(sender, Member.Role.TAKE_PART)
        lost = of_teammates.filter(user=sender).exclude(conversation__in=joined)
        if run_ids := list(lost.values_list("pk", flat=True)):
            _end(run_ids, request)


@transaction.atomic
def _end(run_ids: list[UUID], request: StopRequest) -> None:
    lock_runs(run_ids)
    held = Run.objects.filter(pk__in=run_ids, state=Run.State.HELD)
    chat_ids = set(held.values_list("conversation", flat=True))
    held.delete()
    request_stop(
        list(Run.objects.live().filter(pk__in=run_ids).values_list("pk", flat=True)), request
    )
    for chat_id in chat_ids:
        publish_change(chat_id)
