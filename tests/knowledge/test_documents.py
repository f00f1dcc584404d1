"""What documents take, and what becomes of them as models and releases change."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.utils.html import escape

from agents.models import Document, Passage, Provider
from tests.support.waiting import eventually

LONG = ("word " * 190 + "\n") * 70


def look_for(query):
    return "search_knowledge", {"query": query}


def ready(name):
    return eventually(Document.objects.filter(name=name, state="ready").first)


def embed(call, vector_of=lambda text: [1, 0]):
    entries = [{"index": n, "embedding": vector_of(t)} for n, t in enumerate(call.body["input"])]
    call.reply(200, {"data": entries})


@pytest.fixture
def upload(sam, equip, provider):
    equip("assistant", "search_knowledge")

    def upload(name, content):
        data = content if isinstance(content, bytes) else content.encode()
        return sam.api.post("/api/agents/assistant/documents/upload", files={"file": (name, data)})

    return upload


def test_any_plain_text_is_taken_and_a_program_is_refused_at_once(upload, result_of):
    refused = upload("notes.txt", b"\x7fELF\2\1\1" + bytes(200))
    upload("Makefile", "install: pelican")

    assert (refused.status_code, refused.json()["error"]) == (422, "unsupported_file")
    assert ready("Makefile") == Document.objects.get()
    assert result_of(look_for("pelican")) == "[From Makefile]\ninstall: pelican"


def test_a_documents_notes_reach_the_page_the_api_and_the_model(upload, sam, result_of):
    upload("names.csv", "Name;Stadt\nMüller;Köln\n".encode("cp1252"))

    [note] = ready("names.csv").notes

    assert escape(note) in sam.site.get("/manage/agents/assistant").text
    assert sam.api.ok("GET", "/api/agents/assistant/documents")["documents"][0]["notes"] == [note]
    assert note in result_of(look_for("Stadt"))


def test_a_document_of_an_earlier_release_is_found_by_its_name(upload, result_of):
    document = Document.objects.create(
        agent_id="assistant", name="kestrel-lease.txt", state="ready"
    )
    Passage.objects.create(document=document, text="Rent is due", terms="rent is due")
    migration = import_module("agents.migrations.0019_passage_search")

    with connection.cursor() as cursor:
        migration.add_names(apps, SimpleNamespace(connection=connection, execute=cursor.execute))

    found = result_of(look_for("kestrel lease"), look_for("rent"))
    assert found == ["[From kestrel-lease.txt]\nRent is due"] * 2


def test_a_long_embedding_gives_way_to_a_new_file_and_then_carries_on(upload, provider):
    Provider.objects.update(embedding_model="meanings")
    upload("long.txt", LONG)
    first = provider.next_call()
    upload("short.txt", "Standing desks")
    provider.answer_with(embed)

    embed(first)

    assert ready("long.txt").embedded_count == 70
    assert [len(call.body["input"]) for call in provider.calls] == [32, 1, 32, 6]


def test_a_new_model_of_a_providers_is_sent_no_stored_document_unasked(upload, provider, sam):
    upload("old.txt", "Bring your dog")
    old = ready("old.txt")
    provider.answer_with(embed)
    Provider.objects.update(embedding_model="meanings")

    upload("new.txt", "Standing desks")

    ready("new.txt")
    assert [call.body["input"] for call in provider.calls] == [["Standing desks"]]
    assert not ready("old.txt").embedded_count
    assert f"reindex-{old.pk}" in sam.site.get("/manage/agents/assistant").text
