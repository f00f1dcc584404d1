"""Each named statement gives what the ORM would."""

from itertools import product

import pytest
from django.contrib.auth.models import Group

from agents import broadcast
from agents.models import Conversation, Provider, ProviderModel, Token
from agents.runs.choosing import offered_as
from agents.runs.versions import tell_members


@pytest.mark.parametrize("kind", ["remote", "environment"])
@pytest.mark.parametrize("address", ["", "http://127.0.0.1:9/v1"])
def test_a_model_is_found_for_those_to_whom_it_is_offered(alice, bob, sam, settings, kind, address):
    settings.OPENAI_BASE_URL = address
    provider = Provider.objects.create(name="Our/own", kind=kind)
    group = Group.objects.create(name="Few")
    alice.user.groups.add(group)
    for number, (is_offered, is_restricted) in enumerate(product([True, False], repeat=2)):
        flags = {"is_offered": is_offered, "is_restricted": is_restricted}
        provider.model_settings.create(name=f"big/{number}", **flags).groups.add(group)

    for person in (alice, bob, sam):
        found = {offered_as(person.user, f"Our/own/big/{number}") for number in range(4)}
        assert found - {None} == set(ProviderModel.objects.offered_to(person.user))


def test_a_token_is_read_with_every_field_and_its_user(alice, django_assert_num_queries):
    secret = Token.objects.issue(alice.user, "laptop")
    Token.objects.update(
        allowed_models=["assistant"], daily_cost="1.5", expires_at="2030-01-01 00:00Z"
    )

    found, usual = Token.objects.with_secret(secret), Token.objects.get()

    with django_assert_num_queries(0):
        assert found.user.date_joined == alice.user.date_joined
        for field in Token._meta.concrete_fields:
            assert field.value_from_object(found) == field.value_from_object(usual)


def test_pages_are_told_when_a_chat_changed_as_the_orm_reads_it(alice, monkeypatch):
    chat, told = Conversation.objects.create(owner=alice.user, agent_id="assistant"), []
    monkeypatch.setattr(broadcast, "status_changed", lambda user_id, chat: told.append(chat))

    tell_members(chat.pk)

    assert [each.updated_at for each in told] == [chat.updated_at.isoformat()]
