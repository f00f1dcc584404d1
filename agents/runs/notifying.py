"""Tells a run's sender that it has ended or wants them, in the transaction that made it so."""

from datetime import timedelta

from django.db.models import Exists, Q

from agents import broadcast
from agents.models import Conversation, Delivery, Notification, NotificationSettings, Run, Step

Kind = Notification.Kind

# A page that shows the chat has this long to say so, which spares its reader a mail.
GRACE = timedelta(seconds=5)
ASKING_KINDS = (Kind.NEEDS_APPROVAL, Kind.LIMIT)
AWAITS_PERSON = Q(state=Step.State.AWAITING_APPROVAL, decision="") | Q(
    question__isnull=False, ended_at=None
)


def notify(run: Run, kind: str) -> None:
    """Call it in the transaction that causes it, with the run's conversation locked.

    A chat that already waits for an approval is not announced again, so a restart repeats nothing.
    """
    if run.sampling is not None:  # A client of /v1 has its answer, and cannot be asked.
        return
    asks = Notification.objects.filter(conversation=run.conversation_id, is_open=True)
    settings = NotificationSettings.objects.filter(user=run.user_id)
    chat = Conversation.objects.undeleted().filter(pk=run.conversation_id, is_trial=False)
    # One statement finds out whether a plain run needs any but the insert.
    if not (found := chat.values_list(Exists(asks), Exists(settings)).first()):
        return
    has_asks, has_settings = found
    if has_asks and kind == Kind.NEEDS_APPROVAL:
        if asks.filter(kind=kind).update(run=run):
            return
    elif has_asks:
        withdraw(run, *([kind] if kind in ASKING_KINDS else ASKING_KINDS))
    notification = Notification.objects.create(
        user_id=run.user_id,
        conversation_id=run.conversation_id,
        run=run,
        kind=kind,
        is_open=kind in ASKING_KINDS,
    )
    if has_settings and (chosen := settings.first()):
        _queue_deliveries(notification, chosen)
    announce(run.user_id)


def withdraw(run: Run, *kinds: str) -> None:
    """What the run had asked of its sender is answered, or no longer matters."""
    asks = Notification.objects.filter(conversation=run.conversation_id, is_open=True)
    if asks.filter(kind__in=kinds or ASKING_KINDS).update(is_open=False, is_read=True):
        announce(run.user_id)


def announce(user_id: int) -> None:
    broadcast.status_changed(user_id)


def _queue_deliveries(notification: Notification, chosen: NotificationSettings) -> None:
    if notification.kind not in chosen.kinds:
        return
    ways = {Delivery.Way.MAIL: chosen.by_mail, Delivery.Way.WEBHOOK: chosen.webhook_host}
    due_at = notification.created_at + GRACE
    Delivery.objects.bulk_create(
        Delivery(notification=notification, way=way, due_at=due_at) for way in ways if ways[way]
    )
