import time

from django.conf import settings
from django.http import HttpRequest
from ninja.throttling import BaseThrottle

from agents.api.auth import caller


class UserThrottle(BaseThrottle):
    """A token bucket for each user. Ninja's own pickles a list of every recent request."""

    def __init__(self) -> None:
        self._buckets: dict[int, tuple[float, float]] = {}

    def allow_request(self, request: HttpRequest) -> bool:
        user_id, now, limit = caller(request).pk, time.monotonic(), settings.API_REQUESTS_PER_MINUTE
        left, counted_at = self._buckets.get(user_id, (limit, now))
        left = min(limit, left + (now - counted_at) * limit / 60)
        self._buckets[user_id] = (left - 1 if left >= 1 else left, now)
        return bool(left >= 1)

    def wait(self) -> float:
        return float(60 / settings.API_REQUESTS_PER_MINUTE)


throttle = UserThrottle()
