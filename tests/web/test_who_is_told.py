"""Each page that is told reads its lists again, so what any member can do tells few."""

import pytest
from django.contrib.auth.models import Group, User

from agents import broadcast
from agents.chats import sharing
from agents.models import Agent, Conversation
from agents.own import sharing as agent_sharing
from agents.projects import editing
from agents.projects import sharing as project_sharing


@pytest.fixture
def told_of(monkeypatch):
    """Returns whose pages a change has read everything again. None is everybody."""

    def told_of(change, *arguments, **options):
        told = set()

        def note(user_id=None, chat=None):
            told.update([] if chat else [user_id])

        with monkeypatch.context() as patched:
            patched.setattr(broadcast, "status_changed", note)
            change(*arguments, **options)
        return told

    return told_of


def ids(*people):
    return {person.user.pk for person in people}


def test_a_members_agent_concerns_those_who_have_it_or_had_it(alice, bob, tess, walt, told_of):
    agent = Agent.objects.create(id="poet", name="Poet", owner=alice.user)
    tess.user.groups.create(name="Sales")

    assert told_of(agent_sharing.share, alice.user, "poet", "Sales") == ids(alice, tess)
    assert told_of(agent_sharing.share, alice.user, "poet", "bob") == ids(alice, tess, bob)
    assert told_of(agent_sharing.unshare, alice.user, "poet", "group:Sales") == ids(
        alice, tess, bob
    )
    assert told_of(agent.save) == told_of(agent.delete) == ids(alice, bob)
    assert told_of(Agent.objects.create, id="clerk", name="Clerk") == {None}


def test_a_large_project_concerns_its_people_and_a_move_those_of_the_chat(
    alice, bob, tess, assistant, told_of
):
    crowd = User.objects.bulk_create(User(username=f"u{n}") for n in range(60))
    group, project = Group.objects.create(name="Sales"), editing.create(alice.user, "Q3")
    group.user_set.add(*crowd)
    for who in (group, bob.user):
        project_sharing.share(alice.user, project.pk, who, "use")
    chat = Conversation.objects.create(owner=alice.user, agent=assistant)
    sharing.share(alice.user, chat.pk, "tess", "watch")

    renamed = told_of(editing.change, alice.user, project.pk, name="Q4")

    assert renamed == ids(alice, bob) | {each.pk for each in crowd}
    assert told_of(editing.move_chat, alice.user, chat.pk, project.pk) == ids(alice, tess)
