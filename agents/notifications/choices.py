"""A person's choice of mail and webhook, and a test of both."""

from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import get_language_from_request

from agents import broadcast, db
from agents.errors import Refusal
from agents.models import Delivery, Notification, NotificationSettings
from agents.models.encryption import encrypt
from agents.notifications import ways
from agents.notifications.letters import trial_letter
from agents.people import throttling
from agents.people.addresses import origin_of

TESTS = throttling.Throttle("tests of notifications", 10, 15)
# Each looks a name up, on a thread that runs need too.
NEW_WEBHOOKS = throttling.Throttle("new webhooks", 20, 15)


@dataclass(frozen=True)
class Changes:
    """Changes to a person's settings. None changes nothing, and "" removes the webhook."""

    by_mail: bool | None = None
    webhook_url: str | None = None
    kinds: list[str] | None = None
    includes_text: bool | None = None


def settings_of(user: User) -> NotificationSettings:
    """Returns the defaults, unsaved, for somebody who has set nothing."""
    stored = NotificationSettings.objects.select_related("user").filter(user=user).first()
    return stored or NotificationSettings(user=user)


async def change(request: HttpRequest, user: User, changes: Changes) -> None:
    if changes.by_mail and (obstacle := ways.obstacle_to_mail(user.email)):
        raise Refusal(409, "mail_unavailable", obstacle)
    host = ""
    if changes.webhook_url:
        await db.write(throttling.attempt, {NEW_WEBHOOKS: str(user.pk)})
        host = await ways.checked_host(changes.webhook_url)
    language, origin = get_language_from_request(request), origin_of(request)
    await db.write(_store, user, changes, host, language, origin)


@transaction.atomic
def _store(user: User, changes: Changes, host: str, language: str, origin: str) -> None:
    chosen = NotificationSettings.objects.select_for_update().get_or_create(user=user)[0]
    chosen.language, chosen.origin = language, origin
    if changes.by_mail not in {None, chosen.by_mail}:
        chosen.by_mail, chosen.mail_problem = bool(changes.by_mail), ""
    if changes.webhook_url is not None:
        chosen.encrypted_webhook_url = encrypt(changes.webhook_url)
        chosen.webhook_host, chosen.webhook_problem = host, ""
    if changes.kinds is not None:
        chosen.kinds = [kind for kind in Notification.Kind.values if kind in changes.kinds]
    if changes.includes_text is not None:
        chosen.includes_text = changes.includes_text
    chosen.save()
    broadcast.status_changed(user.pk)  # Open pages word their notifications by these.


async def send_test(user: User) -> dict[str, str]:
    """Returns the problem with each way that is turned on, which is empty if it worked."""
    chosen = await db.read(settings_of, user)
    if not chosen.ways:
        raise Refusal(409, "nothing_to_test", "Turn mail on, or add a webhook, to send a test.")
    await db.write(throttling.attempt, {TESTS: str(user.pk)})
    letter, problems = await db.read(trial_letter, chosen), dict.fromkeys(chosen.ways, "")
    for way in chosen.ways:
        try:
            await ways.send(letter, way, chosen)
        except ways.Undelivered as failure:
            problems[way] = failure.problem
        await db.write(note_outcome, chosen, way, problems[way])
    return problems


@transaction.atomic
def note_outcome(used: NotificationSettings, way: str, problem: str) -> None:
    """What became of one address says nothing of another that has since been saved."""
    same = NotificationSettings.objects.filter(pk=used.pk)
    if way == Delivery.Way.WEBHOOK:
        same = same.filter(encrypted_webhook_url=used.encrypted_webhook_url)
    chosen = same.select_for_update().first()
    if chosen and getattr(chosen, f"{way}_problem") != problem:
        setattr(chosen, f"{way}_problem", problem)
        chosen.save()
