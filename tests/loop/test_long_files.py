"""A file that is too long for the prompt: its beginning, the tools for the rest, and the notes."""

import re
from dataclasses import replace

import pytest

from agents.loop.file_tools import reading_tools
from agents.loop.toolbox import MAX_TOOLS, Toolbox
from agents.models import Attachment, Provider, Step, TextPart
from agents.wording import Wording
from tests.chats.test_attachments import upload
from tests.support.files import LEDGER, store_file
from tests.support.provider import task
from tests.support.small_window import SmallWindow

TOOLS = ["read_file", "search_files"]


@pytest.fixture
def model(provider):
    Provider.objects.update(context_tokens=4096)
    return SmallWindow(provider, 4096)


@pytest.fixture
def ask(alice, chat, model):
    """Sends files, each a name and a text, and returns the note on the last call."""

    def ask(*files, text="Look"):
        ids = [str(store_file(alice.user, *file).pk) for file in files]
        run = alice.api.ended(alice.api.say(chat, text, attachments=ids))
        assert run["state"] == "done", run["error"]
        ask.run = run
        return run["steps"][-1]["note"]

    return ask


def using(*calls):
    return lambda call: call.say("Done").finish() if call.results else call.use(*calls)


def question_in(call):
    return next(content for role, content in reversed(call.messages) if role == "user")


def test_a_long_upload_is_begun_in_the_prompt_and_its_last_row_is_found(alice, chat, model):
    rows = "".join(f"{n},Tea {n},{n * 7}\n" for n in range(50_000))
    file = upload(alice.api, "stock.csv", f"id,item,paid\n{rows}".encode()).json()
    model.answer = using(("search_files", {"query": "tea 49999"}))

    run = alice.api.ended(alice.api.say(chat, "What was paid?", attachments=[file["id"]]))

    first, second = model.answers
    prompt = question_in(first)
    shown = int(re.search(r"use read_file from offset (\d+)", prompt)[1])
    whole = "".join(Attachment.objects.get().text_pieces())
    assert prompt.startswith(f"[Attached file: stock.csv]\n{whole[:shown]}\n[That is only")
    assert (whole[shown - 1], whole.strip().endswith(rows.strip())) == ("\n", True)
    assert second.results == [
        f"Places that match: 1.\n\n[stock.csv, offset {whole.index('49999,Tea')}]\n"
        "[Its table begins: id,item,paid]\n49999,Tea 49999,349993"
    ]
    assert "stock.csv. It has the beginning" in run["steps"][0]["note"]
    assert (Step.objects.get(name="search_files").read_only, model.refused) == (True, [])
    alice.api.delete(f"/api/conversations/{chat}")
    assert not TextPart.objects.exists()


def test_reading_on_from_each_offset_gives_the_whole_file(ask, model, equip):
    equip(max_rounds=30)
    text, pieces = "".join(f"第{n}条 “引用” 😀\n" for n in range(500)), []

    def read_on(call):
        said = call.results[-1] if call.results else question_in(call)
        pieces.append(said[said.index("]\n") + 2 : said.rindex("\n[")].strip())
        if offset := re.search(r"offset (\d+)", said):
            call.use(("read_file", {"path": "a.txt", "offset": int(offset[1])}))
        else:
            call.say("Read").finish()

    model.answer = read_on
    ask(("a.txt", text))

    assert "\n".join(pieces) == text.strip()
    assert len(pieces) > 3


def test_how_much_is_sent_follows_the_model_and_later_turns_keep_the_prefix(ask, model):
    assert "ledger.txt" in ask(("ledger.txt", LEDGER))
    assert "ledger.txt" in ask(("short.txt", "Tea"))
    first, second = (call.body for call in model.answers)
    assert (second["messages"][:2], second["tools"]) == (first["messages"], first["tools"])

    Provider.objects.update(context_tokens=1_000_000)
    model._size = 1_000_000

    assert (ask(), model.answers[-1].tool_names) == ("", [])
    assert f"{LEDGER}\n[End of ledger.txt]" in model.answers[-1].messages[0][1]


def test_of_several_files_the_short_stay_whole_and_the_long_share(ask, model):
    note = ask(("a.txt", LEDGER), ("b.txt", "Jam " * 500), ("c.txt", LEDGER))

    prompt = question_in(model.answers[0])
    assert "at once: a.txt, c.txt." in note
    assert (prompt.count("Entry 0 "), prompt.count("Jam"), "were cut" in prompt) == (2, 500, False)


def test_a_summarised_file_is_named_and_can_still_be_read_with_its_notes(ask, model):
    scanned = [Wording("Page {n} is a picture.", n=2)]
    ask(("a.txt", "Tea " * 1500, scanned))
    assert model.answers[0].tool_names == []
    assert "]\n[Note on a.txt: Page 2 is a picture.]\nTea" in question_in(model.answers[0])
    ask(("b.txt", "Jam " * 1500))
    assert (len(model.summaries), model.answers[1].tool_names) == (1, TOOLS)

    model.answer = using(("read_file", {"path": "a.txt"}))
    ask()

    assert "read_file on: a.txt (6,000 characters)]" in model.answers[-1].messages[0][1]
    assert "[Note on a.txt: Page 2 is a picture.]\nTea Tea" in model.answers[-1].results[0]


