from django.http import HttpRequest, HttpResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI, Swagger

from agents.api import (
    agents,
    attachments,
    chats,
    errors,
    people,
    runs,
    staff,
    transfer,
    turns,
    usage,
)
from agents.api.auth import BearerAuth, SessionAuth
from agents.api.throttle import throttle
from agents.errors import Refusal

api = NinjaAPI(
    title="stopproject",
    description="Chat with agents, and stop them.",
    urls_namespace="api",
    auth=[BearerAuth(), SessionAuth()],
    throttle=throttle,
    docs=Swagger(settings={"validatorUrl": None}),
)
errors.install_error_handlers(api)
for module in (agents, chats, attachments, runs, turns, usage, staff, transfer, people):
    api.add_router("", module.router)


@csrf_exempt
async def unknown_route(request: HttpRequest) -> HttpResponse:
    message = "There is no such route. /api/docs lists them; none ends with a slash."
    return errors.respond(request, Refusal(404, "route_not_found", message))


urlpatterns = [path("", api.urls), re_path("", unknown_route)]
