"""Every route, stream and socket, sent each kind of person."""

import re
from uuid import uuid4

import pytest
from django.contrib.auth.models import Group, User
from django.core.files.base import ContentFile
from django.urls import URLResolver, get_resolver
from websockets.exceptions import InvalidStatus

from agents.models import (
    Agent,
    Attachment,
    Document,
    Import,
    McpServer,
    Member,
    Project,
    Provider,
    Run,
    SearchService,
    Step,
    Token,
)
from agents.own.trials import put_on_trial
from agents.people import tokens
from agents.web.routing import socket_routes
from tests.support.workspace import change_files

ALLOWED = "allowed"
SIGN_IN = "sign in"

# For a visitor, an outsider, a teammate who watches, one who takes part, staff, and the owner.
PUBLIC = (ALLOWED,) * 6
ANY_USER = (401, *[ALLOWED] * 5)
STAFF = (401, 403, 403, 403, ALLOWED, 403)
ADMIN = (401, *[403] * 5)
OWNER = (401, 404, 404, 404, 404, ALLOWED)
TAKING_PART = (401, 404, 404, ALLOWED, 404, ALLOWED)
STOPPERS = (401, 404, 404, ALLOWED, ALLOWED, ALLOWED)
MEMBERS = (401, 404, ALLOWED, ALLOWED, 404, ALLOWED)
READERS = (401, 404, *[ALLOWED] * 4)
# In the project, the one who watches may use it, and the one who takes part may edit it.
PROJECT_EDITORS = (401, 404, 403, ALLOWED, 404, ALLOWED)
PROJECT_OWNER = (401, 404, 403, 403, 404, ALLOWED)
ANY_USER_PAGE = (SIGN_IN, *ANY_USER[1:])
STAFF_PAGE = (SIGN_IN, *STAFF[1:])
ADMIN_PAGE = (SIGN_IN, *ADMIN[1:])