def test_a_window_that_only_a_refusal_shows_is_learned_once_in_a_run(ask, model):
    Provider.objects.update(context_tokens=None)
    model.answer = using(("read_file", {"path": "a.txt", "offset": 9000}))

    assert "It has the beginning" in ask(("a.txt", LEDGER))

    assert (len(model.refused), model.answers[0].tool_names) == (1, TOOLS)
    assert "were cut" not in str(model.answers[-1].messages)


def test_a_model_without_tools_gets_a_longer_beginning_and_both_are_told(ask, model):
    Provider.objects.update(can_call_tools=False)

    assert "the beginning is all that it has" in ask(("a.txt", LEDGER))

    [call] = model.answers
    assert (call.tool_names, "You cannot see the rest" in question_in(call)) == ([], True)
    assert len(question_in(call)) > 8000


def test_a_server_that_refuses_the_tools_is_asked_again_without_them(ask, model):
    def play(call):
        if call.tool_names:
            return call.reply(400, {"error": {"message": "tiny does not support tools"}})
        return call.say("Fine").finish()

    model.answer = play

    assert "the beginning is all that it has" in ask(("a.txt", LEDGER))
    assert "You cannot see the rest" in question_in(model.answers[1])


def test_a_file_of_a_turn_that_is_left_out_can_still_be_read(ask, model):
    model.summarise = lambda call: call.reply(400, {"error": "No"})
    ask(("a.txt", "Tea " * 1500))

    assert "The oldest turn was left out" in ask(("b.txt", "Jam " * 1500))
    assert model.answers[-1].tool_names == TOOLS


def test_a_queued_question_is_given_its_file_and_the_answer_before_it_is_not(alice, chat, provider):
    Provider.objects.update(context_tokens=4096)
    alice.api.say(chat, "First", attachments=[str(store_file(alice.user, "a.txt", LEDGER).pk)])
    first, queued = provider.next_call(), store_file(alice.user, "b.txt", "Secret", ["Guessed."])
    alice.api.say(chat, "Next", attachments=[str(queued.pk)], whenBusy="queue")

    first.use(("search_files", {"query": "Secret"}))
    second = provider.next_call()
    second.say("Done").finish()

    assert second.results[0].startswith("Nothing matches in a.txt")
    assert "[Note on b.txt: Guessed.]\nSecret" in question_in(provider.next_call())


def test_a_regenerated_question_has_its_file_once_under_its_own_name(alice, ask, model):
    ask(("a.txt", LEDGER))

    alice.api.ended(alice.api.ok("POST", f"/api/runs/{ask.run['id']}/regenerate")["runId"])

    assert model.answers[1].messages == model.answers[0].messages


def test_the_tools_for_files_take_the_last_places_of_a_full_toolbox():
    toolbox, ours = Toolbox(), reading_tools([])
    for number in range(MAX_TOOLS):
        toolbox.add(replace(ours[0], name=f"t{number}"), needs_approval=False)

    toolbox.add_for_files(ours)

    assert (toolbox.names[-3:], toolbox.left_out) == (["t125", *TOOLS], ["t126", "t127"])


def test_a_delegate_is_told_of_the_files_and_can_search_them(ask, model, equip):
    equip(delegates=[equip("clerk")])

    def play(call):
        is_clerk = question_in(call).endswith("Find it")
        using(("search_files", {"query": "Entry 77 is"}) if is_clerk else task("clerk", "Find it"))(
            call
        )

    model.answer = play
    ask(("a.txt", LEDGER))

    assert f"a.txt ({len(LEDGER):,} characters)" in question_in(model.answers[1])
    assert model.answers[2].results[0].endswith("Entry 77 is paid.")


def test_the_tools_reach_only_the_thread_and_tell_two_of_one_name_apart(alice, chat, ask, model):
    store_file(alice.user, "unsent.txt", "Secret")
    elsewhere = [str(store_file(alice.user, "other.txt", "Secret").pk)]
    alice.api.ended(alice.api.say(alice.api.new_conversation(), "Hi", attachments=elsewhere))
    ask(("a.txt", LEDGER), ("A.txt", "Second"))
    ask(("dropped.txt", "Secret"))
    paths = ["unsent.txt", "other.txt", "dropped.txt", "/files/a (2).txt"]
    model.answer = using(
        ("search_files", {"query": "secret"}),
        *(("read_file", {"path": path}) for path in paths),
        ("read_file", {"path": "a.txt", "offset": 10**30}),
    )

    body = {"text": "Without it", "attachments": []}
    alice.api.ended(alice.api.ok("POST", f"/api/runs/{ask.run['id']}/edit", json=body)["runId"])

    searched, *refused, second, beyond = model.answers[-1].results
    files = f"a.txt ({len(LEDGER):,} characters), A (2).txt (6 characters)."
    assert searched == f"Nothing matches in {files}"
    assert refused == [f"Error: No file is named {p!r}. The files: {files}" for p in paths[:3]]
    assert second == "[A (2).txt, characters 0 to 6 of 6]\nSecond\n[End of A (2).txt]"
    assert beyond == f"Error: a.txt ends at offset {len(LEDGER)}."
