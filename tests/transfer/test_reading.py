import re

import pytest

from agents.errors import Refusal
from agents.transfer import limits, unpacking
from tests.transfer.samples import chatgpt, format_1, linear_chatgpt, said, zipped

GOOD = linear_chatgpt("Good")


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


STEP = "turns.0.runs.0.steps"
BAD_FILES = {
    "is empty": b" ",
    "not valid JSON: Expecting value: line 1 column 2": b"[",
    "neither a ZIP nor JSON": b"\x89PNG\r\n",
    "nested too deeply": b"[" * 200_000,
    "not an export": {"hello": "world"},
    "holds no conversations": [],
    "ZIP is damaged": zipped({"conversations.json": [GOOD]})[:-30],
    "must hold conversations.json": zipped({"a.json": [], "b.json": []}),
    "version 2": format_1() | {"version": 2},
    "Conversation 2 .“Broken”.: mapping: Field required": [GOOD, {"title": "Broken"}],
    "Conversation 2: Input should be an object": [GOOD, 7],
    "messages follow one another in a circle": chatgpt("Loop", ("a", "b", None), ("b", "a", None)),
    "turns follow one another in a circle": ours_with("turns.0.parentId", "t2"),
    "not in the file": ours_with("turns.1.parentId", "elsewhere"),
    "same id": ours_with("turns.2.id", "t2"),
    "leafId": ours_with("leafId", "elsewhere"),
    "title: String should have at most 200": ours_with("title", "x" * 201),
    "promptTokens": ours_with(f"{STEP}.0.promptTokens", 2**31),
    "not under an earlier tool call": ours_with(f"{STEP}.2.parentId", "s3"),
    "levels of nesting": ours_with(f"{STEP}.0.replay", nested(40)),
    "number nan": ours_with(f"{STEP}.0.replay", {"a": float("nan")}),
    "imageType": ours_with("attachments.1.imageType", "image/svg+xml"),
    "not the image/png": ours_with("attachments.0.imageType", "image/png"),
    "attachments.0.data": ours_with("attachments.0.data", "not Base64!"),
}


@pytest.mark.parametrize("why", BAD_FILES)
def test_a_bad_file_is_refused_with_the_reason(read, why):
    with pytest.raises(Refusal) as refusal:
        read(BAD_FILES[why])
    assert refusal.value.status in {413, 422}
    assert re.search(why, refusal.value.message), refusal.value.message


def test_a_zip_is_refused_by_its_unpacked_size(read, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(Refusal, match="once unpacked"):
        read(zipped({"conversations-000.json": b" " * 600, "conversations-001.json": b" " * 600}))


def test_each_copy_of_a_question_counts_towards_the_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    answers = ((f"a{n}", "q", said("assistant", "Yes")) for n in range(20))
    with pytest.raises(Refusal, match="counting every version"):
        read(chatgpt("Wide", ("q", None, said("user", "x" * 1000)), *answers))


def test_every_numbered_part_of_a_zip_is_read(read):
    files = {
        "export/conversations-000.json": [GOOD],
        "export/conversations-001.json": [linear_chatgpt("Other"), chatgpt("Empty")],
        "export/shared_conversations.json": [{"id": "x"}],
        "__MACOSX/export/._conversations-000.json": b"\0\5",
    }
    contents = read(zipped(files))
    assert (contents.source, len(contents.entries), contents.empty) == ("chatgpt", 2, 1)


def test_a_chat_may_be_deeper_than_pythons_stack(read):
    assert read(linear_chatgpt("Long", turns=600)).entries