# In the order in which they are tried: those that take something away come last.
ROUTES = {
    "GET /healthz": PUBLIC,
    "GET /readyz": PUBLIC,
    "GET /metrics": (401,) * 6,
    "GET /login": PUBLIC,
    "POST /language": PUBLIC,
    "GET /api/docs": PUBLIC,
    "GET /api/openapi.json": PUBLIC,
    "GET /setup/{token}": (404,) * 6,
    "GET /": ANY_USER_PAGE,
    "GET /agents": ANY_USER_PAGE,
    "POST /agents/{agent}/pin": ANY_USER,
    "POST /agents/{agent}/unpin": ANY_USER,
    "GET /api/my/pinned-agents": ANY_USER,
    "PUT /api/my/pinned-agents/{agent}": ANY_USER,
    "DELETE /api/my/pinned-agents/{agent}": ANY_USER,
    "GET /agents/{agent}": ANY_USER_PAGE,
    "GET /agents/{agent}/models": ANY_USER,
    "GET /agents/{agent}/tools": ANY_USER,
    "GET /agents/{agent}/remarks": ANY_USER,
    "GET /my/agents": ANY_USER_PAGE,
    "GET /my/new-agent": ANY_USER_PAGE,
    "GET /my/agents/{own_agent}": (SIGN_IN, *OWNER[1:]),
    "POST /my/agents/{own_agent}/share": OWNER,
    "POST /my/agents/{own_agent}/unshare": OWNER,
    "POST /my/agents/{own_agent}/restore": (SIGN_IN, *OWNER[1:]),
    "POST /my/agents/{spare_agent}/delete": (SIGN_IN, *OWNER[1:]),
    "POST /agents/{lent_agent}/leave": (SIGN_IN, *OWNER[1:]),
    "POST /trials": ANY_USER,
    "POST /trials?team": STAFF,
    "POST /trials?agent={own_agent}": OWNER,
    "GET /trials/{trial}": (SIGN_IN, *OWNER[1:]),
    "GET /manage/member-agents": STAFF_PAGE,
    "GET /manage/member-agents/{own_agent}": STAFF_PAGE,
    "GET /api/my/agents": ANY_USER,
    "POST /api/my/agents": ANY_USER,
    "GET /api/my/agents/{own_agent}": OWNER,
    "GET /api/agents/{own_agent}/documents": (401, 403, 403, 403, ALLOWED, ALLOWED),
    "PATCH /api/my/agents/{own_agent}": OWNER,
    "DELETE /api/my/agents/{own_agent}": OWNER,
    "POST /api/agents/{other_lent_agent}/leave": OWNER,
    "GET /api/member-agents": STAFF,
    "GET /api/member-agents/limits": ANY_USER,
    "PATCH /api/member-agents/limits": STAFF,
    "GET /preview": ANY_USER,
    "GET /preview/diagrams.js": ANY_USER,
    "GET /chats": ANY_USER_PAGE,
    "GET /settings": ANY_USER_PAGE,
    "GET /settings/prompts": ANY_USER_PAGE,
    "GET /settings/prompts/new": ANY_USER_PAGE,
    "GET /settings/prompts/{prompt}": (SIGN_IN, *OWNER[1:]),
    "POST /settings/prompts/{prompt}": (SIGN_IN, *OWNER[1:]),
    "POST /settings/prompts/{prompt}/delete": (SIGN_IN, *OWNER[1:]),
    "GET /password": ANY_USER_PAGE,
    "GET /people": ADMIN_PAGE,
    "GET /join": (404,) * 6,
    "GET /password/forgot": PUBLIC,
    "GET /password/reset": (404,) * 6,
    "POST /oidc/login": (404,) * 6,
    "GET /oidc/callback": (404,) * 6,
    "POST /oidc/connect": (SIGN_IN, *[404] * 5),
    "POST /oidc/disconnect": (SIGN_IN, *[404] * 5),
    "GET /tokens": ANY_USER_PAGE,
    "POST /tokens/{page_token}/revoke": (SIGN_IN, *OWNER[1:]),
    "GET /people/{person}": ADMIN_PAGE,
    "POST /people/{person}/deactivate": ADMIN_PAGE,
    "POST /people/{person}/reactivate": ADMIN_PAGE,
    "POST /people/{person}/reset-link": ADMIN_PAGE,
    "GET /people/invites": ADMIN_PAGE,
    "POST /people/invites/{invite}/revoke": ADMIN_PAGE,
    "GET /people/groups": ADMIN_PAGE,
    "POST /people/groups/{group}/delete": ADMIN_PAGE,
    "GET /api/people": ADMIN,
    "POST /api/people": ADMIN,
    "PATCH /api/people/{username}": ADMIN,
    "POST /api/people/{username}/reset-link": ADMIN,
    "GET /api/groups": ADMIN,
    "POST /api/groups": ADMIN,
    "DELETE /api/groups/{group}": ADMIN,
    "GET /api/invites": ADMIN,
    "POST /api/invites": ADMIN,
    "DELETE /api/invites/{invite}": ADMIN,
    "POST /api/join": PUBLIC,
    "POST /api/password/forgot": PUBLIC,
    "POST /api/password/reset": PUBLIC,
    "GET /api/tokens": ANY_USER,
    "POST /api/tokens": ANY_USER,
    "DELETE /api/tokens/{api_token}": OWNER,
    "GET /transfer": ANY_USER_PAGE,
    "POST /transfer/upload": ANY_USER,
    "POST /transfer/begin": ANY_USER,
    "POST /transfer/{import}/{offset}/upload": OWNER,
    "GET /transfer/status": ANY_USER,
    "POST /transfer/cancel": ANY_USER,
    "GET /api/models": ANY_USER,
    "GET /api/tools": ANY_USER,
    "GET /api/member-tools": STAFF,
    "PUT /api/member-tools": STAFF,
    "DELETE /api/member-tools/{path}": STAFF,
    "GET /api/me": ANY_USER,
    "PATCH /api/me": ANY_USER,
    "GET /api/prompts": ANY_USER,
    "POST /api/prompts": ANY_USER,
    "GET /api/prompts/{api_prompt}": OWNER,
    "PATCH /api/prompts/{api_prompt}": OWNER,
    "DELETE /api/prompts/{api_prompt}": OWNER,
    "GET /api/export": ANY_USER,
    "GET /api/conversations/{chat}/export": READERS,
    "POST /api/import/upload": ANY_USER,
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
    "GET /manage/connectors": STAFF_PAGE,
    "GET /manage/connectors/add": ADMIN_PAGE,
    "GET /manage/connectors/new-server": ADMIN_PAGE,
    "GET /manage/connectors/mcp/{connector}": ADMIN_PAGE,
    "POST /manage/connectors/mcp/{connector}/check": ADMIN,
    "GET /manage/connectors/mcp/{connector}/remove": ADMIN_PAGE,
    "GET /manage/connectors/mcp/{remote}/sign-in": ADMIN_PAGE,
    "POST /manage/connectors/mcp/{remote}/disconnect": ADMIN_PAGE,
    "GET /connections": ANY_USER_PAGE,
    # Only staff may use this server's tools.
    "POST /connections/{remote}/connect": (SIGN_IN, 404, 404, 404, ALLOWED, 404),
    "GET /connections/{remote}/callback/{issuer}": (SIGN_IN, 404, 404, 404, ALLOWED, 404),
    "POST /connections/{remote}/disconnect": ANY_USER_PAGE,
    "GET /api/connections": ANY_USER,
    "DELETE /api/connections/{remote}": (401, *[404] * 5),
    "GET /api/mcp-servers/{remote}/sign-in": ADMIN,
    "PATCH /api/mcp-servers/{remote}/sign-in": ADMIN,
    "DELETE /api/mcp-servers/{remote}/connections": ADMIN,
    "GET /manage/connectors/search": STAFF_PAGE,
    "POST /manage/connectors/search/check": STAFF,
    "GET /manage/connectors/search/remove": STAFF_PAGE,
    "GET /manage/member-tools": STAFF_PAGE,
    "POST /manage/member-tools/withdraw": STAFF_PAGE,
    "GET /manage/new-provider": STAFF_PAGE,
    "GET /manage/providers/{provider}": STAFF_PAGE,
    "POST /manage/providers/{provider}/test": STAFF,
    "POST /manage/providers/{provider}/stop-check": STAFF,
    "POST /manage/new-provider/test": STAFF,
    "POST /manage/new-provider/stop-check": STAFF,
    "GET /manage/providers/{provider}/models": STAFF_PAGE,
    "GET /manage/providers/{provider}/model": STAFF_PAGE,
    "POST /manage/providers/{provider}/offer": STAFF,
    "GET /manage/providers/{provider}/remove": STAFF_PAGE,
    "GET /usage": ANY_USER_PAGE,
    "GET /console": STAFF_PAGE,
    "GET /console/live": STAFF,
    "POST /console/pause": STAFF,
    "GET /console/audit": STAFF_PAGE,
    "GET /manage/allowances": STAFF_PAGE,
    "GET /status": ANY_USER,
    "GET /chats/{chat}": (SIGN_IN, *READERS[1:]),
    "GET /chats/{chat}/changes": READERS,
    "GET /chats/{chat}/earlier/{step}": READERS,
    "GET /chats/{chat}/later/{run}/{step}": READERS,
    "GET /chats/{chat}/files": READERS,
    "GET /chats/{chat}/files/preview?path={path}": READERS,
    "GET /chats/{chat}/files/linked?path={path}": READERS,
    "GET /runs/{run}/files": READERS,
    "GET /runs/{run}/files/preview?path={path}": READERS,
    "GET /runs/{run}/files/diff?path={path}": READERS,
    "GET /runs/{run}/files/linked?path={path}": READERS,
    "POST /runs/{run}/undo": TAKING_PART,
    "POST /runs/{run}/redo": TAKING_PART,
    "POST /chats/{chat}/file": MEMBERS,
    "POST /chats/{chat}/share": OWNER,
    "POST /chats/{chat}/unshare": OWNER,
    "GET /chats/{chat}/project": READERS,
    "GET /chats/{chat}/projects": OWNER,
    "POST /chats/{chat}/move": OWNER,
    "GET /projects": ANY_USER_PAGE,
    "GET /projects/new": ANY_USER_PAGE,
    "GET /projects/{project}": (SIGN_IN, *MEMBERS[1:]),
    "GET /projects/{project}/chat?agent={agent}": (SIGN_IN, *MEMBERS[1:]),
    "POST /projects/{project}/rename": PROJECT_EDITORS,
    "POST /projects/{project}/instructions": PROJECT_EDITORS,
    "POST /projects/{project}/share": PROJECT_OWNER,
    "POST /projects/{project}/unshare": PROJECT_OWNER,
    "GET /api/projects": ANY_USER,
    "POST /api/projects": ANY_USER,
    "GET /api/projects/{project}": MEMBERS,
    "PATCH /api/projects/{project}": PROJECT_EDITORS,
    "GET /api/attachments/{project_file}": MEMBERS,
    "POST /api/projects/{project}/files/upload": PROJECT_EDITORS,
    "PUT /api/projects/{project}/members/{username}": PROJECT_OWNER,
    "PUT /api/projects/{project}/groups/{readers}": PROJECT_OWNER,
    "DELETE /api/projects/{project}/members/{username}": PROJECT_OWNER,
    "DELETE /api/projects/{project}/groups/{readers}": PROJECT_OWNER,
    # The editor has removed it before the owner asks, and the owner is no member.
    "POST /projects/{project}/files/{project_file}/remove": (*PROJECT_EDITORS[:-1], 404),
    "DELETE /api/projects/{project}/files/{spare_file}": (*PROJECT_EDITORS[:-1], 404),
    "POST /projects/{left_project}/leave": (*MEMBERS[:-1], 404),
    "POST /projects/{project}/delete": PROJECT_OWNER,
    "DELETE /api/projects/{spare_project}": PROJECT_OWNER,
    "SOCKET /ws/status": (403, 404, *[ALLOWED] * 4),
    "POST /chats/{chat}/send": TAKING_PART,
    "POST /chats/{chat}/tools": TAKING_PART,
    "POST /chats/{chat}/rename": OWNER,
    "GET /runs/{run}/stream": READERS,
    "POST /runs/{run}/retry": TAKING_PART,
    "POST /runs/{run}/discard": TAKING_PART,
    "POST /runs/{run}/keep-running": TAKING_PART,
    "POST /runs/{run}/continue": TAKING_PART,
    "POST /runs/{run}/wrap-up": TAKING_PART,
    "POST /runs/{run}/revise": TAKING_PART,
    "POST /runs/{run}/select": TAKING_PART,
    "POST /runs/{run}/reword": TAKING_PART,
    "POST /runs/{run}/withdraw": TAKING_PART,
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
    "GET /api/agents/{agent}": STAFF,
    "PATCH /api/agents/{agent}": STAFF,
    "DELETE /api/agents/{agent}": STAFF,
    "GET /api/agents/{agent}/documents": STAFF,
    "POST /api/agents/{agent}/documents/upload": STAFF,
    "POST /api/documents/{spare_document}/reindex": STAFF,
    "DELETE /api/documents/{spare_document}": STAFF,
    "GET /api/mcp-servers": ADMIN,
    "POST /api/mcp-servers": ADMIN,
    "POST /api/import/mcp-servers": ADMIN,
    "GET /api/mcp-servers/{connector}": ADMIN,
    "PATCH /api/mcp-servers/{connector}": ADMIN,
    "POST /api/mcp-servers/{connector}/check": ADMIN,
    "DELETE /api/mcp-servers/{connector}": ADMIN,
    "GET /api/search-services": STAFF,
    "POST /api/search-services": STAFF,
    "GET /api/search-services/{search}": STAFF,
    "PATCH /api/search-services/{search}": STAFF,
    "POST /api/search-services/{search}/check": STAFF,
    "DELETE /api/search-services/{search}": STAFF,
    "GET /api/providers": STAFF,
    "POST /api/providers": STAFF,
    "GET /api/providers/{provider}": STAFF,
    "PATCH /api/providers/{provider}": STAFF,
    "GET /api/providers/{provider}/models": STAFF,
    "PATCH /api/providers/{provider}/models": STAFF,
    "POST /api/providers/{provider}/test": STAFF,
    "POST /api/providers/{provider}/stop-check": STAFF,
    "GET /v1/models": ANY_USER,
    "GET /v1/models/{agent}": ANY_USER,
    "POST /v1/chat/completions": ANY_USER,
    "GET /api/conversations": ANY_USER,
    "POST /api/conversations": ANY_USER,
    "PATCH /api/conversations/{chat}": OWNER,
    "PUT /api/conversations/{chat}/members/{username}": OWNER,
    "PUT /api/conversations/{chat}/groups/{group_name}": OWNER,
    "POST /api/attachments/upload": ANY_USER,
    "GET /api/attachments": ANY_USER,
    "GET /api/attachments/{attachment}": READERS,
    "DELETE /api/attachments/{unsent}": OWNER,
    "PUT /api/runs/{run}/keep-running": TAKING_PART,
    "POST /api/runs/{run}/retry": TAKING_PART,
    "POST /api/runs/{run}/discard": TAKING_PART,
    "GET /api/conversations/{chat}": READERS,
    "POST /api/conversations/{chat}/messages": TAKING_PART,
    "GET /api/runs/{run}": READERS,
    "GET /api/conversations/{chat}/files": READERS,
    "GET /api/conversations/{chat}/files/{path}": READERS,
    "GET /api/runs/{run}/changes/{path}": READERS,
    "POST /api/runs/{run}/undo": TAKING_PART,
    "POST /api/runs/{run}/redo": TAKING_PART,
    "GET /api/runs/{run}/sources": READERS,
    "GET /runs/{cited}/sources/{number}": (SIGN_IN, *READERS[1:]),
    "GET /api/runs/{run}/events": READERS,
    "POST /api/runs/{run}/steps/{step}/approve": OWNER,
    "POST /api/runs/{run}/steps/{step}/deny": OWNER,
    "GET /api/runs/{run}/questions": OWNER,
    "POST /api/runs/{run}/questions/{step}/answer": OWNER,
    "POST /runs/{run}/questions/{step}": OWNER,
    "POST /api/runs/{run}/steps/{step}/skip": TAKING_PART,
    "POST /api/runs/{run}/continue": TAKING_PART,
    "POST /api/runs/{run}/wrap-up": TAKING_PART,
    "POST /api/runs/{run}/regenerate": TAKING_PART,
    "POST /api/runs/{run}/edit": TAKING_PART,
    "POST /api/runs/{run}/select": TAKING_PART,
    "PATCH /api/runs/{run}": TAKING_PART,
    "DELETE /api/runs/{run}": TAKING_PART,
    "POST /api/runs/{run}/stop": STOPPERS,
    "POST /api/agent/{agent}/abort": ANY_USER,
    "POST /api/stop-all": STAFF,
    "DELETE /api/conversations/{chat}/members/{username}": OWNER,
    "DELETE /api/conversations/{chat}/groups/{group_name}": OWNER,
    "DELETE /api/conversations/{spare}": OWNER,
    "POST /chats/{chat}/delete": OWNER,
    "DELETE /api/providers/{provider}": STAFF,
    "POST /manage/agents/{agent}/retire": STAFF_PAGE,
    "POST /manage/agents/{agent}/restore": STAFF_PAGE,
    "POST /logout": (SIGN_IN,) * 6,
}


