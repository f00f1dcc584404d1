from collections.abc import Callable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import Swagger

from agents.api import errors
from agents.api.auth import ANYBODY
from agents.api.openapi import DocumentedAPI
from agents.api.parser import BodyParser
from agents.api.throttle import throttle
from agents.errors import Refusal
from agents.responses import RefusalResponse
from agents.wording import Wording

api = DocumentedAPI(
    title="stopproject",
    description="Chat with agents, and stop them.",
    urls_namespace="api",
    auth=ANYBODY,
    parser=BodyParser(),
    throttle=throttle,
    docs=Swagger(settings={"validatorUrl": None}),
)
for kind in errors.HANDLED:
    api.add_exception_handler(kind, errors.respond)
for module in (
    "agent_pins",
    "agents",
    "own_agents",
    "documents",
    "providers",
    "connectors",
    "connections",
    "choices",
    "tools",
    "me",
    "notifications",
    "prompts",
    "chats",
    "projects",
    "attachments",
    "files",
    "runs",
    "loops",
    "questions",
    "turns",
    "notes",
    "check_ins",
    "usage",
    "staff",
    "transfer",
    "people",
):
    api.add_router("", f"agents.api.{module}.router")


@csrf_exempt
async def unknown_route(request: HttpRequest) -> HttpResponse:
    message = Wording("There is no such route. /api/docs lists them; none ends with a slash.")
    return errors.respond(request, Refusal(404, "route_not_found", message))


def _with_json_405(view: Callable[..., Any]) -> Callable[..., Any]:
    """Ninja refuses a wrong method in plain text."""

    @wraps(view)
    async def wrapped(request: HttpRequest, **kwargs: Any) -> Any:
        response = await view(request, **kwargs)
        if response.status_code == 405:
            allowed = response["Allow"]
            refusal = Refusal(405, "method_not_allowed", "Use {allowed}.", allowed=allowed)
            return RefusalResponse(refusal, {"Allow": allowed})
        return response

    return wrapped


routes, app, namespace = api.urls
for route in routes:
    if isinstance(route, URLPattern) and iscoroutinefunction(route.callback):
        route.callback = _with_json_405(route.callback)
# Django tries each in turn, and Stop is not to wait for the rest.
routes.sort(key=lambda route: getattr(route, "name", "") not in {"abort", "stop"})

urlpatterns = [path("", (routes, app, namespace)), re_path("", unknown_route)]
