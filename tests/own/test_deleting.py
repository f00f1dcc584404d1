from datetime import timedelta

from asgiref.sync import async_to_sync
from django.utils import timezone

from agents.chats.deleting import clear_away
from agents.models import Agent, Conversation, Document
from agents.own.deleting import clear_away_leftovers
from agents.own.trials import put_on_trial


def test_an_unused_agent_goes_although_it_was_tried(alice, make):
    pk = make()
    put_on_trial(alice.user, Agent.objects.get(pk=pk), [])
    Document.objects.create(agent_id=pk, file="a", state="ready")

    page = alice.site.post(f"/my/agents/{pk}/delete", follow_redirects=True).text

    assert "Poet has been deleted." in page
    assert not (Agent.objects.of_members())
    assert not (Document.objects.all())
    assert not (Conversation.objects.undeleted())


def test_one_with_chats_is_retired_and_can_come_back(alice, make):
    pk = make()
    alice.api.new_conversation(pk)

    assert alice.api.delete(f"/api/my/agents/{pk}").status_code == 204

    assert alice.api.ok("GET", f"/api/my/agents/{pk}")["isRetired"]
    assert (
        "Poet is back." in alice.site.post(f"/my/agents/{pk}/restore", follow_redirects=True).text
    )


def test_a_deleted_makers_agents_never_become_the_teams(alice, bob, sam):
    for pk in ("used", "unused"):
        Agent.objects.create(id=pk, name=pk, owner=alice.user, instructions="Mine").people.add(
            bob.user
        )
    Document.objects.create(agent_id="used", file="a", state="ready")
    chat = Conversation.objects.create(owner=bob.user, agent_id="used")

    alice.user.delete()
    async_to_sync(clear_away_leftovers)()

    left = Agent.objects.of_members().get()
    assert (left.pk, left.is_retired, left.instructions) == ("used", True, "")
    assert not (Document.objects.all())
    assert not (Agent.objects.editable_by(sam.user).filter(pk="used"))
    assert sam.api.patch("/api/agents/used", json={"isRetired": False}).status_code == 409
    assert bob.site.get(chat.get_absolute_url()).status_code == 200


def test_a_trial_goes_after_a_day_without_use(alice, bob):
    old, recent = (put_on_trial(p.user, Agent(owner=p.user, name="A"), []) for p in (alice, bob))
    Conversation.objects.filter(pk=old.pk).update(updated_at=timezone.now() - timedelta(hours=25))

    for chore in (clear_away_leftovers, clear_away, clear_away_leftovers):
        async_to_sync(chore)()

    assert list(Conversation.objects.all()) == [recent]
    assert list(Agent.objects.filter(is_trial=True)) == [recent.agent]
