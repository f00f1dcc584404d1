"""The Files panel's fragments, at their limits."""

from agents.models import Run
from agents.runs.details import detailed
from agents.web.file_previews import MAX_COMPARED_BYTES, MAX_FRAMED_BYTES
from agents.web.turn_files import files_of_turns
from tests.support.workspace import answer_changing, change_files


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
