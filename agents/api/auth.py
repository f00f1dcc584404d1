"""Who is asking: a bearer token, or a session with its CSRF token."""

import asyncio
from typing import cast

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.security import APIKeyCookie, HttpBearer
from ninja.utils import check_csrf

from agents import db
from agents.errors import Refusal
from agents.models import Token
from agents.models.sessions import user_of_session


class BearerAuth(HttpBearer):
    async def authenticate(self, request: HttpRequest, token: str) -> User:
        if user := await db.read(Token.objects.user_for, token.strip()):
            return user
        raise Refusal(401, "invalid_token", "That token is unknown, or has been revoked.")


class SessionAuth(APIKeyCookie):
    param_name = settings.SESSION_COOKIE_NAME

    def __init__(self) -> None:
        # Checked below, once there is a user, so that a visitor gets a 401 rather than a 403.
        super().__init__(csrf=False)

    async def authenticate(self, request: HttpRequest, key: str | None) -> User | None:
        user = await db.read(get_user, request) if key else None
        if not isinstance(user, User):
            return None
        if request.path.endswith("/upload"):  # The check parses the form, which may be large.
            is_forged = await asyncio.to_thread(check_csrf, request)
        else:
            request.body  # noqa: B018  Cached now, since the check may consume a form.
            is_forged = check_csrf(request)
        if is_forged:
            raise Refusal(403, "csrf_failed", "The CSRF token is missing or old. Reload the page.")
        return user


def caller_afresh(request: HttpRequest) -> User | None:
    """For a stream, which may outlive its token or session."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return Token.objects.user_for(token.strip())
    return user_of_session(request.session.session_key)


def staff_caller(request: HttpRequest) -> User:
    if not caller(request).is_staff:
        raise Refusal(403, "staff_only", "Only staff can do that.")
    return caller(request)


def caller(request: HttpRequest) -> User:
    return cast(User, request.auth)  # type: ignore[attr-defined]
