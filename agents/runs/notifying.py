"""Tells a run's sender that it has ended or wants them, in the transaction that made it so.

Call each of these with the run's chat locked, in a change that tells the chat's pages of itself.
"""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Exists, Q

from agents.models import (
    Conversation,
    Delivery,
    Notification,
    NotificationSettings,
    Run,
    Step,
    Stop,
)
from agents.models.notification import NotificationQuerySet

Kind = Notification.Kind

# A page that shows the chat has this long to say so, which spares its reader a mail.
GRACE = timedelta(seconds=3)

_AWAITS_PERSON = Q(state=Step.State.AWAITING_APPROVAL, decision="") | Q(question__isnull=False)
# A person who stops a run, or leaves it, needs no word of that.
_KINDS_OF_STOPS: dict[str, str] = {
    Stop.Reason.BUDGET: Kind.LIMIT,
    Stop.Reason.TIMEOUT: Kind.LIMIT,
    Stop.Reason.SHUTDOWN: Kind.FAILED,
}


def notify(run: Run, kind: str, *, has_ended: bool = False) -> None:
    """A chat that already waits for approval is not announced again, so restarts repeat nothing."""
    if run.is_from_client:  # A client of /v1 has its answer, and cannot be asked.
        return
    settings = NotificationSettings.objects.filter(user=run.user_id)
    chat = Conversation.objects.undeleted().filter(pk=run.conversation_id, is_trial=False)
    # One statement finds out whether a plain run needs any other than the insert.
    if not (found := chat.values_list(Exists(_asks_of(run)), Exists(settings)).first()):
        return
    has_asks, has_settings = found
    is_open = kind in {Kind.NEEDS_APPROVAL, Kind.LIMIT} and not has_ended
    if has_asks and kind == Kind.NEEDS_APPROVAL:
        if _asks_of(run).filter(kind=kind).update(run=run):
            return
    elif has_asks:
        withdraw(run, kind if is_open else None)
    notification = Notification.objects.create(
        user_id=run.user_id,
        conversation_id=run.conversation_id,
        run=run,
        kind=kind,
        is_open=is_open,
    )
    if has_settings and (chosen := settings.first()) and kind in chosen.kinds:
        due_at = notification.created_at + GRACE
        Delivery.objects.bulk_create(
            Delivery(notification=notification, way=way, due_at=due_at) for way in chosen.ways
        )


def withdraw(run: Run, kind: str | None = None) -> None:
    """What the run had asked of its sender is answered, or no longer matters."""
    asks = _asks_of(run).filter(kind=kind) if kind else _asks_of(run)
    asks.update(is_open=False, is_read=True)


def notify_of_end(run: Run, state: str, stop: Stop | None) -> None:
    """Leave it out for a run that another takes over, since the turn has not ended."""
    if kind := _KINDS_OF_STOPS.get(stop.reason) if stop else Kind(state):
        notify(run, kind, has_ended=True)
    else:
        withdraw(run)


def follow_waits(run: Run, saved: Collection[Step]) -> None:
    """Keeps one notification open for as long as any of the run's calls waits for its sender."""
    if not any(step.is_tool for step in saved):
        return
    waiting = Step.objects.filter(_AWAITS_PERSON, run=run, ended_at=None)
    may_wait = any(s.state == Step.State.AWAITING_APPROVAL or s.question_id for s in saved)
    if may_wait and waiting.exists():
        notify(run, Kind.NEEDS_APPROVAL)
    else:
        answered = _asks_of(run).filter(~Exists(waiting), kind=Kind.NEEDS_APPROVAL)
        answered.update(is_open=False, is_read=True)


def _asks_of(run: Run) -> NotificationQuerySet:
    return Notification.objects.filter(conversation=run.conversation_id, is_open=True)
