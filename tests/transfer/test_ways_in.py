"""The page's parts, the API's one request, and the command."""

import io
import json
import socket
import sys
from datetime import timedelta
from uuid import uuid4

import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import transaction
from django.utils import timezone

from agents import db
from agents.errors import Refusal
from agents.models import Conversation, Import, ImportPart, Token
from agents.runner import upkeep, workers
from agents.transfer import chat_by_chat, importing_in_parts
from tests.support.server import Server, environment
from tests.support.waiting import PATIENCE, eventually
from tests.transfer.samples import linear_chatgpt

CHATS = [
    linear_chatgpt("First"),
    {"title": "Stub", "conversation_id": "s"},
    linear_chatgpt("Third"),
]
EXPORT = json.dumps(CHATS).encode()
REASON = "It lacks the field “mapping”."


@pytest.fixture
def worker():
    """A living worker, whose imports the server leaves alone."""
    with workers.alive(worker := uuid4()):
        yield worker


def titles():
    return sorted(Conversation.objects.values_list("title", flat=True))


@transaction.atomic
def sent(user, data=EXPORT, **changes):
    job = importing_in_parts.begin(user, "chats.json", len(data), "", "")
    importing_in_parts.add_part(user, job.pk, 0, data)
    Import.objects.update(**changes)
    return job


def status_when(person, words):
    return eventually(lambda: words in (text := person.site.get("/transfer/status").text) and text)


def test_parts_may_be_repeated_and_resumed_and_a_bad_chat_is_named(alice):
    data = EXPORT.ljust(importing_in_parts.PART_BYTES + 5)

    def begin():
        return alice.site.post("/transfer/begin", data={"name": "a.json", "size": len(data)}).json()

    first = begin()
    assert alice.site.post(first["next"], content=b"[").status_code == 422
    for _ in range(2):
        second = alice.site.post(first["next"], content=data[:-5]).json()
    assert begin() == second
    assert "Only part of a.json has been sent." in alice.site.get("/transfer").text
    for _ in range(2):
        assert alice.site.post(second["next"], content=data[-5:]).json()["next"] is None

    assert f"Conversation 2 (“Stub”): {REASON}" in status_when(alice, "Imported 2 chats.")
    assert titles() == ["First", "Third"]


def test_a_lost_workers_import_is_taken_over_where_it_was_with_no_page_open(alice, load, server):
    load(CHATS[:1])
    sent(alice.user, worker=uuid4(), outcome={"read": 1, "imported": 1})

    eventually(Import.objects.filter(state="done").exists)
    assert "already here" not in status_when(alice, "Imported 2 chats.")
    assert titles() == ["First", "Third"]


def test_a_file_of_no_use_says_why_on_the_page(alice):
    sent(alice.user, b"Hello")
    assert "neither a ZIP nor JSON" in status_when(alice, "Nothing was imported.")


def test_a_cancel_ends_an_import_after_the_chat_in_hand(alice, monkeypatch, worker):
    store = chat_by_chat.store
    job = sent(alice.user, worker=worker)
    with pytest.raises(Refusal, match="Another file"):
        importing_in_parts.begin(alice.user, "other.json", 1, "", "")
    monkeypatch.setattr(
        chat_by_chat, "store", lambda *a: importing_in_parts.cancel(alice.user) or store(*a)
    )

    importing_in_parts._import_parts(job.pk, worker)

    text = alice.site.get("/transfer/status").text
    assert ("was cancelled" in text, "Imported 1 chat." in text) == (True, True)
    assert titles() == ["First"]


async def test_the_parts_of_an_ended_or_forgotten_import_are_deleted(alice, bob, sam, worker):
    def prepare():
        for person in (alice, bob, sam):
            sent(person.user, worker=worker)
        importing_in_parts.cancel(alice.user)
        Import.objects.filter(user=bob.user).update(updated_at=timezone.now() - timedelta(days=2))
        return list(ImportPart.objects.order_by("job__created_at").values_list("file", flat=True))

    names = await db.write(prepare)
    await upkeep.clear_away_imports(None)

    assert await db.read(list, map(default_storage.exists, names)) == [False, False, True]


