"""A provider's concurrency limit."""

import pytest

from agents.models import Conversation, Provider, Ticket
from tests.support.provider import task


@pytest.fixture(autouse=True)
def one_at_a_time(provider):
    Provider.objects.update(max_concurrent=1)


def queued(api, text):
    run = api.say(api.new_conversation(), text)
    api.until(run, lambda r: r["steps"])
    return run


def test_the_queue_is_fair_shows_places_and_can_be_left(alice, bob, provider):
    first, second, third, fourth = (queued(alice.api, f"A{n}") for n in range(4))
    call, bobs = provider.next_call(), queued(bob.api, "B")
    assert (bob.api.run(bobs)["state"], bob.api.step_in(bobs, "queued")["place"]) == ("queued", 1)
    alice.api.until(fourth, lambda run: run["steps"][0]["place"] == 4)

    left = alice.api.stop(third)["run"]

    assert (left["stop"]["phase"], left["usage"]["promptTokens"]) == ("queued", 0)
    alice.api.stop(first)
    call.wait_for_hang_up()
    for made, text in enumerate(["B", "A1", "A3"], 2):
        call = provider.next_call()
        assert (call.messages[-1][1], len(provider.calls)) == (text, made)
        call.say("Hi").finish()
    assert {alice.api.ended(run)["state"] for run in (second, fourth)} == {"done"}
    assert not Ticket.objects.exists()


def test_delegation_cannot_deadlock_on_a_limit_of_one(alice, chat, provider, equip):
    equip("leaf")
    equip("middle", delegates=["leaf"])
    equip("assistant", delegates=["middle"])
    overlaps = []

    def play(call):
        overlaps.extend(c for c in provider.calls if c is not call and not c.hung_up.wait(5))
        below = {"Hello": "middle", "middle": "leaf"}.get(call.messages[0][1])
        if below and not call.results:
            return call.use(task(below, below), task(below, below))
        call.say("Done").finish()

    provider.answer_with(play)

    assert alice.api.ended(alice.api.say(chat))["state"] == "done"
    assert (len(provider.calls), overlaps) == (10, [])


@pytest.mark.parametrize("how", ["limit lifted", "holder deleted"])
def test_a_slot_that_frees_without_a_call_ending_is_taken(alice, provider, how):
    queued(alice.api, "First")
    provider.next_call()
    queued(alice.api, "Second")

    if how == "limit lifted":
        Provider.objects.update(max_concurrent=None)
    else:
        Conversation.objects.get(title="First").delete()

    assert provider.next_call().messages == [("user", "Second")]
    alice.api.abort()
