"""A project's files lie under each chat's workspace, and no chat can change them."""

import pytest

from agents.models import Blob
from tests.support.projects import move, project_of
from tests.support.workspace import attach, edit, read, shell, workspace_of, write


@pytest.fixture(autouse=True)
def tools(equip):
    equip("assistant", "read_file", "write_file", "edit_file", "run_code")


def test_an_edit_stays_in_its_chat_and_outlives_the_project(alice, project, chat, result_of):
    api, file = alice.api, project.add("a.txt", b"Old")
    assert "Old" in result_of(read("a.txt"))
    assert not Blob.objects.exists()

    result_of(edit("a.txt", "Old", "New"))
    run = f"/api/runs/{result_of.run['id']}"

    assert workspace_of(api, chat) == {"a.txt": b"New"}
    assert workspace_of(api, project.new_chat()) == {"a.txt": b"Old"}
    assert api.get(f"/api/attachments/{file}").content == b"Old"
    api.ok("POST", f"{run}/undo")
    assert workspace_of(api, chat) == {"a.txt": b"Old"}
    api.ok("POST", f"{run}/redo")

    api.delete(project.path)
    assert api.get(f"{run}/changes/a.txt?side=before").content == b"Old"
    api.ok("POST", f"{run}/undo")
    assert workspace_of(api, chat) == {}
    api.ok("POST", f"{run}/redo")
    assert workspace_of(api, chat) == {"a.txt": b"New"}


def test_redo_still_waits_for_the_edit_that_it_built_on(alice, project, chat, result_of):
    project.add("a.txt", b"One")
    runs = []
    for old, new in [("One", "Two"), ("Two", "Three")]:
        result_of(edit("a.txt", old, new))
        runs.append(f"/api/runs/{result_of.run['id']}")
    for run in reversed(runs):
        alice.api.ok("POST", f"{run}/undo")

    assert alice.api.refusal("POST", f"{runs[1]}/redo") == "earlier_changes"


def test_code_opens_copies_and_deletes_them_in_its_own_chat(
    sandbox_server, alice, project, chat, result_of
):
    project.add("a.txt", b"Otters")
    project.add("b.txt", b"Seals")

    assert "Otters" in result_of(shell("cat a.txt; cp a.txt copy.txt; rm b.txt"))
    result_of(shell("cp copy.txt kept.txt; echo -n ! >> copy.txt"))

    made = {"copy.txt": b"Otters!", "kept.txt": b"Otters"}
    assert workspace_of(alice.api, chat) == {"a.txt": b"Otters", **made}
    assert workspace_of(alice.api, project.new_chat()) == {"a.txt": b"Otters", "b.txt": b"Seals"}
    move(alice.api, chat, None)
    assert workspace_of(alice.api, chat) == made
    assert "a.txt" not in result_of(shell("ls"))


def test_the_chats_own_files_keep_their_names(alice, project, chat, provider, result_of):
    project.add("edited.txt", b"First")
    attach(alice.api, chat, provider, {"sent.txt": b"Mine"})
    result_of(write("made.txt", "Mine"), write("dir/a.txt", "Mine"), write("edited.txt", "Mine"))
    own = workspace_of(alice.api, chat)

    for name in ("SENT.txt", "made.txt", "dir", "edited.txt"):
        project.add(name, b"Theirs")

    numbered = ["SENT (2).txt", "made (2).txt", "dir (2)", "edited (2).txt"]
    assert workspace_of(alice.api, chat) == own | dict.fromkeys(numbered, b"Theirs")


def test_a_file_that_is_removed_under_an_answer_fails_only_its_calls(
    alice, project, chat, provider
):
    file = project.add("a.txt", b"Old")
    run = alice.api.say(chat)
    call = provider.next_call()
    alice.api.delete(f"{project.path}/files/{file}")

    call.use(read("a.txt"), write("a.txt", "New"), ("search_files", {"query": "old"}))
    (call := provider.next_call()).say("Sorry").finish()

    assert all("on this server" in result for result in call.results[:2])
    assert call.results[2].startswith("Nothing matches")
    assert alice.api.ended(run)["state"] == "done"


def test_an_export_holds_what_the_chat_changed_and_returns_to_a_project_that_is_open(
    alice, bob, project, chat, result_of
):
    project.add("a.txt", b"Old")
    project.add("secret.txt", b"Untouched")
    result_of(edit("a.txt", "Old", "New"))
    export = alice.api.get(f"/api/conversations/{chat}/export")
    alice.api.delete(f"/api/conversations/{chat}")

    def imported(api):
        api.ok("POST", "/api/import/upload", files={"file": ("chat.json", export.content)})
        return api.ok("GET", "/api/conversations")["conversations"][0]["id"]

    own, bobs = imported(alice.api), imported(bob.api)

    assert (export.json()["version"], "secret" in export.text) == (1, False)
    assert project_of(alice.api, own) == project.id
    assert workspace_of(alice.api, own) == {"a.txt": b"New", "secret.txt": b"Untouched"}
    project.share("bob")
    assert (project_of(bob.api, bobs), workspace_of(bob.api, bobs)) == (None, {"a.txt": b"New"})
