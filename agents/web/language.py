"""Each page's language, and how it reaches what is rendered away from the request's thread."""

import json
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils import translation
from django.utils.cache import patch_vary_headers
from django.utils.decorators import async_only_middleware

from agents.responses import RefusalResponse
from agents.web.translating import translated
from stopproject.middleware import Handler
from stopproject.short_route import API_PREFIXES

P = ParamSpec("P")
T = TypeVar("T")


@async_only_middleware
def page_language(get_response: Handler) -> Handler:
    """Stands in for Django's LocaleMiddleware, which would hop to a thread and back."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        # The API speaks English, unless it is refusing one of a page's own buttons.
        is_api = request.path_info.startswith(API_PREFIXES)
        if is_api:
            response = await get_response(request)
        else:
            with translation.override(translation.get_language_from_request(request)):
                response = await get_response(request)
            if response.get("Content-Type", "").startswith("text/html"):
                patch_vary_headers(response, ["Accept-Language", "Cookie"])
        if response.status_code >= 400 and (not is_api or "X-CSRFToken" in request.headers):
            _translate_refusal(request, response)
        return response

    return middleware


def language_of_socket(scope: Any) -> str:
    request = HttpRequest()
    request.COOKIES = scope["cookies"]
    accepted = dict(scope["headers"]).get(b"accept-language", b"")
    request.META["HTTP_ACCEPT_LANGUAGE"] = accepted.decode("latin-1")
    return translation.get_language_from_request(request)


def in_language(work: Callable[P, T], language: str | None = None) -> Callable[P, T]:
    """Wraps work for another thread, so that it runs in this language or else the active one."""
    language = language or translation.get_language()

    def work_in_language(*args: P.args, **kwargs: P.kwargs) -> T:
        with translation.override(language):
            return work(*args, **kwargs)

    return work_in_language


def _translate_refusal(request: HttpRequest, response: HttpResponseBase) -> None:
    language = translation.get_language_from_request(request)
    if language == settings.LANGUAGE_CODE or not isinstance(response, JsonResponse):
        return
    refusal = json.loads(response.content)
    if "message" in refusal:
        english = response.wording if isinstance(response, RefusalResponse) else refusal["message"]
        refusal["message"] = in_language(translated, language)(english)
        response.content = json.dumps(refusal)
        response["Content-Length"] = len(response.content)
