"""Only stops and streams go round the middleware, and every route is guarded either way."""

from collections import defaultdict
from uuid import uuid4

import pytest

from agents.api.parser import FORM
from stopproject.short_route import API_PREFIXES, short_route_to
from tests.support.routes import PUBLIC, ROUTES

SECURITY_HEADERS = [
    "Content-Security-Policy",
    "Cross-Origin-Opener-Policy",
    "Referrer-Policy",
    "Strict-Transport-Security",
    "X-Content-Type-Options",
    "X-Frame-Options",
]


@pytest.fixture(scope="module")
def routes():
    """The method and path of each, with ids of nothing, and whether it is public."""
    ids = defaultdict(uuid4, group=1, person=1)
    every = [(*route.format_map(ids).split(), who == PUBLIC) for route, who in ROUTES.items()]
    return [r for r in every if r[1].startswith(API_PREFIXES) or short_route_to(r[1])]


@pytest.mark.parametrize(("accept", "sends"), [("*/*", set()), ("text/event-stream", {"messages"})])
def test_only_the_stops_and_streams_of_the_api_go_round(routes, accept, sends):
    paths = [path for _, path, _ in routes if path.startswith(API_PREFIXES)]

    short = {path.rpartition("/")[2] for path in paths if short_route_to(path, accept)}

    streams = {"events", "completions", "responses", *sends}
    assert short == {"stop", "abort", "skip", "stop-all", *streams}


def test_a_foreign_host_is_refused(routes, client):
    statuses = {
        client.generic(method, path, headers={"Host": "gpu-box"}).status_code
        for method, path, _ in routes
    }

    assert statuses == {400}


@pytest.mark.parametrize(
    "headers",
    [{"X-CSRFToken": ""}, {"X-CSRFToken": "a" * 32}, {"Origin": "https://elsewhere.test"}],
    ids=["no token", "wrong token", "foreign origin"],
)
def test_a_session_changes_nothing_without_proof_of_its_own_page(routes, root, headers):
    errors = {
        f"{method} {path}": root.site.request(method, path, headers=headers).json()["error"]
        for method, path, is_public in routes
        if method != "GET" and not is_public and not path.startswith("/v1")
    }

    assert errors == dict.fromkeys(errors, "csrf_failed")


def test_a_session_does_not_open_the_openai_routes(alice):
    assert alice.site.post("/v1/chat/completions", json={}).status_code == 401


@pytest.mark.parametrize("path", ["/api/stop-all", "/api/agents"])
def test_the_security_headers_are_those_of_a_page(client, settings, db, path):
    settings.SECURE_HSTS_SECONDS = 60

    def headers_of(path):
        response = client.get(path, secure=True, headers={"Host": "localhost"})
        return {name: response.get(name) for name in SECURITY_HEADERS}

    assert all(headers_of("/password/forgot").values())
    assert headers_of(path) == headers_of("/password/forgot")


def test_an_action_takes_a_multipart_form_by_either_route(alice, chat, provider):
    def post(action, **fields):
        parts = {name: (None, value) for name, value in fields.items()}
        return alice.site.post(f"/chats/{chat}/{action}", files=parts).status_code

    assert (post("send", text="Hello"), post("rename", title="Plans")) == (202, 204)


@pytest.mark.parametrize("accept", ["*/*", "text/event-stream"])
def test_a_send_is_refused_alike_by_either_route(alice, visitor, chat, accept):
    def refusal_of(site, headers):
        headers = headers | {"Accept": accept}
        response = site.post(f"/chats/{chat}/send", data={"text": "Hello"}, headers=headers)
        return response.status_code, response.json()["error"]

    assert refusal_of(visitor, {}) == (401, "not_signed_in")
    for forged in ({"X-CSRFToken": ""}, {"Origin": "https://elsewhere.test"}):
        assert refusal_of(alice.site, forged) == (403, "csrf_failed")


def test_the_reference_says_which_routes_take_a_form(visitor):
    paths = visitor.get("/api/openapi.json").json()["paths"]
    bodies = {path: paths[path].get("post", {}).get("requestBody", {}) for path in paths}

    with_form = {path for path, body in bodies.items() if FORM in body.get("content", {})}

    on_runs = {f"/api/runs/{{id}}/{verb}" for verb in ("stop", "continue", "retry", "regenerate")}
    others = {"/api/agent/{agentId}/abort", "/api/stop-all", "/api/search-services/{id}/check"}
    assert with_form == on_runs | others


@pytest.mark.parametrize("verb", ["continue", "retry", "regenerate"])
def test_a_buttons_form_starts_a_run_again(alice, answering, provider, verb):
    run, call = answering
    call.drop()
    alice.api.ended(run)

    alice.api.act(run, verb, data={"csrfmiddlewaretoken": "any", "model": "", "effort": "low"})

    assert provider.next_call().body["reasoning_effort"] == "low"
