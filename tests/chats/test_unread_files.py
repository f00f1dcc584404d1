"""A file that no reader takes is attached whole, for code to open."""

import gzip
import io
import random
import sqlite3
import wave
import zipfile
from contextlib import closing

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents import db
from agents.chats import uploads
from agents.documents import bounds
from agents.documents.office import package
from agents.documents.readers import NOT_READ, read_attachment, read_file
from agents.errors import Problem
from agents.models import Agent, Attachment, Provider
from agents.runs.coders import coders_under
from agents.workspace import sandboxing
from agents.workspace.coders import can_run_code
from benchmarks.reading import xlsx
from tests.support.toolbox import open_to_members
from tests.support.waiting import eventually
from tests.support.workspace import workspace_of


def zipped(data, into=b""):
    with zipfile.ZipFile(output := io.BytesIO(into), "a") as archive:
        archive.writestr("extra.bin", data)
    return output.getvalue()


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE sales (region)")
        return connection.serialize()


def sound():
    with wave.open(output := io.BytesIO(), "wb") as recording:
        recording.setparams((1, 1, 8000, 0, "NONE", ""))
        recording.writeframes(bytes(80))
    return output.getvalue()


def upload(api, name, data, **query):
    return api.ok("POST", "/api/attachments/upload", params=query, files={"file": (name, data)})


def test_files_that_are_not_text_reach_the_workspace_whole_and_everybody_is_told(
    alice, chat, provider
):
    files = {
        "a.zip": zipped(b"a,b"),
        "a.csv.gz": gzip.compress(b"a,b"),
        "a.sqlite": database(),
        "a.wav": sound(),
        "weights": random.Random(0).randbytes(9000),
    }
    sent = {name: upload(alice.api, name, data) for name, data in files.items()}

    alice.api.say(chat, "Open them", attachments=[file["id"] for file in sent.values()])

    prompt = provider.next_call().messages[-1][1]
    assert [name for name in files if f"[Note on {name}: {NOT_READ}]" not in prompt] == []
    assert sent["a.zip"]["notes"] == [NOT_READ]
    assert "Use a transcript" in sent["a.wav"]["notes"][1]
    assert workspace_of(alice.api, chat) == files


def test_what_is_too_much_for_a_reader_is_attached_but_is_no_document(monkeypatch):
    monkeypatch.setattr(package, "MAX_UNPACKED_BYTES", 100)
    late_nul = b"x" * 5000 + random.Random(0).randbytes(9000) + bytes(900)

    for name, data, words in [("a.xlsx", xlsx(1), "unpack to"), ("a.dat", late_nul, "NUL")]:
        texts, (not_read, why) = read_attachment(data, name, 100)

        assert (texts, not_read, words in why) == ([], NOT_READ, True)
        with pytest.raises(Problem, match=words):
            read_file(data, name)


async def test_a_file_that_takes_too_long_is_attached_unread(transactional_db, monkeypatch):
    monkeypatch.setattr(uploads, "ATTACHMENTS", bounds.Bounds(at_once=1, seconds=0))
    monkeypatch.setattr(db, "write_apart", db.write)  # There is no request to lend its thread.

    file = await uploads.take_in(None, SimpleUploadedFile("a.xlsx", data := xlsx(1)))

    assert (file.is_unread, file.notes[0], file.size) == (True, NOT_READ, len(data))
    assert "too long" in file.notes[1]


def test_a_large_workbook_is_left_for_code_only_where_there_is_some(alice, equip, provider):
    equip("coder", "run_code")
    large = zipped(bytes(5 * 2**20), into=xlsx(1))  # Also over the limit on any other request.
    archive = upload(alice.api, "a.zip", zipped(b""))["id"]

    def warning(agent):
        remarks = alice.site.get(f"/agents/{agent}/remarks", params={"file": archive})
        return remarks.json()[archive]["warning"]

    eventually(lambda: warning("coder") is None)
    left, read = (upload(alice.api, "a.xlsx", large, agentId=a) for a in ("coder", "assistant"))

    assert (left["notes"], read["notes"]) == ([uploads.LEFT_FOR_CODE], [])
    assert "Order 0" in Attachment.objects.get(pk=read["id"]).text
    assert "Assistant cannot run code" in warning("assistant")
    Provider.objects.update(can_call_tools=False)
    assert "cannot run code" in warning("coder")


def test_delegates_count_if_the_person_may_use_them_and_the_sandbox_works(
    alice, equip, monkeypatch
):
    for name, tools in [("middle", []), ("coder", ["run_code"])]:
        equip(name, *tools)
    top, middle = (Agent.objects.get(pk=name) for name in ("assistant", "middle"))
    top.delegates.add(middle)
    middle.delegates.add("assistant", "coder")
    monkeypatch.setattr(sandboxing, "runtime", lambda: None)
    assert not can_run_code(coders_under(top, alice.user))

    monkeypatch.setattr(sandboxing, "runtime", object)
    assert can_run_code(coders_under(top, alice.user))
    top.max_depth = 1
    assert not can_run_code(coders_under(top, alice.user))
    Agent.objects.filter(pk="coder").update(is_restricted=True)
    assert not can_run_code(coders_under(middle, alice.user))


def test_a_chats_or_a_members_code_counts_only_while_it_is_open(alice, bob, equip):
    lead = equip("lead", delegates=[equip("own", "run_code", owner=alice.user)], owner=alice.user)
    plain = equip("assistant")

    def coders(agent, **options):
        return [each.pk for each in coders_under(agent, alice.user, **options)]

    assert coders(lead) == coders(plain, is_on_for_chat=True) == []
    open_to_members("run_code", groups=[alice.user.groups.create(name="Team")])
    assert (coders(lead), coders(plain)) == (["own"], [])
    assert coders(plain, is_on_for_chat=True) == ["assistant"]
    assert coders(equip("bobs", "run_code", owner=bob.user), is_on_for_chat=True) == []
