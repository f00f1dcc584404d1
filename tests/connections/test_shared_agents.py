"""Another member's agent, in the account of the person who asks it."""

from tests.connections.conftest import WHOAMI, connect
from tests.support.provider import task
from tests.support.toolbox import open_to_members


def test_it_asks_before_acting_there_and_so_does_its_delegate(notes, alice, bob, provider, equip):
    open_to_members("mcp:notes")
    connect(alice, notes)
    equip("mine", "mcp:notes", owner=alice.user)
    equip("bobs", "mcp:notes", owner=bob.user, delegates=["assistant"]).people.add(alice.user)

    def outcome(agent, *, delegates=False):
        run = alice.api.say(alice.api.new_conversation(agent))
        if delegates:
            provider.next_call().use(task("assistant", "Look"))
        provider.next_call().use(WHOAMI)
        if agent == "mine":
            return provider.next_call().results[0]
        return alice.api.step_in(run, "awaiting_approval")["name"]

    assert outcome("bobs") == outcome("bobs", delegates=True) == "notes__whoami"
    assert "alice with" in outcome("mine")


def test_sharing_it_offers_nobody_a_server_that_is_closed_to_them(notes, alice, sam, equip):
    equip("assistant", "wait")
    equip("sams", "mcp:notes", owner=sam.user).people.add(alice.user)

    assert alice.api.ok("GET", "/api/connections")["connections"] == []
