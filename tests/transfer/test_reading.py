import json

import pytest

from agents.errors import Refusal
from agents.transfer import limits
from agents.transfer.chat_by_chat import import_file
from agents.transfer.reading import chats_in
from agents.transfer.rows import Importer
from tests.transfer.samples import (
    branching_chatgpt,
    canvas_call,
    chatgpt,
    chatgpt_thread,
    format_1,
    librechat,
    linear_chatgpt,
    open_webui,
    portal,
    said,
    zipped,
)

GOOD, OTHER = linear_chatgpt("Good"), linear_chatgpt("Other")


def ours_with(path, value):
    document = format_1()
    *keys, last = (int(key) if key.isdigit() else key for key in path.split("."))
    place = document["conversations"][0]
    for key in keys:
        place = place[key]
    place[last] = value
    return document


def nested(depth):
    return {"a": nested(depth - 1)} if depth else {}


def beside_good(bad):
    """A file with the bad chat between two good ones of its format."""
    if isinstance(bad, dict) and "conversations" in bad:
        [good] = format_1()["conversations"]
        return bad | {"conversations": [good | {"id": "a"}, *bad["conversations"], good]}
    text = bad if isinstance(bad, bytes) else json.dumps(bad).encode()
    return b"[%b, %b, %b]" % (json.dumps(GOOD).encode(), text, json.dumps(OTHER).encode())


BAD_FILES = {
    "is empty": b" ",
    "cut short": b"[",
    "not valid JSON from byte 1": b"[,]",
    "neither a ZIP nor JSON": b"\x89PNG\r\n",
    "not an export": {"hello": "world"},
    "holds no conversations": [],
    "no list of conversations": {"format": "stopproject", "version": 1},
    "ZIP is damaged": zipped({"conversations.json": [GOOD]})[:-30],
    "must hold conversations.json": zipped({"a.json": [], "b.json": []}),
    "version 2": format_1() | {"version": 2},
    "Conversation 1 .“Broken”.: It lacks the field “mapping”": [
        {"title": "Broken", "conversation_id": "b"}
    ],
    "ZIPs inside one another": zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({})})})}),
}
STEP = "turns.0.runs.0.steps"
BAD_CHATS = {
    "It lacks the field “mapping”.": {"title": "Broken"},
    "not a chat": 7,
    "messages follow one another in a circle": chatgpt("Loop", ("a", "b", None), ("b", "a", None)),
    "create_time": GOOD | {"create_time": 1e300},
    "update_time": GOOD | {"update_time": float("nan")},
    "nested too deeply": b'{"mapping": %b}' % (b"[" * 400_000 + b"]" * 400_000),
    "not valid JSON": b'{"mapping": {"a": "\\x", }}',
    "not UTF-8": b'{"mapping": {}, "title": "M\xfcller"}',
    "“chat.history” holds the wrong kind of value": {"chat": {"history": 7}},
    "isCreatedByUser": {"conversationId": "c", "messages": [{"messageId": "m"}]},
    "turns follow one another in a circle": ours_with("turns.0.parentId", "t2"),
    "not in the file": ours_with("turns.1.parentId", "elsewhere"),
    "has an attachment that is not": ours_with("turns.1.attachmentIds", ["elsewhere"]),
    "same id": ours_with("turns.2.id", "t2"),
    "leafId": ours_with("leafId", "elsewhere"),
    "“title” is over 200 characters": ours_with("title", "x" * 201),
    "turns.0.runs.0.steps.0.promptTokens": ours_with(f"{STEP}.0.promptTokens", 2**31),
    "not under an earlier tool call": ours_with(f"{STEP}.2.parentId", "s3"),
    "levels of nesting": ours_with(f"{STEP}.0.replay", nested(210)),
    "number nan": ours_with(f"{STEP}.0.replay", {"a": float("nan")}),
    "imageType": ours_with("attachments.1.imageType", "image/svg+xml"),
    "attachments.0.data": ours_with("attachments.0.data", "not Base64!"),
}


@pytest.fixture
def read(upload):
    """Returns each chat's fault, and stores nothing."""

    def read(data):
        found = chats_in(upload(data))
        return [each.message if isinstance(each, Refusal) else each.fault for each in found]

    return read


