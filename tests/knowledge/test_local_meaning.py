"""Search by meaning with the local model, on real servers. The model is a tiny hand-set one."""

import os
import select
import shutil
import signal

import psutil
import pytest

from agents.local.embedding_model import NAME
from agents.models import Charge, Document
from tests.support import tiny_encoder
from tests.support.waiting import eventually

UPLOAD = "/api/agents/assistant/documents/upload"
NOTHING = "No document has a passage that matches."


def look_for(query):
    return "search_knowledge", {"query": query}


def encoder_of(server):
    children = psutil.Process(server.process.pid).children()
    [encoder] = (child for child in children if "agents.local.encoder" in child.cmdline())
    return encoder


def is_dead(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def has_unread_input(process):
    pipe = os.open(f"/proc/{process.pid}/fd/0", os.O_RDONLY | os.O_NONBLOCK)
    try:
        return select.select([pipe], [], [], 0)[0]
    finally:
        os.close(pipe)


def is_embedded():
    return Document.objects.filter(state="ready", embedded_count=1).exists()


@pytest.fixture
def stored(sam, equip, provider):
    """A document that was stored while there was no embedding model."""
    equip("assistant", "search_knowledge")
    sam.api.ok("POST", UPLOAD, files={"file": ("pets.txt", b"Bring your dog")})
    eventually(Document.objects.filter(state="ready").exists)


@pytest.fixture
def fresh(start_server, settings, hub, cleanup):
    """Starts a server that has yet to download the model."""
    folder = settings.DATA_DIR / "models" / NAME
    cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
    return lambda: start_server(STOPPROJECT_EMBEDDINGS="on", HF_ENDPOINT=hub.url)


def test_search_goes_by_words_until_the_model_has_arrived(
    stored, fresh, hub, sam, alice, result_of
):
    hub.files, hub.halfway = tiny_encoder.files(), "hold"
    server = fresh()
    site, api = sam.site_at(server), alice.api_at(server)
    queries = [look_for(query) for query in ("dog", "puppy", "What is the capital of Peru?")]
    found = "[From pets.txt]\nBring your dog"
    eventually(lambda: hub.ranges)
    assert "Downloading the model" in site.get("/manage/agents/assistant").text
    assert result_of(*queries, api=api) == [found, NOTHING, NOTHING]

    hub.released.set()
    eventually(is_embedded)

    assert result_of(*queries, api=api) == [found, found, NOTHING]
    page = site.get("/manage/agents/assistant").text
    assert "found by words and meaning" in page
    assert "embedding-status" not in page
    assert not Charge.objects.filter(is_embedding=True).exists()


def test_the_page_says_why_the_download_failed(stored, fresh, sam):
    site = sam.site_at(fresh())

    eventually(lambda: "refused the download" in site.get("/manage/agents/assistant").text)

    assert Document.objects.get().state == "ready"


def test_the_models_process_dies_at_stop_and_with_its_worker(
    stored, start_server, tmp_path, alice, chat, provider, result_of
):
    Document.objects.update(embedding_model="another", embedded_count=1)
    server = start_server(STOPPROJECT_EMBEDDINGS=tiny_encoder.saved_in(tmp_path / "tiny"))
    api = alice.api_at(server)
    eventually(lambda: Document.objects.get().embedding_model == "local/tiny" and is_embedded())
    (frozen := encoder_of(server)).send_signal(signal.SIGSTOP)
    run = api.say(chat)
    provider.next_call().use(look_for("puppy"))
    eventually(lambda: has_unread_input(frozen))

    assert api.stop(run)["run"]["state"] == "stopped"

    assert is_dead(frozen)
    assert "Bring your dog" in result_of(look_for("puppy"), api=api)
    encoder = encoder_of(server)
    server.end(signal.SIGKILL)
    eventually(lambda: is_dead(encoder))
