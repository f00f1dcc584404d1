from collections.abc import Awaitable, Callable

from django.http import HttpRequest, HttpResponseBase
from django.utils.decorators import async_only_middleware

from stopproject.short_route import route_to

Handler = Callable[[HttpRequest], Awaitable[HttpResponseBase]]

PROBES = {"healthz", "readyz", "metrics"}
_PAGE_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "font-src 'self'",
        "img-src 'self' data:",
        "connect-src 'self'",
        "frame-src 'self'",
        "form-action 'self'",
        "frame-ancestors 'none'",
        "base-uri 'none'",
    ]
)
# Both policies hold, so a frame can be at one path of ours and go nowhere else, whatever our host.
CONTENT_SECURITY_POLICY = f"{_PAGE_POLICY}, frame-src *:*/preview"


def policy_framing(path: str) -> str:
    """Returns the policy of a page that frames ours at this path, in place of previews."""
    return f"{_PAGE_POLICY}, frame-src *:*{path}"


def policy_when_framed() -> str:
    """Returns the policy of a page that another of ours frames."""
    return CONTENT_SECURITY_POLICY.replace("frame-ancestors 'none'", "frame-ancestors 'self'")


def with_policies(response: HttpResponseBase) -> HttpResponseBase:
    # A browser's own copy of a reply would outlast the right to it.
    response.setdefault("Cache-Control", "no-store")
    response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
    return response


@async_only_middleware
def policy_headers(get_response: Handler) -> Handler:
    """Adds the policies. Static files are served before this, so a browser may keep those."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        return with_policies(await get_response(request))

    return middleware


@async_only_middleware
def probes_at_any_host(get_response: Handler) -> Handler:
    """A probe knows the machine by an address other than the public one. Its view reads no Host."""

    async def middleware(request: HttpRequest) -> HttpResponseBase:
        if (match := route_to(request.path_info)) and match.view_name in PROBES:
            request.META["HTTP_HOST"] = "localhost"
        return await get_response(request)

    return middleware
