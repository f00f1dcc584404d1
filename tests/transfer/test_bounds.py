"""What a file may make the server hold."""

import json
from base64 import b64encode
from pathlib import Path

import pytest
from django.conf import settings

from agents.backups import archive
from agents.errors import Refusal
from agents.loop.reply import MAX_ANSWER_LENGTH
from agents.models import Attachment, Conversation
from agents.transfer import limits, short_transactions
from tests.transfer.samples import chatgpt, chatgpt_thread, format_1, linear_chatgpt, said, zipped
from tests.transfer.test_reading import STEP, ours_with

LONG = "x" * 9000


@pytest.fixture
def small_allowance(monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED_BYTES", 10_000)


def test_a_small_zip_may_not_unpack_to_a_great_deal(load, small_allowance):
    with pytest.raises(Refusal, match="bytes once unpacked"):
        load(zipped({"conversations.json": [chatgpt_thread("x" * 200_000)]}))


def test_a_small_file_may_not_store_a_great_deal_by_its_versions(load, small_allowance):
    answers = [(f"a{n}", "q", said("assistant", str(n))) for n in range(300)]
    repeating = chatgpt("Many", ("q", None, said("user", LONG * 10)), *answers)

    outcome = load([linear_chatgpt("Good"), repeating])

    assert "bytes once unpacked" in outcome.problems[0]
    assert Conversation.objects.get().title == "Good"


@pytest.mark.parametrize(
    "chat",
    [
        chatgpt_thread(LONG),
        chatgpt_thread("Hello", said("assistant", LONG)),
        ours_with(f"{STEP}.0.sources", [{"title": "A"}] * 900),
        ours_with("turns.0.runs.0.errorMessage", LONG),
        ours_with("attachments.0.notes", [LONG]),
        ours_with("preamble", [{"role": "user", "content": LONG}]),
    ],
)
def test_a_chat_with_a_row_that_is_too_long_is_not_begun(load, monkeypatch, chat):
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", len(LONG))
    with pytest.raises(Refusal, match="bytes in one record"):
        load(chat)
    assert not Conversation.objects.exists()


def test_a_row_holds_the_longest_answer_and_fits_in_a_backup():
    longest_escape = len(json.dumps("🙂"))
    assert MAX_ANSWER_LENGTH * longest_escape < limits.MAX_ROW_BYTES < archive.MAX_ROW_BYTES


def test_the_names_of_fields_count_towards_a_record(load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 2 * len(LONG))
    with pytest.raises(Refusal, match="bytes in one record"):
        load(linear_chatgpt("Wide") | {f"{LONG}{n}": 0 for n in range(3)})


def test_a_file_that_only_claims_to_be_an_image_is_a_download(alice, load):
    load(ours_with("attachments.1.data", b64encode(b"<script>alert(1)</script>").decode()))

    for file in Attachment.objects.all():
        headers = alice.api.get(f"/api/attachments/{file.pk}").headers
        assert headers["Content-Type"] == "application/octet-stream"
    assert Attachment.objects.count() == 2


@pytest.mark.sqlite
def test_two_imports_at_once_leave_one_copy_of_each_file(load, monkeypatch):
    def files():
        return {path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()}

    def after_a_rival(chat_id):
        monkeypatch.undo()
        load(format_1())
        return short_transactions.briefly(chat_id)

    before = files()
    monkeypatch.setattr(short_transactions, "briefly", after_a_rival)
    load(format_1())

    assert len(files() - before) == Attachment.objects.count() == 2
