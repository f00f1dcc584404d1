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
    ClientText,
    Document,
    Import,
    McpServer,
    Member,
    Notification,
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
from tests.support.pictures import data_url
from tests.support.routes import ALLOWED, ROUTES, SIGN_IN
from tests.support.workspace import change_files


def a_source_in(chat):
    """Stores a finished run with a source, and returns what the source's address needs."""
    run = Run.objects.filter(conversation=chat).first()
    run.pk, run.state, run.ended_at, run.client_id = uuid4(), "done", run.created_at, ""
    run.loop_id = run.pk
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
    if path.startswith(("/api/my/agents/", "/api/tokens/", "/api/group-allowances/")):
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
        "image": ClientText.objects.create(conversation_id=chat, digest="a" * 32, text=data_url(1)),
        "person": bob.user.pk,
        "group": 1,
        "group_name": others[0].groups.create(name="Watchers").name,
        "group_id": Group.objects.create(name="Spenders").pk,
        "import": Import.objects.create(user=alice.user, size=1).pk,
        "offset": 0,
        "prompt": alice.user.saved_prompts.create(name="a", text="A").pk,
        "api_prompt": alice.user.saved_prompts.create(name="b", text="B").pk,
        "notification": Notification.objects.create(
            user=alice.user, conversation_id=chat, run_id=answering[0], kind="done"
        ).pk,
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