def a_source_in(chat):
    """Stores a finished run with a source, and returns what the source's address needs."""
    run = Run.objects.filter(conversation=chat).first()
    run.pk, run.state, run.ended_at, run.client_id = uuid4(), "done", run.created_at, ""
    Run.objects.bulk_create([run])
    source = {"title": "A", "url": "https://a.test/", "passage": "Words", "is_used": True}
    run.steps.create(agent_id="assistant", sources=[source])
    return {"cited": run.pk, "number": 1}


def some_connectors():
    """Their secrets cannot be read, so a check of either fails before it reaches anything."""
    server = McpServer.objects.create(id="tools", command="true", encrypted_secrets="lost")
    search = SearchService.objects.create(
        kind="searxng", base_url="http://search.test", encrypted_key="lost"
    )
    lost = {"encrypted_secrets": "lost", "encrypted_client_secret": "lost"}
    site = "https://notes.test"
    McpServer.objects.create(id="notes", url=f"{site}/mcp", issuer=site, client_id="a", **lost)
    return {"connector": server.pk, "search": search.pk, "remote": "notes", "issuer": "a"}


def agents_of(maker, lender):
    """Stores agents that are the maker's or shared with them, and returns what addresses need."""
    ids = {name: name for name in ("own_agent", "spare_agent", "lent_agent", "other_lent_agent")}
    for pk in ids:
        agent = Agent.objects.create(id=pk, name="Poet", owner=lender if "lent" in pk else maker)
        agent.people.set([maker] if "lent" in pk else [])
    return ids | {"trial": put_on_trial(maker, Agent(owner=maker, name="Poet"), []).pk}


