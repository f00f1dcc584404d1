"""Sends the deliveries that are due, on whichever worker claims each, and apart from any run.

A claim deletes the row, so a worker that dies while it sends repeats nothing.
"""

import asyncio
import logging
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Min, QuerySet
from django.utils import timezone

from agents import db
from agents.chats.unread import READ_KEPT_FOR
from agents.errors import Refusal
from agents.models import Delivery, Notification, NotificationSettings
from agents.models.conversation import lock_conversation
from agents.notifications import ways
from agents.notifications.choices import note_outcome
from agents.notifications.letters import Letter, letter_for
from agents.people import throttling
from agents.runner.consumer import Runner
from agents.runner.tidying import delete_in_batches
from agents.runner.upkeep import add_chore, attempt
from agents.wording import Wording
from stopproject.logs import about

logger = logging.getLogger(__name__)

POLL_SECONDS = 2
# Each way has its own, so that a slow mail server holds up no webhook.
MAX_LANES = {Delivery.Way.MAIL.value: ways.MAILS_AT_ONCE, Delivery.Way.WEBHOOK.value: 16}
RETRY_AFTER = (timedelta(seconds=30), timedelta(minutes=5))
DELETED_AT_ONCE = 200
RATES = {
    Delivery.Way.MAIL.value: throttling.Throttle("notifications by mail", 20, 60),
    Delivery.Way.WEBHOOK.value: throttling.Throttle("notifications by webhook", 300, 60),
}

# A lane is one person's deliveries by one way. It sends one at a time, and so delays only itself.
_lanes: dict[tuple[int, str], asyncio.Task[None]] = {}


@dataclass(frozen=True)
class Claim:
    delivery: Delivery
    letter: Letter
    chosen: NotificationSettings


def add_chores() -> None:
    add_chore(start_due_deliveries, seconds_between=POLL_SECONDS)
    add_chore(delete_old_notifications, seconds_between=600)


async def start_due_deliveries(runner: Runner) -> None:
    due = _due().filter(way__in=list(filter(_has_room, MAX_LANES)))
    lanes = due.values_list("notification__user", "way").annotate(since=Min("due_at"))
    oldest = lanes.order_by("since")[: 2 * sum(MAX_LANES.values())]
    for user_id, way, _ in await db.read(list, oldest):
        if (user_id, way) not in _lanes and _has_room(way) and not runner.is_closing:
            _lanes[user_id, way] = asyncio.create_task(_work_through(runner, user_id, way))


def _has_room(way: str) -> bool:
    return sum(taken == way for _, taken in _lanes) < MAX_LANES[way]


async def _work_through(runner: Runner, user_id: int, way: str) -> None:
    """A lane that has failed gives its place up until the next poll.

    It is not among the runner's own tasks, which a shutdown waits for.
    """

    async def deliver_notifications(runner: Runner) -> None:
        while not runner.is_closing and await deliver_next(user_id, way):
            pass

    try:
        await attempt(deliver_notifications, runner)
    finally:
        del _lanes[user_id, way]


async def deliver_next(user_id: int, way: str) -> bool:
    """Returns whether to go on: False if nothing was due, or the delivery failed."""
    due = _due().filter(notification__user=user_id, way=way).order_by("due_at")
    if not (delivery := await db.read(due.first)):
        return False
    if not (claim := await db.write(_claim, delivery, user_id)):
        return True
    try:
        await ways.send(claim.letter, way, claim.chosen)
    except ways.Undelivered as failure:
        fields = {"user": f"#{user_id}", "way": way, "problem": failure.problem}
        logger.warning("notification not sent", extra=about("notification_not_sent", **fields))
        await db.write(_note_failure, claim, failure)
        return False
    await db.write(note_outcome, claim.chosen, way, "")
    return True


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(due_at__lte=timezone.now())


@transaction.atomic
def _claim(delivery: Delivery, user_id: int) -> Claim | None:
    """Returns None if another worker has it, or it is not to be sent after all."""
    if not Delivery.objects.filter(pk=delivery.pk).delete()[0]:
        return None
    active = NotificationSettings.objects.filter(user=user_id, user__is_active=True)
    chosen = active.select_related("user").first()
    if not chosen or delivery.way not in chosen.ways:
        return None
    wanted = Notification.objects.shown_to(chosen.user).unread().filter(kind__in=chosen.kinds)
    whole = wanted.select_related("run__agent", "conversation").defer("conversation__preamble")
    if not (notification := whole.filter(pk=delivery.notification_id).first()):
        return None
    rate = RATES[delivery.way]
    try:
        throttling.attempt({rate: str(user_id)})
    except Refusal:
        problem = Wording("Some were not sent: the limit is {count} an hour.", count=rate.attempts)
        note_outcome(chosen, delivery.way, problem)
        return None
    return Claim(delivery, letter_for(notification, chosen), chosen)


@transaction.atomic
def _note_failure(claim: Claim, failure: ways.Undelivered) -> None:
    tried = claim.delivery
    if failure.may_retry and tried.failures < len(RETRY_AFTER) and claim.letter.conversation_id:
        lock_conversation(claim.letter.conversation_id)  # It may be being deleted.
        if Notification.objects.filter(pk=tried.notification_id).exists():
            Delivery.objects.create(
                notification_id=tried.notification_id,
                way=tried.way,
                due_at=timezone.now() + RETRY_AFTER[tried.failures],
                failures=tried.failures + 1,
            )
    note_outcome(claim.chosen, tried.way, failure.problem)


async def delete_old_notifications(runner: Runner) -> None:
    long_ago = timezone.now() - READ_KEPT_FOR
    old = Notification.objects.filter(is_read=True, is_open=False, created_at__lt=long_ago)
    await delete_in_batches(old, DELETED_AT_ONCE)
