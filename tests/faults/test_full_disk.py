"""A full disk, as a limit on the size of the files that a process may write."""

import errno
import json
import random
import resource
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.db.models.signals import pre_save

from agents.backups.restoring import restore_backup
from agents.errors import Refusal
from agents.knowledge.uploads import add_document
from agents.models import Attachment, Conversation, Document, FilePart, storage
from agents.transfer import reading
from agents.transfer.chat_by_chat import import_file
from agents.transfer.rows import Importer
from stopproject import full_disk
from tests.commands.test_released import SECOND
from tests.support.server import MANAGE, environment
from tests.support.waiting import eventually

MIB = 2**20
REFUSAL = (503, {"error": "disk_full", "message": full_disk.MESSAGE})
EXPORT = (SECOND / "export.json").read_bytes()
IMAGE = b"\x89PNG\r\n\x1a\n"
WAYS_IN = [
    ("api", "/api/attachments/upload", "a.png", IMAGE),
    ("site", "/api/attachments/upload", "a.png", IMAGE),
    ("api", "/api/agents/assistant/documents/upload", "a.txt", b"Leave"),
    ("site", "/manage/agents/assistant/documents/upload", "b.txt", b"Leave"),
    ("api", "/api/import/upload", "a.json", EXPORT),
    ("site", "/transfer/upload", "a.json", EXPORT),
]


@contextmanager
def room_for(size, server):
    process = psutil.Process(server.process.pid)
    process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    try:
        yield
    finally:
        process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


def stored():
    files = {path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()}
    return files, [m.objects.count() for m in (Attachment, Document, Conversation, FilePart)]


def answer_of(response):
    return response.status_code, response.json()


@pytest.mark.parametrize(
    "size", [pytest.param(30_000, marks=pytest.mark.sqlite), 5 * MIB], ids=["stored", "arriving"]
)
def test_each_way_in_says_so_keeps_nothing_and_works_afterwards(start_server, sam, size):
    server, before = start_server(), stored()
    clients = {"api": sam.api_at(server), "site": sam.site_at(server)}

    def send_all():
        for client, path, name, start in WAYS_IN:
            yield clients[client].post(path, files={"file": (name, start.ljust(size))})

    with room_for(size // 2, server):
        assert list(map(answer_of, send_all())) == [REFUSAL] * len(WAYS_IN)
    assert stored() == before

    assert [response.is_success for response in send_all()] == [True] * len(WAYS_IN)
    assert clients["api"].get("/readyz").status_code == 200
    assert "Traceback" not in server.log


@pytest.mark.parametrize("path", ["/api/import/upload", "/login"])
def test_a_body_that_has_arrived_may_find_no_room_for_djangos_copy(start_server, alice, path):
    server, size = start_server(), 3 * MIB
    process = psutil.Process(server.process.pid)

    def body():
        yield b" " * size
        descriptors = Path(f"/proc/{process.pid}/fd")
        eventually(
            lambda: any(f.exists() and f.stat().st_size == size for f in descriptors.iterdir())
        )
        process.rlimit(resource.RLIMIT_FSIZE, (size - 1, resource.RLIM_INFINITY))

    assert answer_of(alice.api_at(server).post(path, content=body())) == REFUSAL
    assert "Traceback" not in server.log


def test_reading_and_exporting_need_no_room(start_server, alice, provider):
    server, image = start_server(), IMAGE.ljust(2 * MIB)
    api = alice.api_at(server)
    sent = Attachment.objects.create(
        uploader=alice.user, size=len(image), name="a.txt", text="A", file=ContentFile(image, "a")
    )
    run = api.say(api.new_conversation(), attachments=[str(sent.pk)])
    provider.next_call().say("Seen").finish()
    api.ended(run)

    with room_for(1, server):
        assert api.get(f"/api/attachments/{sent.pk}").content == image
        [chat] = api.ok("GET", "/api/export")["conversations"]
        small = api.post(f"/api/runs/{run}/stop", content=iter([b"{}"]))

    assert len(chat["attachments"][0]["data"]) > len(image)
    assert small.json()["aborted"] is False


@pytest.mark.sqlite
def test_the_last_of_the_disk_is_left_to_the_database(alice, assistant, monkeypatch, tmp_path):
    monkeypatch.setattr(storage, "SPARE_BYTES", shutil.disk_usage(settings.DATA_DIR).total)
    importer = Importer(alice.user.pk, "alice", frozenset(["assistant"]), "assistant")
    export = json.loads(EXPORT)
    del export["conversations"][0]  # The one with files, which would be refused for themselves.
    (tmp_path / "upload").write_text(json.dumps(export))
    before = stored()

    with pytest.raises(OSError, match="No space"):
        add_document(assistant, SimpleUploadedFile("a.txt", b"Leave"))
    with pytest.raises(Refusal, match="disk is full"), (tmp_path / "upload").open("rb") as file:
        import_file(file, importer)

    assert stored() == before


@pytest.mark.sqlite
def test_a_restore_with_no_room_is_refused_before_it_touches_the_database(alice, monkeypatch):
    monkeypatch.setattr(storage, "SPARE_BYTES", shutil.disk_usage(settings.DATA_DIR).total)

    with pytest.raises(OSError, match="No space"):
        restore_backup(SECOND / "backup.zip", keeps_own_secret=True)

    assert User.objects.get() == alice.user


def test_an_import_that_cannot_be_spooled_does_not_blame_the_file():
    importer = Importer(0, "alice", frozenset(["assistant"]), "assistant")

    full = patch.object(reading, "SpooledTemporaryFile", side_effect=OSError(errno.ENOSPC, "Full"))

    with full, pytest.raises(Refusal) as refusal, (SECOND / "export.json").open("rb") as file:
        import_file(file, importer)

    assert (refusal.value.status, refusal.value.to_json()) == REFUSAL


def test_a_file_whose_row_is_refused_is_not_kept(assistant, cleanup):
    def refuse(**kwargs):
        raise OperationalError("database or disk is full")

    before = stored()
    pre_save.connect(refuse, Document)
    cleanup.callback(pre_save.disconnect, refuse, Document)

    with pytest.raises(OperationalError):
        add_document(assistant, SimpleUploadedFile("a.txt", b"Leave"))

    assert stored() == before


@pytest.mark.slow
def test_a_backup_with_no_room_says_so_and_leaves_the_last_one(alice, tmp_path):
    backup = Path(shutil.copy(SECOND / "backup.zip", tmp_path))
    noise = ContentFile(random.randbytes(MIB), "a")
    Attachment.objects.create(uploader=alice.user, size=MIB, file=noise)

    result = subprocess.run(
        ["sh", "-c", 'ulimit -f 1000; exec "$@"', "sh", *MANAGE, "backup", backup],
        env=environment(),
        capture_output=True,
        text=True,
    )

    assert result.stderr == f"CommandError: {backup} cannot be written: File too large.\n"
    assert list(tmp_path.iterdir()) == [backup]
    assert backup.read_bytes() == (SECOND / "backup.zip").read_bytes()
