import json

import pytest
from asgiref.sync import async_to_sync

from agents.connections.noticing import address_to_check
from agents.models import Connection, McpServer, encryption
from agents.tools.mcp_address import NeedsSignIn
from tests.support.oauth_server import OAuthServer

WHOAMI = ("notes__whoami", {})
LEFT_OUT = "The tools of notes need a sign-in, so they were not used."


@pytest.fixture
def start_remote(cleanup):
    def start(**options):
        remote = OAuthServer(**options)
        cleanup.callback(remote.close)
        return remote

    return start


@pytest.fixture
def add_remote(equip, root):
    """Adds and checks a server, and gives the assistant its tools."""

    def add(remote):
        equip("assistant", "mcp:notes")
        with pytest.raises(NeedsSignIn):
            check(McpServer.objects.create(id="notes", url=remote.url), root)
        return remote

    return add


@pytest.fixture
def notes(start_remote, add_remote):
    return add_remote(start_remote())


def check(server, admin):
    return async_to_sync(address_to_check)(server, admin.user)


def begin(site):
    """Presses Connect, and returns where the browser is sent."""
    response = site.post("/connections/notes/connect")
    assert response.status_code == 200, site.get("/connections").text
    return response.headers["Refresh"].removeprefix("0; url=")


def come_back(site, callback):
    """Returns the page that the person ends up on."""
    return site.get(callback.raw_path.decode(), follow_redirects=True).text


def connect(person, remote):
    callback = remote.allow(begin(person.site), person.user.username)
    assert "You are connected to notes." in come_back(person.site, callback)


def state_of(person):
    [connection] = person.api.ok("GET", "/api/connections")["connections"]
    return connection["state"]


def let_expire(person):
    row = Connection.objects.filter(user=person.user)
    stored = json.loads(encryption.decrypt(row.get().encrypted_tokens))
    stored["tokens"]["expires_at"] = 1
    row.update(encrypted_tokens=encryption.encrypt(json.dumps(stored)))


def note_of_answer(api, provider):
    """Returns the note of an answer that was offered no tools."""
    run = api.say(api.new_conversation())
    call = provider.next_call()
    call.say("Done").finish()
    run = api.ended(run)
    assert (run["state"], call.body.get("tools", [])) == ("done", [])
    return run["steps"][0]["note"]
