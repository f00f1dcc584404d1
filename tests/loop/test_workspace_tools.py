"""The tools that list, read, write and edit a chat's files, and what the model is told of them."""

import io

import docx
import pytest
from django.conf import settings

from agents.loop.agent import USER_HAS_THEM
from agents.loop.toolbox import python_tools
from agents.models import Blob, Provider, Step
from agents.models.attachment import PART_LENGTH
from agents.tools import tool
from tests.support.provider import task
from tests.support.small_window import SmallWindow
from tests.support.workspace import attach, edit, hand_over, read, workspace_of, write

TOOLS = ["list_files", "read_file", "write_file", "edit_file"]
LIST = ("list_files", {})


@pytest.fixture(autouse=True)
def tools(equip):
    equip("assistant", *TOOLS, "hand_over")


@tool(name="write_file")
async def teams_own() -> str:
    """Write to the team's drive."""


def changes_of(run):
    return {change["path"]: change["change"] for change in run["changes"]}


def test_a_rounds_calls_take_effect_in_order_and_name_what_they_changed(
    alice, chat, provider, result_of
):
    attach(alice.api, chat, provider, {"old.txt": b"\xef\xbb\xbfTea\r\nJam\r\n"})

    results = result_of(
        write("./notes/年.md", "One"),
        edit("notes/年.md", "One", "Two"),
        edit("old.txt", "Tea\nJam", "Tea\nHam"),
        write("empty", ""),
        read("old.txt"),
        read("empty"),
        ("search_files", {"query": "two"}),
        LIST,
    )

    assert results == [
        "[Files created: notes/年.md]",
        "[Files changed: notes/年.md]",
        "[Files changed: old.txt]",
        "[Files created: empty]",
        "[old.txt, characters 0 to 8 of 8]\nTea\nHam\n[End of old.txt]",
        "[empty is empty.]",
        "Places that match: 1.\n\n[notes/年.md, offset 0]\nTwo",
        "empty (0 bytes)\nnotes/年.md (3 bytes)\nold.txt (13 bytes)",
    ]
    assert workspace_of(alice.api, chat) == {
        "empty": b"",
        "notes/年.md": b"Two",
        "old.txt": b"\xef\xbb\xbfTea\r\nHam\r\n",
    }
    made = dict.fromkeys(["empty", "notes/年.md"], "created")
    assert changes_of(result_of.run) == made | {"old.txt": "changed"}
    assert result_of(write("empty", "")) == "[No file changed.]"


def test_a_refused_call_says_why_and_changes_nothing(alice, chat, result_of):
    _, *refusals = result_of(
        write("a/b", "Tea Tea"),
        write("a/b", "Jam"),
        *(write(path, "x") for path in ("a", "a/b/c", "../c", "/c", "c\nd", "c" * 256)),
        edit("a/b", "Tea", "Jam"),
        edit("c", "Tea", "Jam"),
        *(write(path, "x") for path in ("out/", "/workspace/../c", "Sales.XLSX")),
    )

    whys = ["another call changed a/b", "one name: a.", "one name: a/b/c.", "within the workspace"]
    whys += ["within the workspace", "control character", "too long", "more than once", "No file"]
    whys += ["names a folder", "within the workspace", "would not open"]
    assert [why for why, said in zip(whys, refusals, strict=True) if why not in said] == []
    assert workspace_of(alice.api, chat) == {"a/b": b"Tea Tea"}
    assert sum(step.may_have_had_effects for step in Step.objects.all()) == 1


def test_a_path_may_be_written_as_code_prints_it_and_as_a_model_types_it(
    alice, chat, provider, result_of
):
    attach(alice.api, chat, provider, {"Umsa\u0308tze.txt": b"Tea"})

    *_, said = result_of(
        write("/workspace/out/a.txt", "One"),
        edit("/workspace/out/a.txt", "One", "Two"),
        edit("Ums\u00e4tze.txt", "Tea", "Jam"),
        read("/workspace/out/a.txt"),
    )

    assert "\nTwo\n" in said
    assert workspace_of(alice.api, chat) == {"Ums\u00e4tze.txt": b"Jam", "out/a.txt": b"Two"}


def test_content_is_stored_once_and_only_new_content_needs_the_quota(
    alice, chat, provider, result_of
):
    attach(alice.api, chat, provider, {"a.txt": b"Tea"})
    result_of(write("copy.txt", "Tea"), write("b", "Jam"), write("c", "Jam"))
    assert Blob.objects.update(size=settings.FILE_QUOTA_BYTES) == 1

    again, new, handed = result_of(write("d", "Jam"), write("e", "Ham"), hand_over(("f", b"Ham")))

    assert (again, "used up" in new) == ("[Files created: d]", True)
    assert handed.startswith("Here\n[The files that it returned were not saved. The chat's owner")
    assert workspace_of(alice.api, chat).keys() == {"a.txt", "copy.txt", "b", "c", "d"}


