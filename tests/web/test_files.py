"""The Files panel's fragments, at their limits."""

import threading
from uuid import uuid4

from django.contrib.auth.models import User

from agents.chats.file_versions import FileVersion
from agents.models import Run
from agents.models.storage import file_in_pieces
from agents.runs.details import detailed
from agents.web.file_previews import MAX_COMPARED_BYTES, MAX_FRAMED_BYTES, preview_of
from agents.web.turn_files import files_of_turns
from agents.workspace.listing import WorkspaceFile
from tests.support.workbooks import workbook
from tests.support.workspace import answer_changing, change_files, content_of


def test_what_cannot_be_shown_says_why(alice, chat, provider):
    files = {
        "huge.txt": b"a" * (MAX_COMPARED_BYTES + 1),
        "huge.html": b"a" * (MAX_FRAMED_BYTES + 1),
        "nul.txt": b"a\0",
        "bad.docx": b"PK\x03\x04",
    }
    run = answer_changing(alice.api, provider, chat, files)

    def view(name, path):
        return alice.site.get(f"/runs/{run}/files/{name}", params={"path": path})

    assert "too large to show here" in view("diff", "huge.txt").text
    assert "not plain text" in view("diff", "nul.txt").text
    assert "It is damaged" in view("preview", "bad.docx").text
    page = view("preview", "huge.html").text
    assert ("Only the first part" in page, "data-framed" in page) == (True, False)
    for path in ["", "../../logout", "other.txt"]:
        assert [view(name, path).status_code for name in ("preview", "diff", "linked")] == [404] * 3


async def test_a_document_is_loaded_on_a_thread_that_may_keep_a_connection(monkeypatch):
    """On PostgreSQL a piece is a query, and any other thread would take a connection for good."""
    data, threads = workbook(Sales=[["North"]]), set()

    def piece_at(offset):
        threads.add(threading.current_thread().name[:3])
        return data[offset:]

    monkeypatch.setattr(FileVersion, "open", lambda _: file_in_pieces(len(data), piece_at))
    version = FileVersion(uuid4(), WorkspaceFile("a.xlsx", content_of(data)))

    preview = await preview_of(User(username="alice"), version)

    assert (preview["parts"][-1].rows[-1], threads) == (["1", "North"], {"db-"})


def test_a_failed_answer_offers_undo(alice, chat, provider):
    run = alice.api.say(chat)
    provider.next_call().use(("no_such_tool", {}))
    call = provider.next_call()
    change_files(run, {"a.txt": b"a"})
    call.reply(400, {"error": {"message": "No"}})

    assert alice.api.ended(run)["state"] == Run.State.FAILED
    assert f"/runs/{run}/undo" in alice.site.get(f"/chats/{chat}").text


def test_a_plain_turn_costs_no_query(answering, django_assert_num_queries):
    run = detailed(answering[0])

    with django_assert_num_queries(0):
        assert files_of_turns([run]) == {}
