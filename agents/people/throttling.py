"""Limits on guessing, counted in the database so that they hold across workers."""

import math
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import ngettext

from agents.errors import Refusal
from agents.models import Attempts
from agents.models.base import take_turn


class Throttle(NamedTuple):
    name: str
    attempts: int
    minutes: int

    def key(self, subject: str) -> str:
        return salted_hmac(self.name, subject, algorithm="sha256").hexdigest()


Limit = Throttle  # The name that it was released under.

SIGN_IN_BY_NAME = Throttle("sign-in by name", 10, 15)
# This limit is roomy, since an office shares one address.
SIGN_IN_BY_ADDRESS = Throttle("sign-in by address", 100, 15)
RESET_BY_EMAIL = Throttle("reset by email", 3, 60)
RESET_BY_ADDRESS = Throttle("reset by address", 30, 60)


@transaction.atomic
def attempt(subjects: dict[Throttle, str | None]) -> None:
    """Counts against every limit whose subject is known, or refuses and counts against none.

    Call it before the check that it guards, or guesses sent together would all get through.
    """
    take_turn("attempts")
    now = timezone.now()
    Attempts.objects.filter(expires_at__lte=now).delete()
    for throttle, subject in subjects.items():
        if subject is None:
            continue
        fresh = {"expires_at": now + timedelta(minutes=throttle.minutes)}
        row = Attempts.objects.get_or_create(key=throttle.key(subject), defaults=fresh)[0]
        if row.count >= throttle.attempts:
            raise _too_many(row.expires_at - now)
        Attempts.objects.filter(pk=row.pk).update(count=F("count") + 1)


def take_back(throttle: Throttle, subject: str) -> None:
    Attempts.objects.filter(key=throttle.key(subject), count__gt=0).update(count=F("count") - 1)


def forget(throttle: Throttle, subject: str) -> None:
    Attempts.objects.filter(key=throttle.key(subject)).delete()


def _too_many(wait: timedelta) -> Refusal:
    minutes = math.ceil(wait.total_seconds() / 60)
    message = ngettext(
        "Too many attempts. Try again in %(minutes)d minute.",
        "Too many attempts. Try again in %(minutes)d minutes.",
        minutes,
    )
    return Refusal(429, "too_many_attempts", message % {"minutes": minutes})
