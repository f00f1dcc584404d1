import pytest

from agents.models import Conversation
from agents.runs.settling import settle
from tests.runs.test_transitions import writing
from tests.support.mail import MailServer
from tests.support.webhook import Webhook
from tests.support.worker import WORKER


@pytest.fixture
def webhook(cleanup):
    server = Webhook()
    cleanup.callback(server.close)
    return server


@pytest.fixture
def mail_server(cleanup):
    server = MailServer()
    cleanup.callback(server.close)
    return server


@pytest.fixture
def conversation(alice):
    return Conversation.objects.create(owner=alice.user, agent_id="assistant", title="Merger plan")


def finish(conversation, text="Sell in May", failure=None):
    run, draft = writing(conversation, text)
    settle(run.pk, WORKER, [draft], failure)
    return run
