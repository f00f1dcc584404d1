from importlib import import_module
from inspect import iscoroutinefunction

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.urls import resolve
from django.utils.decorators import async_only_middleware

from agents.api.errors import respond
from agents.api.handler import PREFIXES
from agents.errors import Refusal
from stopproject.middleware import Handler


@async_only_middleware
def straight_to_api(get_response: Handler) -> Handler:
    """Calls the API's views directly, since they check the caller and CSRF themselves.

    Each of Django's middleware would hop to a thread and back before Stop could act, and each hop
    waits its turn on a busy event loop.
    """
    session_store = import_module(settings.SESSION_ENGINE).SessionStore

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        is_api = request.path_info.startswith(PREFIXES)
        match = resolve(request.path_info) if is_api else None
        if not match or not iscoroutinefunction(match.func):
            return await get_response(request)
        request.get_host()  # Refuses a host that is not allowed.
        request.session = session_store(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
        response: HttpResponseBase = await match.func(request, **match.kwargs)
        if (
            response.status_code == 405 and "Allow" in response
        ):  # Which Ninja answers in plain text.
            allowed = response["Allow"]
            response = respond(request, Refusal(405, "method_not_allowed", f"Use {allowed}."))
            response["Allow"] = allowed
        response["X-Content-Type-Options"] = "nosniff"
        response.setdefault("Cache-Control", "no-store")
        return response

    return middleware
