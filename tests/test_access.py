"""Every route, sent a visitor, an outsider, staff and the owner."""

import re

from django.urls import URLResolver, get_resolver

from agents.models import Document, Provider, Step

ALLOWED = "allowed"
SIGN_IN = "sign in"

PUBLIC = (ALLOWED,) * 4
ANY_USER = (401, ALLOWED, ALLOWED, ALLOWED)
STAFF = (401, 403, ALLOWED, 403)
OWNER = (401, 404, 404, ALLOWED)
OWNER_OR_STAFF = (401, 404, ALLOWED, ALLOWED)
ANY_USER_PAGE = (SIGN_IN, ALLOWED, ALLOWED, ALLOWED)
STAFF_PAGE = (SIGN_IN, 403, ALLOWED, 403)

# In the order in which they are tried: those that take something away come last.
ROUTES = {
    "GET /healthz": PUBLIC,
    "GET /readyz": PUBLIC,
    "GET /metrics": (401,) * 4,
    "GET /login": PUBLIC,
    "GET /api/docs": PUBLIC,
    "GET /api/openapi.json": PUBLIC,
    "GET /setup/{token}": (404,) * 4,
    "GET /": ANY_USER_PAGE,
    "GET /agents/{agent}": ANY_USER_PAGE,
    "GET /chats": ANY_USER_PAGE,
    "GET /password": ANY_USER_PAGE,
    "GET /people": (SIGN_IN, 403, 403, 403),
    "GET /model": STAFF_PAGE,
    "GET /model/progress": ANY_USER,
    "POST /model/start": STAFF,
    "POST /model/cancel": STAFF,
    "GET /manage/agents": STAFF_PAGE,
    "GET /manage/new-agent": STAFF_PAGE,
    "GET /manage/agents/{agent}": STAFF_PAGE,
    "GET /manage/agents/{agent}/documents": STAFF,
    "POST /manage/agents/{agent}/documents/upload": STAFF,
    "POST /manage/documents/{document}/reindex": STAFF,
    "POST /manage/documents/{document}/delete": STAFF,
    "GET /manage/new-provider": STAFF_PAGE,
    "GET /manage/providers/{provider}": STAFF_PAGE,
    "POST /manage/providers/{provider}/test": STAFF,
    "POST /manage/providers/{provider}/stop-check": STAFF,
    "GET /usage": ANY_USER_PAGE,
    "GET /console": STAFF_PAGE,
    "GET /console/live": STAFF,
    "POST /console/pause": STAFF,
    "GET /console/audit": STAFF_PAGE,
    "GET /manage/allowances": STAFF_PAGE,
    "GET /status": ANY_USER,
    "GET /chats/{chat}": (SIGN_IN, 404, ALLOWED, ALLOWED),
    "GET /chats/{chat}/changes": OWNER_OR_STAFF,
    "POST /chats/{chat}/send": OWNER,
    "POST /chats/{chat}/rename": OWNER,
    "GET /runs/{run}/stream": OWNER_OR_STAFF,
    "POST /runs/{run}/retry": OWNER,
    "POST /runs/{run}/discard": OWNER,
    "POST /runs/{run}/keep-running": OWNER,
    "POST /runs/{run}/continue": OWNER,
    "POST /runs/{run}/wrap-up": OWNER,
    "POST /runs/{run}/revise": OWNER,
    "POST /runs/{run}/select": OWNER,
    "POST /runs/{run}/reword": OWNER,
    "POST /runs/{run}/withdraw": OWNER,
    "GET /api/usage": ANY_USER,
    "GET /api/usage.csv": ANY_USER,
    "GET /api/console": STAFF,
    "GET /api/audit": STAFF,
    "PUT /api/pause": STAFF,
    "GET /api/allowances": STAFF,
    "PUT /api/allowances": STAFF,
    "DELETE /api/allowances/{username}": STAFF,
    "GET /api/agents": ANY_USER,
    "POST /api/agents": STAFF,
    "POST /api/conversations": ANY_USER,
    "GET /api/conversations/{chat}": OWNER_OR_STAFF,
    "POST /api/conversations/{chat}/messages": OWNER,
    "GET /api/runs/{run}": OWNER_OR_STAFF,
    "GET /api/runs/{run}/events": OWNER_OR_STAFF,
    "POST /api/runs/{run}/steps/{step}/approve": OWNER,
    "POST /api/runs/{run}/steps/{step}/deny": OWNER,
    "POST /api/runs/{run}/steps/{step}/skip": OWNER,
    "POST /api/runs/{run}/continue": OWNER,
    "POST /api/runs/{run}/wrap-up": OWNER,
    "POST /api/runs/{run}/regenerate": OWNER,
    "POST /api/runs/{run}/edit": OWNER,
    "POST /api/runs/{run}/select": OWNER,
    "PATCH /api/runs/{run}": OWNER,
    "DELETE /api/runs/{run}": OWNER,
    "POST /api/runs/{run}/stop": OWNER_OR_STAFF,
    "POST /api/agent/{agent}/abort": ANY_USER,
    "POST /api/stop-all": STAFF,
    "POST /chats/{chat}/delete": OWNER,
    "POST /logout": (SIGN_IN,) * 4,
}


def outcome(client, method, path):
    fields = {"text": "Hi", "title": "Hi", "new_agent": "assistant", "agentId": "assistant"}
    body = {"json" if path.startswith("/api") else "data": fields} if method != "GET" else {}
    with client.stream(method, path, **body) as response:
        if response.headers.get("Location", "").startswith("/login"):
            return SIGN_IN
        # A conflict or a complaint about the body comes only after the check of who is asking.
        is_allowed = response.status_code < 400 or response.status_code in {409, 422}
        return ALLOWED if is_allowed else response.status_code


def test_each_route_admits_only_whom_it_should(visitor, bob, sam, alice, chat, answering):
    visitor.submit("/login")
    clients = visitor, bob.site, sam.site, alice.site

    document = Document.objects.create(agent_id="assistant", name="a.txt", file="a", state="ready")
    ids = {
        "chat": chat,
        "run": answering[0],
        "step": Step.objects.get().pk,
        "document": document.pk,
    }

    ids["provider"] = Provider.objects.create(kind="environment").pk

    found = {}
    for route in ROUTES:
        filled = route.format(**ids, agent="assistant", token="guess", username="bob")
        found[route] = tuple(outcome(client, *filled.split()) for client in clients)

    assert found == ROUTES


def paths_in(patterns, prefix="/"):
    for pattern in patterns:
        if not isinstance(pattern, URLResolver):
            yield prefix + str(pattern.pattern)
        elif pattern.app_name != "admin":
            yield from paths_in(pattern.url_patterns, prefix + str(pattern.pattern))


def test_no_route_is_missing_from_the_table():
    served = {re.sub("<.*?>", "*", path) for path in paths_in(get_resolver().url_patterns)}

    assert served - {"/api/"} == {re.sub("{.*?}", "*", route.split()[1]) for route in ROUTES}
