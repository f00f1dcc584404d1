"""A chat's workspace goes through an export with every version, and can be undone afterwards."""

import json
import random
import tracemalloc
from base64 import b64encode

import pytest
from django.core.files.storage import default_storage

from agents.models import Blob, Conversation, FileChange, Step
from agents.transfer import limits, mending
from agents.transfer.chat_by_chat import import_file
from agents.transfer.rows import Importer
from agents.workspace import recording
from agents.workspace.contents import open_content
from tests.support.workspace import answer_changing, change_files, content_of, workspace_of
from tests.transfer.test_routes import with_numbered_ids

ARCHIVE = b"PK\3\4" + bytes(40)
LARGE = random.Random(0).randbytes(1_300_000)
AT = "2025-01-01T00:00:00Z"


def export_of(files, contents=None):
    """Returns a chat whose one run made these files."""
    changes = [{"path": p, "before": None, "after": content_of(d).digest} for p, d in files]
    call = {"id": "s", "kind": "tool", "name": "run_code", "state": "done", "startedAt": AT}
    run = {"id": "r", "state": "failed", "createdAt": AT, "steps": [call], "changes": changes}
    pieces = [
        {"digest": content_of(named).digest, "data": b64encode(data).decode()}
        for named, data in ([(data, data) for _, data in files] if contents is None else contents)
    ]
    turn = {"id": "t", "text": "Go", "createdAt": AT, "runs": [run]}
    head = {"id": "c", "createdAt": AT, "updatedAt": AT, "leafId": "t"}
    return head | {"turns": [turn], "contents": pieces}


def test_every_version_comes_back_with_its_files_and_can_be_undone(
    alice, chat, provider, load, monkeypatch
):
    api = alice.api
    sent = api.ok("POST", "/api/attachments/upload", files={"file": ("my  data.zip", ARCHIVE)})
    made = {"my  data.zip": None, "copy.zip": ARCHIVE, "表/a.bin": LARGE, "b.bin": LARGE, "e": b""}
    answer_changing(api, provider, chat, made, api.say(chat, "Go", attachments=[sent["id"]]))
    old = answer_changing(api, provider, chat, {"b.bin": b"old"})
    new = api.act(old, "regenerate")
    answer_changing(api, provider, chat, {"b.bin": b"new"}, new)
    api.ok("POST", f"/api/runs/{new}/undo")
    image = {"path": "b.bin", **content_of(b"new")._asdict()}
    Step.objects.filter(run=new, kind="tool").update(images=[image], output="1", is_undoable=True)
    export = api.get("/api/export").content
    markdown = api.get("/api/export?format=markdown").text
    api.delete(f"/api/conversations/{chat}")
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", len(LARGE) // 2)

    (chat,) = load(export).conversation_ids

    assert len(export) < 1.4 * len(LARGE)
    assert sorted(Blob.objects.values_list("size", flat=True)) == [0, 3, 3, len(LARGE)]
    assert with_numbered_ids(api.ok("GET", "/api/export")) == with_numbered_ids(json.loads(export))
    assert (load(export).added_messages, Blob.objects.count()) == (0, 4)
    assert "- Deleted: my data.zip\n" in markdown
    assert "Files, since undone:\n\n- Changed: b.bin\n" in markdown
    first, old, new = Conversation.objects.get().runs.order_by("created_at")
    assert list(new.steps.filter(kind="tool").values_list("images", "output", "is_undoable")) == [
        ([image], "1", True)
    ]
    files = {path: data for path, data in made.items() if data is not None}
    assert workspace_of(api, chat) == files
    api.ok("POST", f"/api/runs/{new.pk}/redo")
    assert workspace_of(api, chat) == files | {"b.bin": b"new"}
    api.ok("POST", f"/api/runs/{old.pk}/select")
    assert workspace_of(api, chat) == files | {"b.bin": b"old"}
    api.ok("POST", f"/api/runs/{old.pk}/undo")
    api.ok("POST", f"/api/runs/{first.pk}/undo")
    assert workspace_of(api, chat) == {"my  data.zip": ARCHIVE}


