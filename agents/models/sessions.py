from functools import lru_cache
from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY, HASH_SESSION_KEY, SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from agents.models.prepared import Prepared

_unexpired = Prepared(
    lambda key, now: Session.objects.filter(pk=key, expire_date__gt=now).values_list(
        "session_data", flat=True
    )
)
_active = Prepared(lambda pk: User.objects.filter(pk=pk, is_active=True))


def session_key_of(request: HttpRequest) -> str:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")


def user_of_session(key: str | None) -> User | None:
    """As Django's `get_user`, at a fifth of its cost, and without ever writing the session.

    It reads afresh, so a socket or a stream may ask again after a sign-out or a password change.
    """
    data = _unexpired.first(key, timezone.now()) if key and key.isalnum() else None
    claims = _decoded(data) if data else {}
    if claims.get(BACKEND_SESSION_KEY) not in settings.AUTHENTICATION_BACKENDS:
        return None
    user, signed_in_with = _active.first(int(claims[SESSION_KEY])), claims.get(HASH_SESSION_KEY, "")
    is_current = user and constant_time_compare(signed_in_with, user.get_session_auth_hash())
    return user if is_current else None


@lru_cache(maxsize=1024)
def _decoded(data: str) -> dict[str, Any]:
    return dict(import_module(settings.SESSION_ENGINE).SessionStore().decode(data))
