import pytest
from django.core.files.storage import default_storage

from agents.models import Document, Passage, Provider
from tests.support.pdfs import make_pdf
from tests.support.waiting import eventually

NOTHING = "No document has a passage that matches."


def look_for(query):
    return "search_knowledge", {"query": query}


@pytest.fixture
def upload(sam, equip):
    equip("assistant", "search_knowledge")

    def upload(name, content, agent="assistant", wait=True):
        data = content if isinstance(content, bytes) else content.encode()
        path = f"/manage/agents/{agent}/documents/upload"
        response = sam.site.post(path, files={"file": (name, data)})
        if wait:
            eventually(lambda: not any(d.is_pending for d in Document.objects.all()))
        return response

    return upload


def test_documents_are_found_by_their_words_in_english_and_chinese(upload, result_of, equip):
    equip("other")
    upload("Leave.MD", "Employees are booking holidays in the café.")
    upload("年假.txt", "员工每年有十五天带薪年假，猫除外。")
    upload("paper.pdf", make_pdf("Expenses need receipts"))
    upload("theirs.txt", "Holidays of another agent", agent="other")

    queries = ["book a holiday?", "CAFE", "年假有几天", "猫", 'receipt" OR NEAR(*', "pension", "?"]
    results = result_of(*map(look_for, queries), answer="See [Leave.MD] and [paper.pdf].")

    assert [result.split("\n")[0] for result in results] == [
        *["[From Leave.MD]"] * 2,
        *["[From 年假.txt]"] * 2,
        "[From paper.pdf]",
        *[NOTHING] * 2,
    ]
    assert "another agent" not in str(results)
    assert [s["title"] for s in result_of.run["sources"]] == ["Leave.MD", "paper.pdf"]


def test_a_stopped_answer_lists_no_sources(upload, result_of, alice, chat, provider):
    upload("leave.txt", "Holidays")
    run = alice.api.say(chat)
    provider.next_call().use(look_for("holidays"))
    provider.next_call()

    assert alice.api.stop(run)["run"]["sources"] == []

    assert 'aria-label="Sources"' not in alice.site.get(f"/chats/{chat}").text
    result_of(look_for("holidays"), answer="Yes [leave.txt]")
    assert 'aria-label="Sources"' in alice.site.get(f"/chats/{chat}").text


def test_a_file_replaces_its_namesake_only_if_it_can_be_read(upload, result_of, sam):
    upload("leave.txt", "Ten days")
    first = Document.objects.get().file.name
    assert default_storage.size(first) == 8
    upload("leave.txt", "Twenty days")
    upload("leave.txt", " \n \n")

    assert result_of(look_for("days")) == "[From leave.txt]\nTwenty days"
    assert not default_storage.exists(first)
    assert "It holds no text" in sam.site.get("/manage/agents/assistant").text
    sam.site.post(f"/manage/documents/{Document.objects.get(state='ready').pk}/delete")
    assert result_of(look_for("days")) == NOTHING


@pytest.mark.parametrize(
    ("name", "size", "status", "words"),
    [
        ("a.txt", 0, 422, "empty"),
        ("a.txt", 51 * 2**20, 413, "50 MiB"),
        ("a.txt", 60 * 2**20, 413, "limit"),
    ],
)
def test_a_bad_upload_is_refused(upload, name, size, status, words):
    response = upload(name, b"x" * size)

    assert response.status_code == status
    assert words in response.json()["message"]
    assert not Document.objects.exists()


def embed(call):
    """Two meanings: animals, and all else."""
    is_animal = [any(w in text for w in ("dog", "puppy")) for text in call.body["input"]]
    entries = [{"index": n, "embedding": [a, not a]} for n, a in enumerate(is_animal)]
    call.reply(200, {"data": entries[::-1]})


@pytest.fixture
def embedded(upload, provider):
    Provider.objects.update(embedding_model="meanings")
    for name, text in [("pets.txt", "Bring your dog"), ("desks.txt", "Standing desks")]:
        upload(name, text, wait=False)
        embed(provider.next_call())
    eventually(lambda: Document.objects.filter(state="ready").count() == 2)


@pytest.mark.parametrize(
    ("query", "answer", "found"),
    [
        ("puppy", embed, ["pets.txt"]),
        ("puppy desk", embed, ["desks.txt", "pets.txt"]),
        ("puppy desk", lambda call: call.reply(500, {}), ["desks.txt"]),
    ],
)
def test_meaning_and_words_are_combined(embedded, alice, chat, provider, query, answer, found):
    run = alice.api.say(chat)
    provider.next_call().use(look_for(query))

    answer(call := provider.next_call())

    provider.next_call().say("[pets.txt] [desks.txt]").finish()
    assert (call.path, call.body["model"]) == ("/v1/embeddings", "meanings")
    assert [source["title"] for source in alice.api.ended(run)["sources"]] == found


def test_stop_hangs_up_on_the_embedding_request(embedded, alice, chat, provider):
    run = alice.api.say(chat)
    provider.next_call().use(look_for("puppy"))
    embedding = provider.next_call()

    alice.api.stop(run)

    embedding.wait_for_hang_up()
    assert provider.calls[-1] is embedding


def test_progress_is_shown_and_a_failed_embedding_can_be_made_up(upload, sam, provider):
    def listing():
        return sam.site.get("/manage/agents/assistant/documents").text

    Provider.objects.update(embedding_model="meanings")
    upload("long.txt", ("word " * 190 + "\n") * 40, wait=False)
    embed(provider.next_call())
    second = provider.next_call()
    assert "Indexing by meaning: 32 of 40" in listing()
    second.reply(200, {"data": []})
    eventually(lambda: "by its words only" in listing())
    provider.answer_with(embed)

    sam.site.post(f"/manage/documents/{Document.objects.get().pk}/reindex")

    eventually(lambda: "40 passages, found by words and meaning" in listing())
    assert Passage.objects.count() == 40
