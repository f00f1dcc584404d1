"""Who is asking, as the API and the page's own actions both find out."""

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.utils import check_csrf

from agents import db
from agents.errors import Refusal
from agents.models.sessions import session_key_of, user_of_session
from agents.models.token import bearer_secret
from stopproject.short_route import route_to


def bearer_token_of(request: HttpRequest) -> str | None:
    return bearer_secret(request.headers.get("Authorization", ""))


def is_upload(request: HttpRequest) -> bool:
    match = route_to(request.path_info)
    return bool(match and match.route.endswith("/upload"))


async def signed_in_user(request: HttpRequest) -> User | None:
    """CSRF is checked once there is a user, so that a visitor gets a 401 rather than a 403."""
    key = session_key_of(request)
    if not key or not (user := await db.look_up(user_of_session, key)):
        return None
    if getattr(request, "csrf_processing_done", False):  # By Django's middleware.
        return user
    # The check parses any form, so a large one is checked away from the event loop.
    if is_upload(request) or len(request.body) > settings.SMALL_BODY_BYTES:
        is_forged = await sync_to_async(check_csrf)(request)
    else:
        is_forged = check_csrf(request)
    if is_forged:
        raise Refusal(403, "csrf_failed", "The CSRF token is missing or old. Reload the page.")
    return user


def require_staff(user: User) -> User:
    if not user.is_staff:
        raise Refusal(403, "staff_only", "Only staff can do that.")
    return user
