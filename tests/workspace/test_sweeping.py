"""Contents that nothing uses are freed, and so are all those of a deleted chat."""

from io import BytesIO
from itertools import pairwise
from types import SimpleNamespace
from uuid import uuid4

import pytest
from asgiref.sync import async_to_sync
from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone

from agents import db
from agents.backups import saving
from agents.chats import deleting
from agents.models import Blob, Conversation, FileChange, Run
from agents.runner import upkeep
from agents.sandbox.folders import Folders
from agents.workspace import quota, recording, sweeping
from tests.support.long_chats import store_chat
from tests.support.waiting import eventually
from tests.support.worker import WORKER
from tests.support.workspace import answer_changing, change_files, content_of, workspace_of

sweep = async_to_sync(sweeping.sweep)


def sizes():
    return sorted(Blob.objects.values_list("size", flat=True))


def set_live(run, is_live):
    state, ended_at = ("running", None) if is_live else ("done", timezone.now())
    Run.objects.filter(pk=run.pk).update(state=state, ended_at=ended_at, worker=WORKER)


@pytest.fixture
def run(alice):
    """A live run, which has replaced a file of its own, so that one content of two is unused."""
    run = store_chat(alice.user, turns=1, tool_calls=1).leaf.run
    set_live(run, True)
    change_files(run.pk, {"a": b"1"})
    FileChange.objects.all().delete()
    change_files(run.pk, {"a": b"22"})
    yield run
    set_live(run, False)


def test_what_no_change_names_is_freed_once_the_chat_is_at_rest(alice, run):
    [unrecorded] = recording.reserve(run.conversation_id, [content_of(b"333")])
    recording.fill(unrecorded, BytesIO(b"333"))
    names = list(Blob.objects.order_by("size").values_list("file", flat=True))
    sweep()
    assert sizes() == [1, 2, 3]

    set_live(run, False)
    Run.objects.update(is_undone=True)
    sweep()
    eventually(lambda: sizes() == [2, 3])  # The server's own chore may be the one at work.
    Blob.objects.update(created_at=timezone.now() - sweeping.WRITING_TIME)
    sweep()

    eventually(lambda: sizes() == [2])
    assert list(map(default_storage.exists, names)) == [False, True, False]
    alice.api.ok("POST", f"/api/runs/{run.pk}/redo")
    assert workspace_of(alice.api, run.conversation_id) == {"a": b"22"}
    assert not Blob.objects.filter(is_kept=False).exists()


def test_a_run_that_starts_as_the_sweep_begins_keeps_every_content(run, monkeypatch):
    read = db.read

    async def read_between_two_runs(query, *arguments):
        monkeypatch.setattr(db, "read", read)
        await db.write(set_live, run, True)
        return run.conversation_id

    monkeypatch.setattr(db, "read", read_between_two_runs)

    sweep()

    assert list(Blob.objects.values_list("is_whole", "is_kept")) == [(True, False)] * 2


def test_a_backup_holds_a_content_that_is_replaced_while_it_is_made(run, monkeypatch, tmp_path):
    fill = saving._fill

    def end_the_run_and_fill(zipped):
        Blob.objects.count()  # The snapshot begins.
        async_to_sync(db.write)(set_live, run, False)
        sweep()
        manifest = fill(zipped)
        names.extend(zipped.namelist())
        return manifest

    names = []
    monkeypatch.setattr(saving, "_fill", end_the_run_and_fill)

    manifest = saving.save_backup(tmp_path / "a.zip")

    assert sum("uploads/workspaces/" in name for name in names) == manifest.rows["agents.blob"] == 2


def test_people_see_what_they_store_until_the_chat_or_they_are_deleted(
    alice, bob, root, chat, provider
):
    answer_changing(alice.api, provider, chat, {f"{n}": bytes(n) for n in range(1, 121)})
    answer_changing(bob.api, provider, bob.api.new_conversation(), {"a": bytes(2048)})
    names = list(Blob.objects.values_list("file", flat=True))
    assert "take 7.1\xa0KB of 5.0\xa0GB" in alice.site.get("/usage").text
    assert quota.room_for(bob.user.pk) == settings.FILE_QUOTA_BYTES - 2048

    alice.api.delete(f"/api/conversations/{chat}")
    assert quota.stored_for(alice.user.pk) == 0
    assert "Files that agents made" not in alice.site.get("/usage").text
    page = f"/admin/auth/user/{bob.user.pk}/delete/"
    root.site.submit(page, post="yes")

    eventually(lambda: not (Blob.objects.exists() or FileChange.objects.exists()))
    assert not any(map(default_storage.exists, names))


def test_a_runs_changes_are_removed_a_batch_at_a_time(run, monkeypatch):
    monkeypatch.setattr(deleting, "CHANGES_AT_ONCE", 2)
    change_files(run.pk, dict.fromkeys("bcde", b"22"))
    set_live(run, False)

    counts = [5]
    while deleting.remove_some(run.conversation_id):
        counts.append(FileChange.objects.count())

    assert max(a - b for a, b in pairwise(counts)) == 2


async def test_a_worker_drops_its_working_folders_of_deleted_chats(alice, tmp_path):
    kept, hidden = [(await db.write(store_chat, alice.user, turns=1)).pk for _ in range(2)]
    await db.write(Conversation.objects.filter(pk=hidden).update, deleted_at=timezone.now())
    folders = Folders(tmp_path, max_files=1, max_bytes=1)
    paths = []
    for chat_id in (kept, hidden, uuid4()):
        async with folders.lease(chat_id) as folder:
            await folder.bring_to({}, ["made"], None)
            paths.append(folder.path)

    await upkeep.forget_deleted_chats(SimpleNamespace(services=SimpleNamespace(folders=folders)))
    await folders.tidy()

    assert [path.exists() for path in paths] == [True, False, False]
    await folders.close()