@pytest.mark.parametrize("why", BAD_FILES)
def test_a_file_of_no_use_is_refused_with_the_reason(upload, why):
    with pytest.raises(Refusal, match=why) as refusal:
        import_file(upload(BAD_FILES[why]), Importer(0, "alice", frozenset(), ""))
    assert refusal.value.status in {413, 422}


@pytest.mark.parametrize("why", BAD_CHATS)
def test_a_bad_chat_has_its_reason_and_spoils_no_other(read, why):
    before, fault, after = read(beside_good(BAD_CHATS[why]))
    assert (before, after) == ("", "")
    assert why in fault


@pytest.mark.parametrize(
    ("limit", "why", "bad"),
    [
        ("MAX_RECORD_BYTES", "bytes in one record", GOOD | {"more": "x" * 3000}),
        ("MAX_VALUES", "values in one record", GOOD | {"more": [0] * 3000}),
        ("MAX_VALUES", "", GOOD | {"more": ["," * 3000]}),
    ],
)
def test_a_chat_that_is_too_large_spoils_no_other(read, monkeypatch, limit, why, bad):
    monkeypatch.setattr(limits, limit, 2000)
    fault = why and f"It has more than 2,000 {why}, which is the limit."
    assert read(beside_good(bad)) == ["", fault, ""]


def test_each_copy_of_a_question_counts_towards_the_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 10_000)
    answers = ((f"a{n}", "q", said("assistant", "Yes")) for n in range(20))
    [fault] = read(chatgpt("Wide", ("q", None, said("user", "x" * 1000)), *answers))
    assert "counting every version" in fault


def test_every_numbered_part_of_a_zip_is_read_although_one_is_cut_short(load):
    files = {
        "export/conversations-000.json": json.dumps([GOOD, linear_chatgpt("Lost")]).encode()[:-9],
        "export/conversations-001.json": [OTHER, chatgpt("Empty")],
        "export/shared_conversations.json": [{"id": "x"}],
        "export/file-uploaded.zip": b"Not for us",
        "__MACOSX/export/._conversations-000.json": b"\0\5",
    }
    outcome = load(zipped(files))
    assert (outcome.source, outcome.imported) == ("chatgpt", 2)
    assert outcome.left_out == {"empty_conversations": 1}
    assert outcome.problems == ["conversations-000.json is cut short. Download or export it again."]


def test_the_privacy_portals_zips_are_read_inside_their_zip(upload):
    found = [(each.title, each.progress) for each in chats_in(upload(portal(GOOD, OTHER)))]
    assert [title for title, _ in found] == ["Good", "Other"]
    assert 0 < found[0][1] < found[1][1] <= 1


def test_progress_rises_with_each_chat(upload):
    assert [round(each.progress, 2) for each in chats_in(upload([GOOD] * 4))] == [
        0.25,
        0.5,
        0.75,
        1,
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_json_is_read_in_each_of_its_encodings(upload, encoding):
    data = json.dumps([linear_chatgpt("Köln 北京 🙂")], ensure_ascii=False).encode(encoding)
    assert [each.title for each in chats_in(upload(data))] == ["Köln 北京 🙂"]


def test_a_chat_may_be_deeper_than_pythons_stack(read):
    assert read(linear_chatgpt("Long", turns=600)) == [""]


def test_a_chat_that_takes_too_long_spoils_no_other(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_READING_SECONDS", 0.3)
    slow = open_webui()
    slow["chat"]["history"]["messages"]["a"]["content"] = '<details type="reasoning" ' * 100_000
    assert read(beside_good(slow)) == ["", "It took too long to read.", ""]


def places_in(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


@pytest.mark.parametrize(
    "chat",
    [
        branching_chatgpt(),
        chatgpt_thread("Draft it.", canvas_call("create", content="A"), said("tool", "Done.")),
        open_webui(),
        librechat(),
        format_1()["conversations"][0],
    ],
    ids=["chatgpt", "canvas", "open-webui", "librechat", "stopproject"],
)
def test_no_value_in_any_place_ends_the_file(upload, chat):
    odd_values = [None, "\ud800\0", -(10**30), "0001-01-01T00:00:00+23:00", [[]], {"\udc00": 1}]
    chats = []
    for holder, key in places_in(chat):
        usual = holder[key]
        for holder[key] in odd_values:
            chats.append(json.dumps(chat))
        holder[key] = usual
    for found in chats_in(upload(f"[{','.join(chats)}]".encode())):
        assert (found.title + found.fault).encode().count(0) == 0
        chats.pop()
    assert not chats