def projects_of(owner, **roles):
    """Stores three projects, the first with two files, and returns what their addresses need."""
    ids = {"readers": Group.objects.create(name="Reviewers").name}
    for name in ("project", "left_project", "spare_project"):
        project = Project.objects.create(owner=owner, name="Report", instructions="Be brief.")
        ids[name] = project.pk
        for role, user in roles.items():
            project.members.create(user=user, role=role)
    for name in ("project_file", "spare_file"):
        file = Attachment(project_id=ids["project"], name=name, size=1, file=ContentFile(b"a", "a"))
        file.save()
        ids[name] = file.pk
    return ids


def outcome(client, method, path, chat):
    if method == "SOCKET":
        return socket_outcome(client, chat)
    fields = {"text": "Hi", "title": "Hi", "new_agent": "assistant", "agentId": "assistant"}
    fields |= {"username": "dan", "member": "erin", "role": "watch", "keepRunning": True}
    if method == "PATCH" and "conversations" in path:
        fields = {"title": "Hi"}
    if method == "PATCH" and "prompts" in path:
        fields = {"text": "Hi"}
    if path.endswith("/answer"):
        fields = {"action": "decline"}
    if path.startswith("/my/agents"):
        fields = {"name": "dan"}
    if path.startswith("/api/my/agents/"):
        fields = {}
    if "/projects/" in path:
        fields = {"name": "erin"} | ({} if method == "PATCH" else {"member": "erin", "role": "use"})
    is_json = path.startswith(("/api", "/v1"))
    options = {"json" if is_json else "data": fields} if method != "GET" else {}
    if "/projects/" in path and path.endswith("/upload"):
        options = {"files": {"file": ("a.bin", b"\0")}}
    if path.startswith("/v1") and client.token:
        options["headers"] = {"Authorization": f"Bearer {client.token}"}
    with client.stream(method, path, **options) as response:
        if response.headers.get("Location", "").startswith("/login"):
            return SIGN_IN
        # A conflict or a complaint about the body comes only after the check of who is asking.
        status = response.status_code
        return ALLOWED if status <= 400 or status in {409, 422} else status


