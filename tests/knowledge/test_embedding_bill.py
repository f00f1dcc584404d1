"""Embeddings are charged to somebody, and tried again while a server is busy."""

from decimal import Decimal

import pytest

from agents.models import Allowance, Charge, Document, Provider, ProviderModel
from tests.support.waiting import eventually

LONG = ("word " * 190 + "\n") * 40


def embed(call, **usage):
    entries = [{"index": n, "embedding": [1, 0]} for n in range(len(call.body["input"]))]
    call.reply(200, {"data": entries, **({"usage": usage} if usage else {})})


def busy(call, seconds=0):
    call.reply(429, {"error": "Slow down"}, retry_after=seconds)


def ready():
    return eventually(lambda: Document.objects.filter(state="ready").first())


def spent(person):
    return person.api.ok("GET", "/api/usage")["total"]


@pytest.fixture
def upload(sam, equip, provider):
    equip("assistant", "search_knowledge")
    Provider.objects.update(embedding_model="meanings", input_price=7, output_price=7)
    ProviderModel.objects.create(provider=Provider.objects.get(), name="meanings", input_price=1000)

    def upload(text="Bring your dog", name="a.txt"):
        path = "/api/agents/assistant/documents/upload"
        return sam.api.ok("POST", path, files={"file": (name, text.encode())})["id"]

    return upload


@pytest.fixture
def searching(upload, provider, alice, chat):
    """A run of alice's, and the provider's side of its query's embedding."""
    upload()
    embed(provider.next_call(), prompt_tokens=30, total_tokens=30)
    ready()
    run = alice.api.say(chat)
    provider.next_call().use(("search_knowledge", {"query": "puppy"}))
    return run, provider.next_call()


def test_a_query_is_charged_to_the_token_of_its_run(searching):
    assert (
        Charge.objects.get(is_embedding=True, user__username="alice").token.user.username == "alice"
    )


def test_a_document_is_charged_to_its_uploader_and_a_query_to_its_asker(
    searching, provider, alice, sam
):
    run, embedding = searching
    Allowance.objects.create(daily_cost=5)

    embed(embedding, total_tokens=2)
    provider.next_call().say("Done").finish()
    alice.api.ended(run)

    assert [spent(sam)[n] for n in ("embeddingTokens", "cost", "estimatedCalls")] == [30, "0.03", 0]
    report = alice.api.ok("GET", "/api/usage")
    assert {row["name"]: row["cost"] for row in report["byModel"]} == {
        "scripted": "0.000252",
        "meanings": "0.002",
    }
    assert report["allowance"][0]["used"] == "0.002252"
    assert "Embedded" in alice.site.get("/usage").text


def test_a_stopped_embedding_is_charged_as_an_estimate(searching, alice):
    run, embedding = searching

    alice.api.stop(run)

    embedding.wait_for_hang_up()
    charge = Charge.objects.get(user=alice.user, is_embedding=True)
    assert charge.is_estimate
    assert Decimal(charge.cost_billionths) == charge.prompt_tokens * 10**6 > 0


def test_stop_ends_the_wait_to_embed_a_query_again(searching, provider, alice):
    run, embedding = searching
    busy(embedding)
    busy(second := provider.next_call(), seconds=10)
    eventually(lambda: not Charge.objects.filter(user=alice.user, is_embedding=True).exists())

    assert alice.api.stop(run)["run"]["state"] == "stopped"
    assert provider.calls[-1] is second


def test_a_rate_limit_leaves_no_passage_unembedded_and_costs_nothing(upload, provider, sam):
    upload(LONG)
    embed(provider.next_call(), prompt_tokens=32)
    for _ in range(4):
        busy(provider.next_call())
    embed(provider.next_call(), prompt_tokens=8)

    assert (ready().embedded_count, ready().problem) == (40, "")
    assert (spent(sam)["calls"], spent(sam)["embeddingTokens"]) == (2, 40)


@pytest.mark.parametrize(
    ("refuse", "requests"),
    [
        (busy, 9),
        (lambda call: busy(call, seconds=3600), 1),
        (lambda call: call.reply(429, {"error": "insufficient_quota"}), 1),
        (lambda call: call.reply(503, {}, retry_after=0), 3),
    ],
)
def test_retries_come_to_an_end(upload, provider, refuse, requests):
    Provider.objects.update(max_retries=2)
    provider.answer_with(refuse)

    upload()

    assert "by its words only" in ready().problem
    assert (len(provider.calls), Charge.objects.count()) == (requests, 0)


def test_removing_a_document_ends_its_wait(upload, provider, sam):
    document = upload()
    busy(provider.next_call(), seconds=110)

    sam.api.delete(f"/api/documents/{document}")
    upload("Standing desks", "b.txt")

    assert provider.next_call().body["input"] == ["Standing desks"]
    sam.api.delete(f"/api/documents/{Document.objects.get().pk}")


def test_embedding_ends_at_the_uploaders_allowance(upload, provider, sam, root):
    Allowance.objects.create(user=sam.user, daily_tokens=9000)
    upload(LONG)

    embed(provider.next_call(), prompt_tokens=8900)

    assert "would not fit in the allowance of 9,000 tokens a day" in ready().problem
    assert (ready().embedded_count, len(provider.calls)) == (32, 1)

    provider.answer_with(lambda call: embed(call, prompt_tokens=5))
    root.api.ok("POST", f"/api/documents/{ready().pk}/reindex")
    assert (ready().embedded_count, spent(root)["embeddingTokens"]) == (40, 10)


def test_an_embedding_counts_against_the_runs_own_cost_limit(request, upload, equip, alice):
    equip("assistant", "search_knowledge", max_cost=1)
    run, embedding = request.getfixturevalue("searching")

    embed(embedding, prompt_tokens=1000)

    assert alice.api.ended(run)["stop"]["limit"] == "maxCost"


@pytest.mark.parametrize("max_cost", [1, None])
def test_a_cost_limit_says_that_it_cannot_count_an_unpriced_embedding(
    request, upload, equip, provider, alice, sam, max_cost
):
    equip("assistant", "search_knowledge", max_cost=max_cost)
    ProviderModel.objects.all().delete()
    run, embedding = request.getfixturevalue("searching")

    embed(embedding)
    provider.next_call().say("Done").finish()

    warnings = ["meanings has no price, so no cost limit counts it."]
    notes = [step["note"] for step in alice.api.ended(run)["steps"] if step["note"]]
    assert notes == (warnings if max_cost else [])
    assert sam.api.ok("GET", "/api/agents/assistant")["warnings"] == warnings
