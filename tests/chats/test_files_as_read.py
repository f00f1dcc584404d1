"""What a provider is sent of files that were uploaded, or that an earlier release stored."""

from agents.models import Attachment, Provider
from tests.chats.test_attachments import upload
from tests.support.files import LEDGER, store_file


def test_files_keep_the_order_in_which_they_are_sent(alice, chat, provider):
    provider.answer_with(lambda call: call.say("Done").finish())
    ids = [str(store_file(alice.user, name, "Tea").pk) for name in ("c.txt", "a.txt", "b.txt")]

    alice.api.ended(alice.api.say(chat, "Compare", attachments=[ids[1], ids[2], ids[0]]))

    question = alice.api.ok("GET", f"/api/conversations/{chat}")["messages"][0]
    prompt = provider.calls[0].messages[-1][1]
    assert [file["name"] for file in question["attachments"]] == ["a.txt", "b.txt", "c.txt"]
    assert prompt.index("a.txt") < prompt.index("b.txt") < prompt.index("c.txt")


def test_the_model_is_given_the_note_in_english_whatever_the_page_speaks(alice, chat, provider):
    provider.answer_with(lambda call: call.say("Done").finish())
    alice.api.headers["Accept-Language"] = "zh-CN"
    file = upload(alice.api, "dose.rtf", rb"{\rtf1 10{\super 6} cells}").json()

    alice.api.ended(alice.api.say(chat, "How many?", attachments=[file["id"]]))

    note = Attachment.objects.get().notes[0]
    assert note.startswith("It is in RTF format, which is read only roughly.")
    assert f"[Note on dose.rtf: {note}]\n106 cells\n" in provider.calls[0].messages[-1][1]


def test_a_text_that_an_earlier_release_stored_can_be_searched_and_read(alice, chat, provider):
    Provider.objects.update(context_tokens=4096)
    file = Attachment.objects.create(uploader=alice.user, name="a.txt", size=1, text=LEDGER)
    last = LEDGER.index("Entry 2999")
    calls = (
        ("search_files", {"query": "entry 2999"}),
        ("read_file", {"path": "a.txt", "offset": last}),
    )
    provider.answer_with(
        lambda call: call.say("Done").finish() if call.results else call.use(*calls)
    )

    alice.api.ended(alice.api.say(chat, "Look", attachments=[str(file.pk)]))

    found, read = next(call.results for call in provider.calls if call.results)
    assert found.endswith(f"[a.txt, offset {last}]\nEntry 2999 is paid.")
    assert read.endswith("\nEntry 2999 is paid.\n[End of a.txt]")
