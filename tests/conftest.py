"""The cast is fixed: alice owns what is tested, bob is an outsider, sam is staff, root is admin.
Where a chat is shared, walt watches and tess takes part.

Servers are real processes that share the tests' database.
"""

import gc
import os
import re
from contextlib import ExitStack
from functools import cached_property

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.commands import flush
from django.db import connection, transaction
from hypothesis import settings as hypothesis_settings

from agents.models import Agent, OpenTool, Provider, Run, Token
from tests.support.client import PASSWORD, Api, Site
from tests.support.migrated import migrated, migrated_database
from tests.support.provider import ScriptedProvider
from tests.support.server import WITH_SANDBOX, Server
from tests.support.waiting import eventually
from tests.support.webhook import Webhook

pytest_plugins = [
    "tests.support.local_model",
    "tests.support.recital",
    "tests.support.sandbox",
    "tests.support.worker",
]

CHILDREN_UNMEASURED = {"COVERAGE_PROCESS_CONFIG": ""}
METRICS_TOKEN = "of-the-shared-server"

hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would scan every library and test again.


def pytest_runtest_setup(item):
    other = "sqlite" if settings.USES_POSTGRESQL else "postgres"
    if item.get_closest_marker(other):
        pytest.skip(f"is for {other}: see TEST_DATABASE in docs/development.md")


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """Leaves the database's name alone, since the tests' servers must find it."""
    if settings.USES_POSTGRESQL:
        settings.SERVICES["DATABASE_URL"].execute("DROP DATABASE stopproject")
        migrated_database("stopproject")
    else:
        migrated(settings.DATA_DIR)


@pytest.fixture(scope="session")
def django_db_keepdb():
    """The whole data folder or server is thrown away."""
    return True


@pytest.fixture(scope="session", autouse=True)
def emptied_by_deleting():
    """Django's flush is slow, and its TRUNCATE deadlocks with a server that lives on."""

    def delete_all(command, **options):
        kept = {"agents_worker", "auth_permission", "django_content_type"}
        tables = set(connection.introspection.django_table_names()) - kept
        with transaction.atomic(), connection.cursor() as cursor:
            if settings.USES_POSTGRESQL:  # So that no write lands halfway.
                cursor.execute(f"LOCK agents_conversation, {', '.join(tables)} IN EXCLUSIVE MODE")
            for table in tables:
                cursor.execute(f"DELETE FROM {table}")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(flush.Command, "handle", delete_all)
        yield


@pytest.fixture
def cleanup(request):
    # A server that ended after the database was emptied would charge its runs to the next test.
    if "transactional_db" in request.fixturenames:
        request.getfixturevalue("transactional_db")
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def scripted():
    """A provider that nothing has been pointed at."""
    provider = ScriptedProvider()
    yield provider
    provider.close()
    assert provider.refused_histories == []


@pytest.fixture
def assistant(transactional_db):
    # The migrations' agents are there for the first test alone, so none may count on them.
    Agent.objects.exclude(id="assistant").delete()
    OpenTool.objects.all().delete()
    return Agent.objects.get_or_create(id="assistant", defaults={"name": "Assistant"})[0]


@pytest.fixture
def provider(assistant, scripted):
    """The default provider."""
    row = Provider(name="Scripted", base_url=scripted.url, model="scripted", max_retries=0)
    row.set_api_key("sk-very-secret")
    row.save_as_default()
    return scripted


@pytest.fixture(scope="session")
def shared_webhook():
    webhook = Webhook()
    yield webhook
    webhook.close()


@pytest.fixture
def allowed_webhook(shared_webhook):
    """One that the shared server may post to. That server would claim any other's deliveries."""
    yield shared_webhook
    shared_webhook.reset()