def test_a_continued_answer_keeps_the_files_of_each_time_that_it_ran(alice, chat, provider, load):
    api, stopped = alice.api, alice.api.say(chat)
    provider.next_call().use(("no_such_tool", {}))
    provider.next_call()
    change_files(stopped, {"a": b"1"})
    api.stop(stopped)
    answer_changing(api, provider, chat, {"b": b"2"}, api.act(stopped, "continue"))
    export, markdown = (api.get(f"/api/export?format={each}") for each in ("json", "markdown"))
    api.delete(f"/api/conversations/{chat}")

    (chat,) = load(export.content).conversation_ids

    assert "Files:\n\n- Created: a\n\nFiles:\n\n- Created: b\n" in markdown.text
    assert workspace_of(api, chat) == {"a": b"1", "b": b"2"}


def test_a_chat_without_files_is_exported_with_no_word_of_them(alice, chat, provider):
    answer_changing(alice.api, provider, chat, {})

    export = alice.api.get("/api/export").text

    keys = ("changes", "isUndone", "isUndoable", "images", "output", "contents")
    assert [key for key in keys if f'"{key}":' in export] == []


@pytest.mark.parametrize(
    ("export", "words"),
    [
        (export_of([("../a", b"a")]), "not a file's path"),
        (export_of([("/etc/a", b"a")]), "not a file's path"),
        (export_of([("a", b"a"), ("./a", b"b")]), "the same path"),
        (export_of([("a", b"a"), ("a/b", b"b")]), "both a file and a folder"),
        (export_of([("a", b"ab")], [(b"ab", b"a")]), "is damaged"),
        (export_of([("a", b"ab")], [(b"ab", b"a"), (b"c", b"c"), (b"ab", b"b")]), "is damaged"),
        (export_of([("a", b"a" * 11)]), "you have room for 0 MB"),
    ],
    ids=range(7),
)
def test_a_chat_whose_files_are_unfit_is_skipped_whole(load, settings, export, words):
    settings.FILE_QUOTA_BYTES = 10

    outcome = load([export, export_of([("fine", b"b" * 10)]) | {"id": "other"}])

    assert words in outcome.skipped[0].reason
    assert (Conversation.objects.count(), Blob.objects.get().size) == (1, 10)


def test_an_answer_may_change_only_so_many_files(load, monkeypatch):
    monkeypatch.setattr(mending, "MAX_CHANGES_EACH", 1)

    outcome = load([export_of([("a", b""), ("b", b"")]), export_of([("a", b"")]) | {"id": "other"}])

    assert "more than 1 changed files in one answer" in outcome.skipped[0].reason
    assert FileChange.objects.count() == 1


def test_a_file_that_the_export_lacks_is_left_out_and_counted(alice, load):
    outcome = load(export_of([("a", b"a"), ("b", b"b")], [(b"a", b"a")]))

    assert outcome.left_out == {"files": 1}
    assert workspace_of(alice.api, outcome.conversation_ids[0]) == {"a": b"a"}


def test_an_import_that_failed_leaves_no_content_and_the_next_adds_it(alice, load, monkeypatch):
    export, fill, names = export_of([("a", b"a"), ("b", b"b")]), recording.fill, []

    def fail_on_second(blob, source):
        fill(blob, source)
        names.append(blob.file.name)
        if len(names) == 2:
            raise OSError("The disk broke")

    monkeypatch.setattr(recording, "fill", fail_on_second)
    with pytest.raises(OSError, match="broke"):
        load(export)
    assert not (Blob.objects.exists())
    assert not (any(map(default_storage.exists, names)))

    (chat,) = load(export).conversation_ids

    assert workspace_of(alice.api, chat) == {"a": b"a", "b": b"b"}


@pytest.mark.slow
def test_a_large_file_is_imported_in_little_memory(alice, upload):
    piece = bytes(2**18)
    whole = piece * 96
    export = export_of([("a", whole)], [])
    export["contents"] = [
        {"digest": content_of(whole).digest, "data": b64encode(piece).decode()}
    ] * 96
    file, importer = upload(export), Importer.of(alice.user)

    tracemalloc.start()
    (chat,) = import_file(file, importer).conversation_ids
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < len(whole) * 0.75
    with open_content(chat, FileChange.objects.get().digest_after) as stored:
        assert stored.read() == whole
