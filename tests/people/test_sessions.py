from importlib import import_module

import pytest
from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY, HASH_SESSION_KEY, get_user
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.http import HttpRequest
from django.utils import timezone

from agents.models.sessions import user_of_session

SessionStore = import_module(settings.SESSION_ENGINE).SessionStore


def claim(key, name, value):
    session = SessionStore(key)
    session[name] = value
    session.save()


def djangos_user(key):
    request = HttpRequest()
    request.session = SessionStore(key)
    return user if (user := get_user(request)).is_authenticated else None


ENDINGS = {
    "expired": lambda key: Session.objects.update(expire_date=timezone.now()),
    "signed out": lambda key: Session.objects.all().delete(),
    "password changed": lambda key: User.objects.update(password="another"),
    "deactivated": lambda key: User.objects.update(is_active=False),
    "deleted": lambda key: User.objects.all().delete(),
    "corrupt": lambda key: Session.objects.update(session_data="a:b:c"),
    "backend removed": lambda key: claim(key, BACKEND_SESSION_KEY, "gone.Backend"),
    "no hash": lambda key: claim(key, HASH_SESSION_KEY, ""),
}


@pytest.fixture
def key(db, client):
    client.force_login(User.objects.create_user("alice"))
    return client.session.session_key


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_session_that_was_good_ends_when_djangos_would(key, ending):
    assert user_of_session(key) == djangos_user(key) == User.objects.get()

    ENDINGS[ending](key)

    assert (user_of_session(key), djangos_user(key)) == (None, None)


def test_a_key_that_nobody_signed_in_with_names_nobody(key):
    visitors = SessionStore()
    visitors.create()
    keys = [None, "", "a" * 32, key[:-1], key.upper(), f"{key}\0", "\ud800", visitors.session_key]

    assert [user_of_session(each) for each in keys] == [None] * len(keys)


def test_a_change_of_rank_shows_at_once(key):
    assert not user_of_session(key).is_staff

    User.objects.update(is_staff=True)

    assert user_of_session(key).is_staff
