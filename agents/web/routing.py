"""The WebSocket routes, which only this site's own pages may open."""

from typing import Any

from channels.routing import URLRouter
from channels.security.websocket import WebsocketDenier
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.http.request import split_domain_port, validate_host
from django.urls import path, re_path

from agents.web.consumers import StatusConsumer

# Django's stubs expect views here, where Channels takes applications.
_deny: Any = WebsocketDenier.as_asgi()
_status: Any = StatusConsumer.as_asgi()
socket_routes: list[Any] = [path("ws/status", _status), re_path("", _deny)]
_router = CookieMiddleware(URLRouter(socket_routes))


def is_same_origin(origin: str, host: str) -> bool:
    """Stricter than Channels' validator, which admits any port of an allowed host."""
    if settings.PUBLIC_URL and origin == settings.PUBLIC_URL:
        return True
    is_allowed = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return is_allowed and origin in {f"http://{host}", f"https://{host}"}


async def websocket_application(scope: Any, receive: Any, send: Any) -> None:
    headers = {name: value.decode("latin-1").lower() for name, value in scope["headers"]}
    is_ours = is_same_origin(headers.get(b"origin", ""), headers.get(b"host", ""))
    await (_router if is_ours else _deny)(scope, receive, send)
