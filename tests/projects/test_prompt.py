"""What a model is told of its chat's project."""

import pytest

from agents.models import Attachment, Provider
from tests.loop.test_images import widths
from tests.support.pictures import plain
from tests.support.projects import move
from tests.support.provider import task
from tests.support.small_window import SmallWindow, is_for_summary


@pytest.fixture
def model(provider):
    Provider.objects.update(context_tokens=4096)
    return SmallWindow(provider, 4096)


def test_every_chat_and_turn_opens_with_the_same_instructions_and_files(
    alice, project, chat, equip, ask
):
    equip("assistant", instructions="Be kind.")
    project.add("notes.txt", b"Otters hold hands.")

    first, second = ask(alice.api, chat, "One"), ask(alice.api, chat, "Two")
    other = ask(alice.api, project.new_chat(), "One")

    system, question = (message["content"] for message in first.body["messages"])
    assert system.index("Be kind.") < system.index("Amounts are in euros.") < system.index("Today")
    assert "Otters" not in system
    assert "[Attached file: notes.txt]\nOtters hold hands." in question
    assert question.endswith("[End of the project's files]\n\nOne")
    assert second.body["messages"][:2] == first.body["messages"] == other.body["messages"]
    assert (first.tool_names, Attachment.objects.count()) == ([], 1)

    move(alice.api, chat, None)
    outside = str(ask(alice.api, chat, "Three").body)
    assert ("euros" in outside, "Otters" in outside) == (False, False)


def test_a_long_file_is_begun_and_the_rest_can_be_searched(alice, project, chat, model):
    project.add("stock.txt", "".join(f"Tea {n} costs {n * 7}\n" for n in range(20_000)).encode())
    search = ("search_files", {"query": "tea 19999"})
    model.answer = lambda call: call.say("Done").finish() if call.results else call.use(search)

    run = alice.api.ended(alice.api.say(chat))

    first, second = model.answers
    assert "use read_file from offset" in first.messages[0][1]
    assert "Tea 19999 costs 139993" in second.results[0]
    assert "stock.txt" in run["steps"][0]["note"]


def test_the_files_outlast_a_summary_and_are_no_part_of_it(alice, project, chat, provider, model):
    project.add("notes.txt", b"Otters hold hands.")

    for _ in range(4):
        assert alice.api.ended(alice.api.say(chat, "Words. " * 600))["state"] == "done"

    summaries = [call for call in provider.calls if is_for_summary(call)]
    assert summaries
    assert not any("Otters" in str(call.body) for call in summaries)
    assert all(str(call.body).count("Otters") == 1 for call in model.answers)


def test_more_files_than_a_small_window_holds_are_named(alice, project, chat, model):
    Attachment.objects.bulk_create(
        Attachment(project_id=project.id, name=f"{n}.txt", size=9, digest="0", text="Word " * 900)
        for n in range(50)
    )

    with_tools = alice.api.ended(alice.api.say(chat))
    Provider.objects.update(can_call_tools=False)
    without = alice.api.ended(alice.api.say(chat))

    assert (with_tools["state"], without["state"]) == ("done", "done")
    assert "49.txt (4,500 characters)" in model.answers[0].messages[0][1]
    assert "no room for" not in with_tools["steps"][0]["note"]
    assert "no room for these files of the project" in without["steps"][0]["note"]


def test_an_image_comes_before_those_of_the_question(alice, project, chat, ask):
    Provider.objects.update(can_see_images=True)
    project.add("logo.png", plain(20))
    own = alice.api.ok("POST", "/api/attachments/upload", files={"file": ("a.png", plain(30))})

    assert widths(ask(alice.api, chat, attachments=[own["id"]])) == [20, 30]


def test_a_delegate_gets_instructions_and_the_files_names(alice, project, chat, provider, equip):
    equip("assistant", delegates=[equip("poet")])
    project.add("notes.txt", b"Otters hold hands.")

    alice.api.say(chat)
    provider.next_call().use(task("poet", "Rhyme"))
    nested = provider.next_call()

    assert "Amounts are in euros." in nested.body["messages"][0]["content"]
    assert "read_file on: notes.txt" in nested.messages[0][1]
