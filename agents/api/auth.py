"""Who is asking: a bearer token, or a session with its CSRF token."""

from typing import cast

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.security import APIKeyCookie, HttpBearer

from agents import db
from agents.callers import bearer_token_of, require_staff, signed_in_user
from agents.errors import Refusal
from agents.models import Token
from agents.models.sessions import session_key_of, user_of_session


class BearerAuth(HttpBearer):
    async def authenticate(self, request: HttpRequest, token: str) -> User:
        if user := await db.look_up(Token.objects.user_for, token.strip()):
            return user
        raise Refusal(401, "invalid_token", "That token is unknown, or has been revoked.")


class SessionAuth(APIKeyCookie):
    param_name = settings.SESSION_COOKIE_NAME

    def __init__(self) -> None:
        super().__init__(csrf=False)  # It is checked once there is a user.

    async def authenticate(self, request: HttpRequest, key: str | None) -> User | None:
        return await signed_in_user(request)


def caller_afresh(request: HttpRequest) -> User | None:
    """For a stream, which may outlive its token or session."""
    if (token := bearer_token_of(request)) is not None:
        return Token.objects.user_for(token)
    return user_of_session(session_key_of(request))


def staff_caller(request: HttpRequest) -> User:
    return require_staff(caller(request))


def caller(request: HttpRequest) -> User:
    return cast(User, request.auth)  # type: ignore[attr-defined]
