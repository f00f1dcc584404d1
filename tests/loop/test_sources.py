"""From a tool's passages to the sources under an answer."""

import pytest

from agents.models import Document, Member, Passage, Run, Step
from tests.support.provider import task
from tests.support.tools import PASSAGES

LEAVE = PASSAGES["leave.txt"]
QUOTE = "quote", {"titles": list(PASSAGES)}


def titles(run):
    return [source["title"] for source in run["sources"]]


@pytest.fixture(autouse=True)
def quoting(equip):
    equip("assistant", "quote", "search_knowledge")


def test_only_what_the_answer_used_is_listed_and_a_source_without_a_passage_always_is(result_of):
    result_of(QUOTE, answer="Lima is the capital of Peru.")
    assert result_of.run["sources"] == []

    result_of(QUOTE, ("quote", {"titles": ["Atlas"]}), answer="You get 25 days.")
    assert result_of.run["sources"] == [{"title": t, "url": ""} for t in ("leave.txt", "Atlas")]


def test_a_passage_opens_as_it_was_read_for_those_who_may_see_the_chat(
    result_of, alice, walt, bob, chat
):
    document = Document.objects.create(
        agent_id="assistant", name="leave.txt", file="a", state="ready", notes=["Page 2 is a scan."]
    )
    Passage.objects.create(document=document, text=LEAVE, terms=LEAVE.lower())
    Member.objects.create(conversation_id=chat, user=walt.user, role="watch")

    told = result_of(("search_knowledge", {"query": "paid leave"}), answer="五周 [leave.txt]")
    document.delete()

    assert told == f"[From leave.txt]\n[Note: Page 2 is a scan.]\n{LEAVE}"
    path = f"/runs/{result_of.run['id']}/sources"
    assert f'href="{path}/1"' in alice.site.get(f"/chats/{chat}").text
    assert "25 days of paid leave. &lt;script&gt;" in walt.site.get(f"{path}/1").text
    assert walt.api.ok("GET", f"/api{path}")["sources"] == [
        {"title": "leave.txt", "url": "", "passages": [LEAVE]}
    ]
    refused = bob.site.get(f"{path}/1"), bob.api.get(f"/api{path}"), alice.site.get(f"{path}/2")
    assert [each.status_code for each in refused] == [404] * 3


def test_sources_come_through_a_delegate(alice, chat, provider, equip):
    equip("assistant", delegates=[equip("researcher", "quote")])
    run = alice.api.say(chat)
    provider.next_call().use(task("researcher", "Look it up"))
    provider.next_call().use(QUOTE)
    provider.next_call().say("Five weeks off [leave.txt].\nSoup is served on Monday.").finish()

    provider.next_call().say("You have five weeks off.").finish()

    assert titles(alice.api.ended(run)) == ["leave.txt"]


def test_a_continued_answer_draws_on_what_was_read_before_the_stop(alice, chat, provider):
    run = alice.api.say(chat)
    provider.next_call().use(QUOTE)
    provider.next_call().say("You get 25 days.")
    alice.api.received(run, "You get 25 days.")
    assert alice.api.stop(run)["run"]["sources"] == []

    continued = alice.api.act(run, "continue")
    provider.next_call().say(" Enjoy them.").finish()

    assert titles(alice.api.ended(continued)) == ["leave.txt"]


def test_sources_stored_before_they_had_passages_are_still_shown(result_of, alice, chat):
    result_of(QUOTE)

    Step.objects.filter(kind="tool").update(sources=[{"title": "old.txt", "url": ""}] * 2)

    assert alice.site.get(f"/chats/{chat}").text.count(">old.txt</span>") == 1


def test_an_export_carries_the_passages_and_which_were_used(result_of, alice, bob):
    result_of(QUOTE, answer="You get 25 days.")

    bob.api.ok("POST", "/api/import/upload", content=alice.api.get("/api/export").content)

    assert Run.objects.get(user=bob.user).drawn_on == [("leave.txt", "", [LEAVE])]
