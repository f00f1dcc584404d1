from importlib import import_module

from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY, HASH_SESSION_KEY, SESSION_KEY
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare


def session_key_of(request: HttpRequest) -> str:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")


def user_of_session(key: str | None) -> User | None:
    """Returns who is signed in. Unlike `get_user`, it never writes, so Stop waits for no lock.

    It reads afresh, so a socket or a stream may ask again after a sign-out or a password change.
    """
    store = import_module(settings.SESSION_ENGINE).SessionStore
    session = store(key if key and key.isalnum() else None)
    if session.get(BACKEND_SESSION_KEY) not in settings.AUTHENTICATION_BACKENDS:
        return None
    user = User.objects.filter(pk=session[SESSION_KEY], is_active=True).first()
    signed_in_with = session.get(HASH_SESSION_KEY, "")
    is_current = user and constant_time_compare(signed_in_with, user.get_session_auth_hash())
    return user if is_current else None