def test_a_tools_files_get_free_names_and_are_read_as_attachments_are(result_of):
    (report := docx.Document()).add_paragraph("Sales rose.")
    report.save(saved := io.BytesIO())
    files = [("r.docx", saved.getvalue()), ("R.docx", b"\0\1\2"), ("../x", b"\0\1\2")]
    files.append(("menu.txt", "Un café très sucré".encode("cp1252")))

    said = result_of(hand_over(*files))
    word, binary, guessed = result_of(read("r.docx"), read(".._x"), read("menu.txt"))

    assert said == "Here\n[Files created: .._x, R (2).docx, menu.txt, r.docx]"
    assert "\nSales rose.\n" in word
    assert binary.startswith("Error: .._x (3 bytes) cannot be read as text.")
    assert "[Note on menu.txt: Its encoding was guessed" in guessed
    assert "Not searched, being not text" in result_of(("search_files", {"query": "rose"}))


def test_a_long_file_that_was_made_is_read_to_its_end(result_of):
    result_of(write("long.txt", "Tea\n" * (PART_LENGTH // 4) + "The end"))

    assert "\nThe end\n[End of long.txt]" in result_of(read("long.txt", PART_LENGTH))


def test_delegates_share_the_files_and_their_coordinator_is_told_of_changes(
    alice, chat, provider, equip
):
    equip(delegates=[equip("clerk", *TOOLS)])
    opening = attach(alice.api, chat, provider, {"data.bin": b"\0\1\2"})
    assert opening.messages[0][1].startswith("[Attached file: data.bin, 3 bytes]\n[Note on")
    assert opening.tool_names == ["delegate"]
    run = alice.api.say(chat)
    provider.next_call().use(task("clerk", "First"), task("clerk", "Second"))
    first, second = sorted((provider.next_call() for _ in "12"), key=lambda call: call.messages)
    assert "can use read_file on: data.bin (not text)]" in first.messages[0][1]

    first.use(write("plan.md", "Mine"))
    provider.next_call().say("Written").finish()
    second.use(write("plan.md", "No, mine"))
    (refused := provider.next_call()).use(write("plan.md", "Ours"))
    provider.next_call().say("Merged").finish()
    (last := provider.next_call()).say("Done").finish()

    assert "another call changed plan.md" in refused.results[0]
    assert last.results[0] == f"Written\n[Files created: plan.md]\n{USER_HAS_THEM}"
    assert last.tool_names == ["read_file", "search_files", "delegate"]
    assert changes_of(alice.api.ended(run)) == {"plan.md": "created"}
    assert workspace_of(alice.api, chat)["plan.md"] == b"Ours"


def test_an_undo_is_told_in_one_place_until_it_is_redone(alice, provider, result_of):
    result_of(write("a.txt", "Tea"))
    undone = result_of.run["id"]
    alice.api.ok("POST", f"/api/runs/{undone}/undo")

    assert result_of(LIST) == "There are no files."
    told = provider.calls[-1].messages
    assert told[4][1].startswith("[The user has undone the changes that the previous answer")
    assert "these files: a.txt." in told[4][1]
    result_of(LIST)
    assert provider.calls[-1].messages[: len(told)] == told

    alice.api.ok("POST", f"/api/runs/{undone}/redo")
    assert result_of(LIST) == "a.txt (3 bytes)"
    assert "undone" not in str(provider.calls[-1].messages)


def test_a_continued_answer_and_its_delegate_are_told_of_an_undo(alice, chat, provider, equip):
    equip(delegates=[equip("clerk", *TOOLS)])
    run = alice.api.say(chat)
    provider.next_call().use(task("clerk", "Write"))
    provider.next_call().use(write("a.txt", "Tea"))
    provider.next_call()
    alice.api.stop(run, json={"partial": "keep"})
    alice.api.ok("POST", f"/api/runs/{run}/undo")

    alice.api.act(run, "continue")
    (nested := provider.next_call()).say("It is gone").finish()

    assert "made earlier to these files: a.txt.]" in nested.messages[0][1]
    assert "before that to these files: a.txt." in provider.next_call().messages[0][1]


def test_the_files_and_the_undo_of_summarised_turns_are_named(alice, chat, provider, result_of):
    result_of(write("kept.txt", "Tea"))
    result_of(write("gone.txt", "Jam"))
    Provider.objects.update(context_tokens=4096)
    model = SmallWindow(provider, 4096)
    for word in ("One ", "Two ", "Six "):
        alice.api.ended(alice.api.say(chat, word * 1000))

    alice.api.ok("POST", f"/api/runs/{result_of.run['id']}/undo")
    alice.api.ended(alice.api.say(chat))

    opening = model.answers[-1].messages[0][1]
    assert model.summaries
    assert "can use read_file on: kept.txt]" in opening
    assert "made earlier to these files: gone.txt.]" in opening


def test_a_write_waits_for_approval_if_the_agent_says_so(alice, chat, provider, equip):
    equip("assistant", "write_file", approvals=["write_file"])
    run = alice.api.say(chat)

    provider.next_call().use(write("a.txt", "Tea"))

    alice.api.step_in(run, "awaiting_approval", "write_file")
    assert workspace_of(alice.api, chat) == {}


def test_an_agent_may_list_each_tool_and_a_teams_own_keeps_its_name(settings):
    assert {"run_code", *TOOLS} <= python_tools().keys()

    settings.TOOLS = [f"{__name__}.teams_own"]

    assert python_tools()["write_file"] is teams_own
