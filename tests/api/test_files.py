"""A workspace's routes, and Undo."""

from urllib.parse import quote

import pytest

from tests.support.workspace import answer_changing, change_files, workspace_of

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


@pytest.fixture
def answer(alice, provider, chat):
    return lambda files, run=None: answer_changing(alice.api, provider, chat, files, run)


@pytest.fixture
def shown(alice, chat):
    return lambda: workspace_of(alice.api, chat)


@pytest.fixture
def stopped(alice, provider, chat):
    def stopped(files, partial="keep"):
        run = alice.api.say(chat)
        provider.next_call().use(("no_such_tool", {}))
        provider.next_call().say("So far")
        change_files(run, files)
        return alice.api.stop(run, json={"partial": partial})["run"]

    return stopped


def attached(api, chat, name, data):
    file = api.ok("POST", "/api/attachments/upload", files={"file": (name, data)})
    return api.say(chat, attachments=[file["id"]])


def test_undo_restores_what_a_run_changed_and_redo_takes_that_back(alice, chat, answer, shown):
    answer({"gone": b"g", "kept": b"k"}, attached(alice.api, chat, "a.txt", b"one\r\n"))
    before = shown()
    run = answer({"a.txt": b"two", "gone": None, "new/b": b""})
    after = shown()

    for _ in range(2):
        undone = alice.api.ok("POST", f"/api/runs/{run}/undo")
        assert (undone["isUndone"], shown()) == (True, before)

    assert before == {"a.txt": b"one\r\n", "gone": b"g", "kept": b"k"}
    assert undone["changes"] == [
        {"path": "a.txt", "change": "changed"},
        {"path": "gone", "change": "deleted"},
        {"path": "new/b", "change": "created"},
    ]
    assert alice.api.get(f"/api/runs/{run}/changes/a.txt?side=before").content == b"one\r\n"
    assert alice.api.get(f"/api/runs/{run}/changes/a.txt").content == b"two"
    assert alice.api.refusal("GET", f"/api/runs/{run}/changes/gone") == "file_not_found"
    assert not alice.api.ok("POST", f"/api/runs/{run}/redo")["isUndone"]
    assert shown() == after == {"a.txt": b"two", "kept": b"k", "new/b": b""}


def test_only_later_changes_to_the_same_files_stand_in_the_way(alice, answer, shown):
    first, other = answer({"a": b"1", "x": b"x"}), answer({"b": b"2"})
    last = answer({"a": b"3"})

    refused = alice.api.post(f"/api/runs/{first}/undo")
    alice.api.ok("POST", f"/api/runs/{other}/undo")

    assert (refused.status_code, refused.json()["error"]) == (409, "later_changes")
    assert shown() == {"a": b"3", "x": b"x"}
    alice.api.ok("POST", f"/api/runs/{last}/undo")
    alice.api.ok("POST", f"/api/runs/{first}/undo")
    assert shown() == {}
    assert alice.api.refusal("POST", f"/api/runs/{last}/redo") == "earlier_changes"
    answer({"x/under": b"4"})
    assert alice.api.refusal("POST", f"/api/runs/{first}/redo") == "later_changes"


def test_nothing_is_undone_under_a_live_run(alice, chat, provider, answer):
    run = answer({"a": b"1"})
    alice.api.say(chat)
    provider.next_call()

    assert alice.api.refusal("POST", f"/api/runs/{run}/undo") == "conversation_busy"


def test_a_discard_undoes_too_at_the_stop_or_afterwards(alice, stopped, shown):
    assert stopped({"a": b"1"}, "discard")["isUndone"]
    run = stopped({"b": b"2"})
    assert (run["isUndone"], shown()) == (False, {"b": b"2"})

    assert alice.api.ok("POST", f"/api/runs/{run['id']}/discard")["isUndone"]

    assert shown() == {}


def test_a_discard_that_could_not_undo_is_refused_whole(alice, chat, stopped, answer):
    run = stopped({"a": b"1"})
    answer({"a": b"2"})
    messages = alice.api.messages(chat)

    assert alice.api.refusal("POST", f"/api/runs/{run['id']}/discard") == "later_changes"

    assert alice.api.messages(chat) == messages


def test_an_attachment_never_takes_the_name_of_a_file_that_a_run_made(alice, chat, answer, shown):
    made = answer({"A.txt": b"made"})
    answer({}, attached(alice.api, chat, "a.txt", b"attached"))

    alice.api.ok("POST", f"/api/runs/{made}/undo")

    assert shown() == {"a (2).txt": b"attached"}


def test_a_file_that_comes_back_gives_way_to_a_later_folder_of_its_name(alice, answer, shown):
    answer({"x": b"file"})
    deleting, left = answer({"x": None}), answer({"x/y": b"under"})
    answer({}, alice.api.act(left, "regenerate"))
    alice.api.ok("POST", f"/api/runs/{deleting}/undo")
    assert shown() == {"x": b"file"}

    alice.api.ok("POST", f"/api/runs/{left}/select")

    assert shown() == {"x/y": b"under"}


def test_only_an_image_is_shown_and_no_path_leads_out(alice, chat, answer, shown):
    files = {
        "a.html": b"<script>",
        "图 #1?.png": PNG,
        "lie.png": b"<html>",
        "big": bytes(2_500_000),
    }
    answer(files)
    base = f"/api/conversations/{chat}/files/"

    replies = [alice.api.get(base + quote(path)).headers for path in files]

    assert shown() == files
    assert [each["Content-Disposition"].split(";")[0] for each in replies] == [
        *("attachment", "inline", "attachment", "attachment")
    ]
    assert all("sandbox" in each["Content-Security-Policy"] for each in replies)
    for path in ("..%2Fdb.sqlite3", "%2Fetc%2Fhostname", "x%2F..%2Fa.html", "%00"):
        assert alice.api.refusal("GET", base + path) == "file_not_found"
