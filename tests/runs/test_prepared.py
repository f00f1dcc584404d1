import pytest

from agents.models import Conversation
from agents.models.prepared import Prepared


def test_a_prepared_query_answers_each_caller_as_the_plain_one_would(alice, bob, sam, assistant):
    def build(user, pk):
        return Conversation.objects.visible_to(user).select_related("owner").filter(pk=pk)

    prepared = Prepared(build)
    chats = [Conversation.objects.create(owner=p.user, agent=assistant) for p in (alice, bob)]
    cases = [(person.user, chat.pk) for person in (sam, alice, bob) for chat in chats]

    assert [prepared(*case) for case in cases] == [list(build(*case)) for case in cases]
    assert prepared.first(bob.user, chats[1].pk).owner == bob.user


def test_one_that_alters_its_argument_is_refused(db):
    with pytest.raises(AssertionError, match="changed"):
        Prepared(lambda title: Conversation.objects.filter(title=title.upper()))("a")
