import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any, cast

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import AuthenticationError, Throttled

from agents import db, sse
from agents.api import errors
from agents.api.auth import BearerAuth, caller_afresh, token_of
from agents.api.throttle import throttle
from agents.api.v1 import answers, listing
from agents.api.v1.bodies import read_body
from agents.api.v1.errors import NO_RETRY, refuse
from agents.api.v1.following import Following
from agents.api.v1.replies import Answer
from agents.api.v1.requests import Completion
from agents.api.v1.responses.replies import ResponseAnswer
from agents.api.v1.responses.requests import ResponseRequest
from agents.api.v1.tools import ClientTools
from agents.callers import bearer_token_of
from agents.errors import Problem, Refusal
from agents.gateway.asking import prepare
from agents.gateway.storing import ClientAsk
from agents.models import Agent, Token
from agents.runner.lifecycle import current_runner
from stopproject.short_route import by_short_route

View = Callable[..., Awaitable[HttpResponseBase]]


def route(method: str | None) -> Callable[[View], Callable[..., Coroutine[Any, Any, Any]]]:
    """The view is passed the caller's token, and refuses in OpenAI's words."""

    def decorate(view: View) -> Callable[..., Coroutine[Any, Any, Any]]:
        @csrf_exempt
        @wraps(view)
        async def guarded(request: HttpRequest, /, **kwargs: Any) -> HttpResponseBase:
            try:
                token = await _admit(request)
                if method and request.method != method:
                    raise Refusal(405, "method_not_allowed", f"Use {method}.")
                return await view(request, token, **kwargs)
            except errors.HANDLED as error:
                return refuse(errors.refusal_of(error), errors.headers_for(error))

        return guarded

    return decorate


@route("GET")
async def list_models(request: HttpRequest, token: Token) -> JsonResponse:
    return JsonResponse({"object": "list", "data": await db.read(listing.models_for, token)})


@route("GET")
async def get_model(request: HttpRequest, token: Token, model: str) -> JsonResponse:
    return JsonResponse(await db.read(listing.model_named, token, model))


@by_short_route
@route("POST")
async def complete(request: HttpRequest, token: Token) -> HttpResponseBase:
    body = await read_body(request, Completion)
    following = await _submit(token, body, ClientTools())
    return await _reply(request, following, Answer(following.run_id, body), body.stream)


@by_short_route
@route("POST")
async def respond(request: HttpRequest, token: Token) -> HttpResponseBase:
    body, tools = await read_body(request, ResponseRequest), ClientTools()
    following = await _submit(token, body, tools)
    answer = ResponseAnswer(following.run_id, body, tools)
    return await _reply(request, following, answer, body.stream)


@route(None)
async def unknown_route(request: HttpRequest, token: Token) -> JsonResponse:
    message = "Only /v1/models, POST /v1/chat/completions and POST /v1/responses are served."
    raise Refusal(404, "route_not_found", message)


async def _admit(request: HttpRequest) -> Token:
    if (secret := bearer_token_of(request)) is None:
        raise AuthenticationError
    request.auth = await BearerAuth().authenticate(request, secret)  # type: ignore[attr-defined]
    if not throttle.allow_request(request):
        raise Throttled(throttle.wait())  # type: ignore[arg-type]
    return cast(Token, token_of(request))


async def _submit(
    token: Token, body: Completion | ResponseRequest, tools: ClientTools
) -> Following:
    def read() -> tuple[ClientAsk, bool, bool]:
        asked = body.read(token, tools)
        ask, is_structured = prepare(token, asked), "response_format" in asked.options
        return ask, is_structured, is_structured and _has_own_tools(ask.agent)

    ask, is_structured, may_take_rounds = await db.read(read)
    # The request's task ends with its connection, streamed or not.
    run = await current_runner().submit(ask, tether=asyncio.current_task())
    return Following(run.pk, is_structured, may_take_rounds)


def _has_own_tools(agent: Agent) -> bool:
    return not agent.is_bare and bool(agent.tools or agent.delegates.exists())


async def _reply(
    request: HttpRequest, following: Following, form: answers.Format, is_stream: bool | None
) -> HttpResponseBase:
    response: HttpResponseBase
    try:
        if is_stream:
            await following.begun()
            response = sse.response(answers.stream(following, form, lambda: caller_afresh(request)))
        else:
            response = JsonResponse(form.whole(await following.whole(), await following.outcome()))
    except (Problem, *db.OUTAGE) as error:
        # The client would otherwise run it again, tools and all.
        response = refuse(errors.refusal_of(error), NO_RETRY)
    response["X-Request-Id"] = str(following.run_id)
    return response


urlpatterns = [
    path("models", list_models),
    path("models/<path:model>", get_model),
    path("chat/completions", complete),
    path("responses", respond),
    re_path("", unknown_route),
]
