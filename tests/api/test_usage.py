import csv
import io

import pytest

from agents.models import Provider
from agents.usage.spreadsheet import as_text


@pytest.mark.parametrize(("preset", "saved"), [("other", (97, "0.194")), ("groq", (0, None))])
def test_usage_is_summed_and_savings_are_estimated_unless_billing_goes_on(
    alice, bob, sam, chat, provider, preset, saved
):
    Provider.objects.update(input_price=1000, output_price=2000, preset=preset, model="=1+1")
    run = alice.api.say(chat)
    provider.next_call().say("Hi").finish(usage=(10, 100))
    alice.api.ended(run)
    run = alice.api.say(chat)
    provider.next_call().say("Once", " upon")
    alice.api.received(run, "Once upon")
    estimate = alice.api.stop(run)["run"]["usage"]

    report = alice.api.ok("GET", "/api/usage?days=7")

    total = report["total"]
    assert (total["calls"], total["estimatedCalls"], total["completionTokens"]) == (2, 1, 103)
    assert total["promptTokens"] == 10 + estimate["promptTokens"]
    assert [day["calls"] for day in report["byDay"]] == [0] * 6 + [2]
    assert (report["stops"]["byReason"], report["stops"]["byPhase"]) == (
        {"user": 1},
        {"streaming": 1},
    )
    assert (report["estimatedSavings"]["tokens"], report["estimatedSavings"]["cost"]) == saved
    assert bob.api.ok("GET", "/api/usage")["total"]["calls"] == 0
    assert sam.api.ok("GET", "/api/usage?scope=all")["byUser"] == [total | {"name": "alice"}]
    exported = sam.api.get("/api/usage.csv?scope=all").content.decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(exported))
    assert (row["user"], row["model"], row["cost"]) == ("alice", "'=1+1", total["cost"])


@pytest.mark.parametrize(
    ("query", "status"), [("scope=all", 403), ("scope=x", 422), ("days=0", 422), ("days=²", 422)]
)
def test_a_bad_period_is_refused(alice, query, status):
    for path in ("/api/usage", "/api/usage.csv"):
        assert alice.api.get(f"{path}?{query}").status_code == status
    assert alice.site.get(f"/usage?{query}").status_code == (403 if status == 403 else 400)


@pytest.mark.parametrize("cell", ["=a", "+a", "-a", "@a", " =a", "\t=a", "＝a", "a;=b"])
def test_no_cell_is_a_formula(cell):
    assert as_text(cell).split(";")[-1].startswith("'")
