from itertools import count
from pathlib import Path

from django.conf import settings
from django.db import OperationalError

from agents.errors import Refusal
from agents.models import Attachment, Charge, Conversation, Filing, Message, Run, Step
from agents.runs import branching
from agents.runs.history import FAILED, STOPPED_BY_USER
from agents.transfer import short_transactions, writing
from tests.support.history import history_of
from tests.transfer import samples


def prompt():
    return [message["content"] for message in history_of(Conversation.objects.get())]


def versions_of(text):
    return list(Message.objects.filter(text=text).values_list("run", flat=True))


def test_chatgpts_branches_become_versions(load, alice):
    outcome = load([samples.branching_chatgpt()])
    assert outcome.left_out == {"files": 1, "tool_calls": 1}
    question = "Which river?\n\n[Not imported: an image]"
    assert prompt() == [question, "The Wye ([Map](https://map.test))", "How long?", FAILED]
    first, regenerated = versions_of(question)
    assert Run.objects.get(pk=first).sources == [{"title": "Atlas", "url": "https://atlas.test"}]
    assert Message.objects.get(run=first, role="assistant").reasoning == "Look it up."
    branching.select(alice.user, regenerated)
    assert prompt() == [question, f"The Sev\n\n{STOPPED_BY_USER}"]
    branching.select(alice.user, first)
    assert prompt()[2:] == ["How long?", FAILED]
    branching.select(alice.user, *versions_of("How deep?"))
    assert prompt()[2:] == ["How deep?", "Not very 深"]
    assert not Charge.objects.exists()


def test_open_webuis_branches_become_versions(load, alice):
    assert load([samples.open_webui()]).left_out == {"files": 1, "tool_calls": 1}
    question = "2 + 2?\n\n[Not imported: a file]"
    assert prompt() == [question, "4"]
    assert Message.objects.get(text="4").reasoning == "Add."
    assert Conversation.objects.get().created_at.timestamp() == samples.AT
    assert Filing.objects.get().place == "pinned"
    for run, answer in zip(versions_of(question), ["4", "Four", FAILED], strict=True):
        branching.select(alice.user, run)
        assert prompt() == [question, answer]


def test_open_webuis_versions_go_by_their_times_and_not_by_their_keys(load, alice):
    export = samples.open_webui()
    history = export["chat"]["history"]
    history["messages"] = dict(reversed(history["messages"].items()))
    load(export)
    first = Message.objects.filter(role="user").earliest("created_at")
    assert first.children.get().text == "4"


def test_librechats_branches_become_versions(load):
    load(samples.librechat())
    assert prompt() == ["Hi", "Good day"]
    assert len(versions_of("Hi")) == 2


def test_importing_twice_adds_nothing_with_or_without_ids(load):
    chats = [samples.open_webui(), samples.open_webui(), samples.open_webui()["chat"]]
    assert [load(chats).already_here for _ in range(2)] == [1, 3]
    assert Conversation.objects.count() == 2


def test_what_no_database_takes_is_replaced(load):
    load(samples.chatgpt("a\0", ("q", None, samples.said("user", "b\0\ud800"))))
    assert (Conversation.objects.get().title, prompt()[0]) == ("a�", "b��")


def test_a_file_starts_nothing_and_grants_nothing(load, bob, equip):
    equip("scout", is_restricted=True)
    document = samples.format_1()
    chat = document["conversations"][0]
    chat["agentId"], chat["attachments"][0]["name"] = "scout", "../../secret"
    first, second, third = (turn["runs"][0] for turn in chat["turns"])
    first["steps"][1:] = [first["steps"][1] | {"state": "running", "result": "", "endedAt": None}]
    second["state"], second["stop"]["by"], third["state"] = "stopping", "bob", "held"
    chat["turns"][1]["author"] = "bob"
    assert load(document).left_out == {"agents": 1, "queued_messages": 1}
    runs = Run.objects.order_by("created_at").values_list("state", "agent", "stop__by")
    assert list(runs) == [("failed", "assistant", None), ("stopped", "assistant", None)]
    assert Step.objects.get(kind="tool").delegate_id == "assistant"
    assert all(prompt())
    assert Message.objects.get(text="And low tide?").author == "bob (imported)"
    attachment = Attachment.objects.get(name="secret")
    assert attachment.file.name == f"attachments/{attachment.pk}"


def fail_at(number, monkeypatch):
    """Makes that transaction fail, counting from 0."""
    briefly, numbers = short_transactions.briefly, count()

    def failing(chat_id):
        if next(numbers) == number:
            raise OperationalError("disk full")
        return briefly(chat_id)

    for module in (short_transactions, writing):
        monkeypatch.setattr(module, "briefly", failing)


def test_a_failure_at_any_transaction_is_made_good_by_the_next_import(load, monkeypatch):
    monkeypatch.setattr(short_transactions, "BATCH_ROWS", 3)

    def stored():
        files = [path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()]
        return prompt(), len(files), [m.objects.count() for m in (Message, Run, Step, Attachment)]

    load(samples.format_1())
    whole = stored()
    for number in count():
        Conversation.objects.all().delete()
        with monkeypatch.context() as patch:
            fail_at(number, patch)
            try:
                load(samples.format_1())
                break
            except Refusal as refusal:
                why = refusal.message
        assert "disk is full" in why
        assert load(samples.format_1()).imported == 1
        assert stored() == whole
    assert number > 6


def test_a_chat_that_an_earlier_release_left_half_imported_is_finished(load):
    load(samples.linear_chatgpt("Long", turns=2))
    origin = Conversation.objects.get().origin
    Conversation.objects.update(origin=f"unfinished:{origin}", leaf=None)
    assert load(samples.linear_chatgpt("Long", turns=4)).imported == 1
    assert prompt() == [f"Text {number}" for number in range(8)]
    assert Conversation.objects.get().origin == origin
