"""Sorts chats under Today, Yesterday and so on, by one person's calendar."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.chats.listing import Entry
from agents.models.profile import zone_called

HEADINGS = {
    "today": _("Today"),
    "yesterday": _("Yesterday"),
    "week": _("Previous 7 days"),
    "month": _("Previous 30 days"),
    "older": _("Older"),
}
_MOST_DAYS = {"today": 0, "yesterday": 1, "week": 7, "month": 30}


class Calendar:
    """A calendar stays on the day on which it was made, so that one list has one Today."""

    def __init__(self, time_zone: str) -> None:
        self._zone = zone_called(time_zone)
        self._today: date = timezone.localdate(timezone=self._zone)

    def grouped(self, chats: Iterable[Entry]) -> dict[str, list[Entry]]:
        """The chats must come latest first."""
        groups: dict[str, list[Entry]] = {}
        for chat in chats:
            groups.setdefault(self._group_of(chat.updated_at), []).append(chat)
        return groups

    def seconds_left(self) -> float:
        """Returns how long it is until this day's midnight."""
        return (self._start_of(-1) - timezone.now()).total_seconds()

    def _group_of(self, moment: datetime) -> str:
        fitting = (name for name, days in _MOST_DAYS.items() if moment >= self._start_of(days))
        return next(fitting, "older")

    def _start_of(self, days_ago: int) -> datetime:
        day = self._today - timedelta(days_ago)
        return datetime.combine(day, time(), self._zone).astimezone(UTC)