def test_the_api_takes_a_file_over_the_limit_on_uploads(alice):
    data = EXPORT.ljust(settings.MAX_UPLOAD_BYTES + 5 * 2**20)

    reply = alice.api.ok("POST", "/api/import/upload", files={"file": data})

    assert (reply["imported"], reply["skippedCount"]) == (2, 1)
    assert reply["skipped"] == [{"number": 2, "title": "Stub", "reason": REASON}]


def test_the_api_never_takes_part_of_a_file_for_the_whole(alice):
    reply = alice.api.post("/api/import/upload", files={"file": EXPORT[:-9]})

    assert (reply.status_code, reply.json()["error"]) == (422, "invalid_file")
    assert reply.json()["message"] == "The file is cut short. Download or export it again."
    assert titles() == ["First"]


def test_nobody_else_adds_to_an_import_sees_it_or_cancels_it(alice, bob):
    file = {"name": "mine.json", "size": len(EXPORT)}
    address = alice.site.post("/transfer/begin", data=file).json()["next"]

    assert bob.site.post(address, content=EXPORT).status_code == 404
    assert "mine.json" not in bob.site.post("/transfer/cancel").text
    assert list(Import.objects.values_list("state", "received")) == [("sending", 0)]


def test_a_deleted_persons_parts_go_with_them(alice, worker):
    sent(alice.user, worker=worker)
    name = ImportPart.objects.get().file.name

    alice.user.delete()

    assert not default_storage.exists(name)


@pytest.mark.parametrize(
    ("path", "is_known", "size"),
    [("import", False, 10**8), ("attachments", True, 10**8), ("import", True, 10**12)],
)
def test_any_other_large_body_is_refused_before_it_is_sent(alice, server, path, is_known, size):
    token = alice.api.headers["Authorization"] if is_known else "Bearer guess"
    assert b"HTTP/1.1 413 " in reply_to_announced(server, path, token, size)


@pytest.mark.slow
def test_a_large_file_with_no_room_is_refused_before_it_is_sent(alice, cleanup):
    with_no_room = (
        "import django; django.setup(); from agents.models import storage; "
        "storage.SPARE_BYTES = 2**60; from stopproject.cli import main; main()"
    )
    server = Server([sys.executable, "-c", with_no_room, "serve", "--port", "0"], environment())
    cleanup.callback(server.end)
    token = f"Bearer {Token.objects.issue(alice.user)}"

    assert b"disk_full" in reply_to_announced(server, "import", token, 10**9)


def reply_to_announced(server, path, token, size):
    head = f"Host: localhost\r\nAuthorization: {token}\r\nContent-Length: {size}"
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as client:
        client.sendall(f"POST /api/{path}/upload HTTP/1.1\r\n{head}\r\n\r\n".encode())
        return client.recv(4096)


def test_the_command_reports_what_it_did(alice, save):
    call_command("importchats", "alice", save(EXPORT), stdout=(out := io.StringIO()))
    assert out.getvalue().splitlines() == [
        "Chats imported: 2. Already here: 0.",
        f"Skipped: Conversation 2 (“Stub”): {REASON}",
    ]

    later = json.dumps([linear_chatgpt("First", turns=2), linear_chatgpt("Lost")]).encode()[:-9]
    with pytest.raises(CommandError, match="cut short"):
        call_command("importchats", "alice", save(later), stdout=(out := io.StringIO()))
    assert "New messages: 2, in 1 of those here." in out.getvalue()


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["nobody", __file__], "no active person called nobody"),
        (["alice", "missing.zip"], "is not a file"),
        (["alice", __file__, "--agent=other"], "agent does not exist"),
        (["alice", __file__], "neither a ZIP nor JSON"),
    ],
)
def test_the_command_says_what_is_wrong(alice, arguments, why):
    with pytest.raises(CommandError, match=why):
        call_command("importchats", *arguments)
