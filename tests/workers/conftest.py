"""Two workers on one PostgreSQL and Redis. `far` has a data folder of its own, as if on another
machine, and `server` is the usual one."""

import re

import pytest
from django.conf import settings

from tests.support.server import WITH_SANDBOX, Server


def on_another_machine(folder):
    return {"STOPPROJECT_DATA_DIR": folder, "STOPPROJECT_SECRET_KEY": settings.SECRET_KEY}


@pytest.fixture(scope="module")
def far_server(django_db_setup, tmp_path_factory):
    server = Server.serve(**on_another_machine(tmp_path_factory.mktemp("far")), **WITH_SANDBOX)
    yield server
    assert server.end() == 0


@pytest.fixture
def far(far_server, assistant):
    start = len(far_server.log)
    yield far_server
    assert not re.search("ERROR|Traceback", far_server.log[start:]), far_server.log[start:]


@pytest.fixture
def start_far(start_server, tmp_path):
    return lambda **variables: start_server(**on_another_machine(tmp_path / "far") | variables)


@pytest.fixture
def postgres():
    yield (service := settings.SERVICES["DATABASE_URL"])
    service.start()


@pytest.fixture
def redis():
    yield (service := settings.SERVICES["REDIS_URL"])
    service.start()


def begin_answer(api, provider, text="Once"):
    """A new conversation's id, its run's, and the provider's side of that."""
    chat = api.new_conversation()
    run = api.say(chat)
    call = provider.next_call().say(text)
    api.received(run, text)
    return chat, run, call