def socket_outcome(client, chat):
    try:
        with client.socket(f"conversation={chat}") as socket:
            return 404 if socket.until(bool)["version"] is None else ALLOWED
    except InvalidStatus as refusal:
        return refusal.response.status_code


@pytest.mark.timeout(600)
@pytest.mark.slow
def test_each_route_admits_only_whom_it_should(
    visitor, bob, walt, tess, sam, alice, chat, provider, request
):
    # The answer must stay live for the whole walk, or Retry would start another.
    Provider.objects.update(silence_timeout=600)
    answering = request.getfixturevalue("answering")
    visitor.submit("/login")
    visitor.token, clients = None, [visitor]
    for person in (bob, walt, tess, sam, alice):
        person.site.token = Token.objects.issue(person.user)
        clients.append(person.site)
    others = [User.objects.create_user(name) for name in ("dan", "erin")]
    for user in (walt.user, tess.user, *others):
        role = "take_part" if user == tess.user else "watch"
        Member.objects.create(conversation_id=chat, user=user, role=role)
    sent, unsent = (
        Attachment.objects.create(
            uploader=alice.user, conversation_id=pk, size=1, file=ContentFile(b"a", "a")
        )
        for pk in (chat, None)
    )
    step = Step.objects.get()
    change_files(answering[0], {"a.txt": b"a"})
    ids = {
        **a_source_in(chat),
        **agents_of(alice.user, others[0]),
        **projects_of(alice.user, use=walt.user, edit=tess.user),
        "chat": chat,
        "spare": alice.api.new_conversation(),
        "run": answering[0],
        "step": step.pk,
        "path": "a.txt",
        "document": Document.objects.create(agent_id="assistant", file="a", state="ready").pk,
        "spare_document": Document.objects.create(agent_id="assistant", file="b", state="ready").pk,
        "provider": Provider.objects.create(kind="environment").pk,
        **some_connectors(),
        "attachment": sent.pk,
        "unsent": unsent.pk,
        "person": bob.user.pk,
        "group": 1,
        "group_name": others[0].groups.create(name="Watchers").name,
        "import": Import.objects.create(user=alice.user, size=1).pk,
        "offset": 0,
        "prompt": alice.user.saved_prompts.create(name="a", text="A").pk,
        "api_prompt": alice.user.saved_prompts.create(name="b", text="B").pk,
        "invite": uuid4(),
        "page_token": tokens.make(alice.user, "a")[0].pk,
        "api_token": tokens.make(alice.user, "b")[0].pk,
    }

    found = {}
    for route in ROUTES:
        filled = route.format(**ids, agent="assistant", token="guess", username="dan")
        found[route] = tuple(outcome(client, *filled.split(), chat) for client in clients)

    assert found == ROUTES


def paths_in(patterns, prefix="/"):
    for pattern in patterns:
        if not isinstance(pattern, URLResolver):
            yield prefix + str(pattern.pattern)
        elif pattern.app_name != "admin":
            yield from paths_in(pattern.url_patterns, prefix + str(pattern.pattern))


def test_no_route_is_missing_from_the_table():
    served = {
        re.sub("<.*?>", "*", path)
        for path in paths_in([*get_resolver().url_patterns, *socket_routes])
    }

    assert served - {"/api/", "/v1/"} == {
        re.sub("{.*?}", "*", route.split()[1].partition("?")[0]) for route in ROUTES
    }
