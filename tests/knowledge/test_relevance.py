"""What a search returns and leaves out, which is the same on both databases."""

import random
from array import array
from types import SimpleNamespace

import pytest

from agents import db
from agents.documents.passages import passages_in, unpacked
from agents.knowledge import meaning, vectors
from agents.knowledge.search import search
from agents.models import Document, Passage

FILES = {
    "menu.txt": "The canteen serves soup on Monday. What is on the board is the dish of the day.",
    "budget.txt": "Capital purchases need form EX-14. Ring extension 4417 on a working day.",
    "kestrel-lease.txt": "The rent is due each quarter, on the first day.",
    "OspreyContract2024.txt": "Windows are washed in spring.",
    "食堂.txt": "食堂的菜单是每周一更新的，我们有汤和米饭。",
    "纪要.txt": "在上海讨论预算。",
    "stock.csv": "Tea,417\n" + "".join(f"Item {n},{n}\n" for n in range(1000, 1300)),
}


def store(name, text, **fields):
    passages = unpacked(*passages_in(text.encode(), name).batches)
    document = Document.objects.create(
        agent_id="assistant", name=name, state="ready", passage_count=len(passages), **fields
    )
    Passage.objects.bulk_create(Passage(document=document, text=t, terms=s) for t, s in passages)


@pytest.fixture
def library(assistant):
    for name, text in FILES.items():
        store(name, text)


async def found_by(*queries):
    return {q: [p.document.name for p in await search("assistant", q)] for q in queries}


async def test_stop_words_and_one_weak_word_of_many_find_nothing(library):
    found = await found_by(
        "What is the capital of Peru?",
        "what is on the",
        "how long is a day on the planet mars",
        "秘鲁的首都是什么？",
        "我们有什么？",
        "_ \"' * -",
    )

    assert found == {query: [] for query in found}


async def test_a_rare_word_a_code_a_number_and_a_name_are_found(library):
    expected = {
        "soup": ["menu.txt"],
        "When does the canteen serve soup?": ["menu.txt"],
        "ex-14": ["budget.txt"],
        "4417": ["budget.txt"],
        "Whose telephone number is 4417, exactly?": ["budget.txt"],
        "上海预算是多少？": ["纪要.txt"],
        "kestrel lease": ["kestrel-lease.txt"],
        "kestrel_lease.txt": ["kestrel-lease.txt"],
        "What is the rent in the Kestrel leases?": ["kestrel-lease.txt"],
        "osprey contract": ["OspreyContract2024.txt"],
        "纪要": ["纪要.txt"],
    }

    assert await found_by(*expected) == expected


async def test_one_telling_word_of_a_natural_question_is_enough(library):
    expected = {
        "Could I order a bowl of soup to take away on Friday?": ["menu.txt"],
        "Does Acme ever bother to have its dirty windows polished?": ["OspreyContract2024.txt"],
        "食堂周末营业到几点？": ["食堂.txt"],
    }

    assert await found_by(*expected) == expected


@pytest.mark.parametrize(
    ("text", "asked", "unrelated"),
    [
        ("Dogs are welcome on any day.", "May visitors bring a dog along?", "a long day on Mars"),
        ("Der Urlaub ist von Mai an zu nehmen.", "Wann gibt es Urlaub?", "wer ist der chef von x"),
        ("Le loyer de la maison est dû.", "Quel est le loyer ?", "Quelle est la ville de Lima ?"),
    ],
)
async def test_an_agent_with_one_tiny_document(assistant, text, asked, unrelated):
    await db.write(store, "a.txt", text)

    assert await found_by(asked, unrelated) == {asked: ["a.txt"], unrelated: []}


@pytest.mark.parametrize(
    ("similarities", "kept"),
    [
        ([0.81], 1),
        ([0.82, 0.81], 2),
        ([0.83, 0.81, 0.76, 0.74], 2),
        ([0.5, 0.45, 0.2, 0.1], 2),
        ([1, 0.7, 0], 2),
        ([0.11, 0.02, 0], 1),
        ([0.11, 0.1, 0.08], 0),
        ([0, 0], 0),
    ],
)
async def test_a_providers_best_matches_are_kept_on_any_scale(
    assistant, monkeypatch, similarities, kept
):
    asked = []

    async def embed(texts):
        asked.extend(texts)
        return [array("f", [1, 0]).tobytes()]

    embedder = SimpleNamespace(model="theirs", vectors=embed)
    monkeypatch.setattr(meaning, "embedder_for", lambda *ids: embedder)
    fields = {"embedding_model": "theirs", "embedded_count": len(similarities)}
    document = await db.write(Document.objects.create, agent=assistant, **fields)
    stored = [array("f", [each, (1 - each**2) ** 0.5]).tobytes() for each in similarities]
    rows = [Passage(document=document, embedding=vector) for vector in stored]
    await db.write(Passage.objects.bulk_create, rows)

    assert await search("assistant", "puppy") == rows[:kept]
    assert asked == ["puppy"]


async def test_a_tables_first_row_is_found_first_in_its_own_passage(library):
    passages = await search("assistant", "tea")

    assert passages[0].text.startswith("Tea,417\nItem 1000,1000\n")


async def test_of_passages_with_the_same_words_the_one_that_repeats_them_is_first(library):
    await db.write(store, "recipes.txt", "Soup, cold soup and fish soup.")

    assert await found_by("soup") == {"soup": ["recipes.txt", "menu.txt"]}


async def test_vectors_are_loaded_as_they_come_and_forgotten_when_idle(assistant, monkeypatch):
    for name, size in {"BLOCK": 4, "LOADED_AT_ONCE": 6, "COMPARED_AT_ONCE": 6}.items():
        monkeypatch.setattr(vectors, name, size)
    draw = random.Random(0)
    stored = [array("f", [draw.gauss() for _ in range(64)]).tobytes() for _ in range(20)]
    stored[3:6] = [b"", bytes(256), array("f", [float("nan")] * 64).tobytes()]
    document = await db.write(Document.objects.create, agent=assistant, state="ready")
    rows = [Passage(document=document, embedding=vector) for vector in stored]
    await db.write(Passage.objects.bulk_create, rows)
    ours = Document.objects.filter(pk=document.pk)

    async def nearest_of(count):
        await db.write(ours.update, embedded_count=count)
        return await vectors.nearest(ours, stored[17], "")

    assert (await nearest_of(10)).keys() == {row.pk for row in rows[:10]}
    nearest = await nearest_of(20)
    assert next(iter(nearest.items())) == (rows[17].pk, pytest.approx(1, abs=0.001))
    assert [nearest[row.pk] for row in rows[3:6]] == [0, 0, 0]
    monkeypatch.setattr(vectors, "IDLE_SECONDS", -1)
    vectors.forget_idle()
    assert not vectors._kept
