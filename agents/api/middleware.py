from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.clickjacking import XFrameOptionsMiddleware
from django.middleware.security import SecurityMiddleware
from django.utils.decorators import async_only_middleware

from agents import db
from agents.api.errors import respond, too_large
from agents.api.v1 import bodies
from agents.callers import is_upload
from agents.errors import Refusal
from agents.models.sessions import session_key_of, user_of_session
from agents.wording import Wording
from stopproject.middleware import Handler, with_policies
from stopproject.short_route import API_PREFIXES, STOPS, route_to, short_route_to

# Nobody need have signed in to post to these.
OPEN_TO_VISITORS = {
    "login",
    "join",
    "forgot_password",
    "reset_password",
    "first_run",
    "set_language",
}


@async_only_middleware
def small_bodies(get_response: Handler) -> Handler:
    """Refuses a large body, before it is parsed, if it is a stop's or a visitor's."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        match, limit = route_to(request.path_info), settings.SMALL_BODY_BYTES
        try:
            has_own_limit = is_upload(request) or request.path_info in bodies.PATHS
            is_small = has_own_limit or len(request.body) <= limit
        except RequestDataTooBig as error:
            return respond(request, error)
        if not match or is_small:
            return await get_response(request)
        if match.view_name in STOPS or match.url_name in OPEN_TO_VISITORS:
            return respond(request, too_large(limit))
        # Django's CSRF check would parse a page's form before the page asks who sent it.
        if not request.path_info.startswith(API_PREFIXES) and not await _has_session(request):
            message = Wording("You were signed out. Reload to sign in again.")
            return respond(request, Refusal(401, "not_signed_in", message))
        return await get_response(request)

    return middleware


async def _has_session(request: HttpRequest) -> bool:
    try:
        return bool(await db.read(user_of_session, session_key_of(request)))
    except db.OUTAGE:
        return True  # The view then says that the database is down.


@async_only_middleware
def straight_to_api(get_response: Handler) -> Handler:
    """Calls a view on the short route directly, and does what the skipped middleware would."""
    security = SecurityMiddleware(get_response)
    framing = XFrameOptionsMiddleware(get_response)

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        if not (match := short_route_to(request.path_info, request.headers.get("Accept", ""))):
            return await get_response(request)
        request.get_host()  # Refuses a host that is not allowed.
        request.resolver_match = match
        response: HttpResponseBase = await match.func(request, **match.kwargs)
        security.process_response(request, response)  # type: ignore[arg-type]
        framing.process_response(request, response)  # type: ignore[arg-type]
        if isinstance(response, HttpResponse):
            response.setdefault("Content-Length", str(len(response.content)))
        return with_policies(response)

    return middleware