@pytest.fixture(scope="session")
def shared_server(django_db_setup, shared_webhook):
    allowed = {"STOPPROJECT_FETCH_ALLOW": shared_webhook.host}
    allowed["STOPPROJECT_METRICS_TOKEN"] = METRICS_TOKEN
    # Its many child processes go unmeasured, since other tests start the same ones themselves.
    server = Server.serve(**WITH_SANDBOX, **CHILDREN_UNMEASURED, **allowed)
    yield server
    assert server.end() == 0


@pytest.fixture
def server(shared_server, assistant):
    """A test also fails if it makes the server log an error."""
    start = len(shared_server.log)
    yield shared_server
    bring_to_rest(shared_server)
    assert not re.search("ERROR|Traceback", shared_server.log[start:]), shared_server.log[start:]


def bring_to_rest(server):
    """A run that a test left live would end during the next one, and be charged there."""
    with Api(server.url, METRICS_TOKEN) as scraper:

        def is_at_rest():
            if Run.objects.unowned().exists():
                return False
            return "\nstopproject_live_runs 0.0\n" in scraper.get("/metrics").text

        if not is_at_rest():
            janitor = User.objects.create(username="janitor", is_staff=True)
            with Api(server.url, Token.objects.issue(janitor)) as api:
                api.ok("POST", "/api/stop-all")
            eventually(is_at_rest)


@pytest.fixture
def start_server(cleanup):
    """For a server with settings of its own, or one that the test will end."""

    def start(*arguments, **variables):
        server = Server.serve(*arguments, **variables)
        cleanup.callback(server.end)
        return server

    return start


class Person:
    def __init__(self, user, request, cleanup):
        self.user = user
        self._request = request
        self._cleanup = cleanup

    def api_at(self, server):
        return self._open(Api(server.url, Token.objects.issue(self.user)))

    def site_at(self, server):
        return self._open(Site(server.url)).sign_in(self.user.username)

    @cached_property
    def api(self):
        return self.api_at(self._request.getfixturevalue("server"))

    @cached_property
    def site(self):
        return self.site_at(self._request.getfixturevalue("server"))

    def _open(self, client):
        return self._cleanup.enter_context(client)


def person(name, **flags):
    @pytest.fixture(name=name)
    def fixture(request, assistant, cleanup):
        return Person(User.objects.create_user(name, password=PASSWORD, **flags), request, cleanup)

    return fixture


alice = person("alice")
bob = person("bob")
walt = person("walt")
tess = person("tess")
sam = person("sam", is_staff=True)
root = person("root", is_staff=True, is_superuser=True)


@pytest.fixture
def equip(assistant):
    """Gives an agent, which is made if need be, its tools and delegates."""

    def equip(agent_id="assistant", *tools, delegates=(), **fields):
        fields = {"name": agent_id.title(), "tools": tools, **fields}
        agent = Agent.objects.update_or_create(id=agent_id, defaults=fields)[0]
        agent.delegates.set(delegates)
        return agent

    return equip


@pytest.fixture
def visitor(server):
    with Site(server.url) as site:
        yield site


@pytest.fixture
def chat(alice):
    """The id of a conversation of alice's."""
    return alice.api.new_conversation()


@pytest.fixture
def answering(alice, chat, provider):
    """A run in `chat` that has received "Once upon": its id, and the provider's side of it."""
    run = alice.api.say(chat, "Tell a story")
    call = provider.next_call().say("Once", " upon")
    alice.api.received(run, "Once upon")
    return run, call


@pytest.fixture
def witness():
    """A second server, for a tool to connect to. It sees the tool start, and sees it end."""
    server = ScriptedProvider()
    yield server
    server.close()


@pytest.fixture
def result_of(alice, chat, provider):
    """Has the model make these calls, and returns the results that it is then sent."""

    def result_of(*calls, api=None, answer="Done"):
        api = api or alice.api
        run = api.say(chat)
        provider.next_call().use(*calls)
        second = provider.next_call()
        second.say(answer).finish()
        result_of.run = api.ended(run)
        assert result_of.run["state"] == "done"
        return second.results if len(calls) > 1 else second.results[0]

    return result_of
