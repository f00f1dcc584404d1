"""Who is asking, and whether they may. Ninja settles both before it reads a body."""

from collections.abc import Callable
from typing import cast

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.security import APIKeyCookie, HttpBearer

from agents import db
from agents.api.token_limits import refuse_beyond_limits
from agents.callers import bearer_token_of, is_upload, require_staff, signed_in_user
from agents.errors import Refusal
from agents.models import Token
from agents.models.sessions import session_key_of, user_of_session
from agents.models.token import unknown_token

Right = Callable[[User], User]


class BearerAuth(HttpBearer):
    def __init__(self, require: Right = lambda user: user) -> None:
        super().__init__()
        self.require = require

    async def authenticate(self, request: HttpRequest, token: str) -> User:
        if not (found := await db.look_up(Token.objects.with_secret, token.strip())):
            raise unknown_token()
        if refusal := found.why_unusable():
            raise refusal
        user = self.require(found.user)
        await refuse_beyond_limits(request, found)
        vars(request)["token"] = found
        if is_upload(request) and request.content_type == "multipart/form-data":
            await sync_to_async(lambda: request.FILES)()  # Ninja would parse it on the event loop.
        return user


class SessionAuth(APIKeyCookie):
    param_name = settings.SESSION_COOKIE_NAME

    def __init__(self, require: Right = lambda user: user) -> None:
        super().__init__(csrf=False)  # It is checked once there is a user.
        self.require = require

    async def authenticate(self, request: HttpRequest, key: str | None) -> User | None:
        user = await signed_in_user(request)
        return self.require(user) if user else None


def _require_admin(user: User) -> User:
    if not user.is_superuser:
        raise Refusal(403, "admin_only", "Only an admin can do that.")
    return user


ANYBODY = [BearerAuth(), SessionAuth()]
STAFF = [BearerAuth(require_staff), SessionAuth(require_staff)]
ADMIN = [BearerAuth(_require_admin), SessionAuth(_require_admin)]


def caller_afresh(request: HttpRequest) -> User | None:
    """For a stream, which may outlive its token or session.

    A pause leaves it open, so that it can tell of the stop that the pause makes.
    """
    if (secret := bearer_token_of(request)) is not None:
        token = Token.objects.with_secret(secret)
        return token.user if token and not token.has_expired else None
    return user_of_session(session_key_of(request))


def token_of(request: HttpRequest) -> Token | None:
    """Returns the token that the request was admitted with, or None for a session."""
    return vars(request).get("token")


def caller(request: HttpRequest) -> User:
    return cast(User, request.auth)  # type: ignore[attr-defined]
