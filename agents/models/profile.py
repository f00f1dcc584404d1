from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from django.contrib.auth.models import User
from django.db import models

from agents.errors import Refusal

DEFAULT_TIME_ZONE = "UTC"
MAX_TIME_ZONE_LENGTH = 64
MAX_INSTRUCTIONS_LENGTH = 5_000


class Enter(models.TextChoices):
    """What Enter does while an answer is live and there is text in the box."""

    STOP = "stop"
    QUEUE = "queue"
    NOTE = "note"


class Profile(models.Model):
    """What is known of a person beyond their account."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="profile")
    time_zone = models.CharField(max_length=MAX_TIME_ZONE_LENGTH, default=DEFAULT_TIME_ZONE)
    # Otherwise a chat's page sets the time zone to its browser's.
    fixes_time_zone = models.BooleanField(default=False, db_default=False)
    instructions = models.TextField(blank=True, default="", db_default="")
    enter_while_live = models.CharField(
        max_length=5, choices=Enter, default=Enter.STOP.value, db_default=Enter.STOP.value
    )

    def __str__(self) -> str:
        return str(self.user)


@cache
def known_time_zones() -> set[str]:
    return available_timezones() - {"localtime"}


def check_time_zone(name: str) -> None:
    """Reads the disk the first time, so it belongs on a thread."""
    if name not in known_time_zones():
        raise Refusal(
            422,
            "invalid_request",
            "timeZone: {name} is not known. Give a name such as Europe/Paris.",
            name=name,
        )


def zone_called(stored: str) -> ZoneInfo:
    try:
        return ZoneInfo(stored)
    except ZoneInfoNotFoundError:  # It was stored on a machine with newer tables.
        return ZoneInfo(DEFAULT_TIME_ZONE)


def profile_of(user: User) -> Profile:
    """Returns the defaults, unsaved, for somebody who has set nothing."""
    return Profile.objects.filter(user=user).first() or Profile(user_id=user.pk)


def change_profile(user: User, changes: dict[str, Any]) -> Profile:
    return Profile.objects.update_or_create(changes, user=user)[0]


def time_zone_of(user: User) -> str:
    stored = Profile.objects.filter(user=user).values_list("time_zone", flat=True)
    return stored.first() or DEFAULT_TIME_ZONE
