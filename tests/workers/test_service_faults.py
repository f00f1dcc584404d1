import select
import signal

import pytest
from django.db import OperationalError, connection, transaction

from agents.models import Message
from tests.support.lossy_redis import LossyRedis
from tests.support.server import Server
from tests.support.waiting import PATIENCE, eventually
from tests.workers.conftest import begin_answer

pytestmark = pytest.mark.postgres


@pytest.fixture(scope="module")
def pair(django_db_setup):
    """Two workers that may log errors, and the lossy line by which the first reaches Redis."""
    line = LossyRedis()
    servers = [Server.serve(REDIS_URL=line.url), Server.serve()]
    yield servers, line
    assert [server.end() for server in servers] == [0, 0]
    line.close()
    for server in servers:
        assert "Traceback" not in server.log, server.log
        assert "pg-secret" not in server.log


@pytest.fixture
def apis(pair, alice):
    apis = [alice.api_at(server) for server in pair[0]]
    eventually(lambda: all(api.get("/readyz").is_success for api in apis))
    return apis


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["down", "frozen"])
def test_without_redis_everything_goes_through_the_database(
    pair, apis, alice, provider, redis, how
):
    owner, other = apis
    site = alice.site_at(pair[0][1])
    chat, run, call = begin_answer(owner, provider)
    with other.events(run) as events, site.socket() as socket:
        events.until_text("Once")
        socket.until_status("waiting_llm")
        redis.process.send_signal(how)

        call.say(" upon")
        events.until_text("Once upon")
        assert other.stop(run)["run"]["state"] == "stopped"
        call.wait_for_hang_up()
        assert events.last().name == "stopped"
        socket.until_status("idle")
        eventually(lambda: other.get("/readyz").json().get("error") == "redis_unavailable")
        assert other.ok("GET", "/healthz")["parts"]["redis"] == "redis_unavailable"
        with site.socket() as opened_meanwhile:
            run = owner.say(chat, "Again")
            opened_meanwhile.until_status("waiting_llm")

            redis.stop(signal.SIGKILL)
            redis.start()

            eventually(lambda: all(api.get("/readyz").is_success for api in apis))
            owner.stop(run)
            opened_meanwhile.until_status("idle")


def test_a_dropped_message_is_made_up_for(pair, apis, alice, provider):
    (lossy, other), line = apis, pair[1]
    _, run, call = begin_answer(lossy, provider)
    with other.events(run) as events, alice.site_at(pair[0][1]).socket() as socket:
        events.until_text("Once")
        socket.until_status("waiting_llm")
        with line.dropping(b" upon") as dropped:
            call.say(" upon")
            eventually(lambda: dropped)
        call.say(" a time")
        events.until_text("Once upon a time")

        with line.dropping(b"status.changed") as dropped:
            call.finish()
            socket.until_status("idle")
            assert dropped
    _, run, call = begin_answer(other, provider)
    with line.dropping(b"run.halted") as dropped:
        assert lossy.stop(run)["run"]["state"] == "stopped"
        assert dropped
    call.wait_for_hang_up()


def test_while_postgresql_is_down_runs_end_and_afterwards_nothing_is_lost(
    pair, apis, alice, provider, postgres
):
    owner, other = apis
    site = alice.site_at(pair[0][0])
    chat, run, call = begin_answer(owner, provider)
    with (
        owner.events(run) as here,
        other.events(run) as there,
        site.events_at(f"/runs/{run}/stream") as page,
    ):
        there.until_text("Once")
        postgres.stop(signal.SIGQUIT)
        call.say(" upon")

        call.wait_for_hang_up()
        assert here.last().data["error"]["code"] == "storage_failed"
        assert "could not be saved" in page.last().data["message"]
        assert there.last().data["error"]["code"] == "database_unavailable"
    for response in (
        owner.get("/healthz"),
        owner.post(f"/api/conversations/{chat}/messages", json={"text": "Unheard"}),
        site.post(f"/chats/{chat}/send", data={"text": "Unheard"}),
    ):
        assert (response.status_code, response.json()["error"]) == (503, "database_unavailable")
    assert "cannot use its database" in site.get(f"/chats/{chat}").text

    postgres.start()

    eventually(lambda: all(api.get("/readyz").is_success for api in apis))
    assert other.ended(run)["error"]["code"] == "storage_failed"
    assert owner.messages(chat) == [
        ("user", "Hello", "complete"),
        ("assistant", "Once upon", "failed"),
    ]
    owner.stop(other.say(chat, "Again"))


def test_after_a_quick_restart_of_postgresql_no_request_fails(pair, apis, alice, postgres):
    site = alice.site_at(pair[0][0])
    chat = apis[0].new_conversation()

    postgres.stop()
    postgres.start()

    for _ in range(10):
        assert site.get(f"/chats/{chat}").status_code == 200
        apis[0].new_conversation()


def test_a_transaction_left_open_by_a_frozen_worker_is_ended(apis, provider, postgres):
    _, run, call = begin_answer(apis[0], provider)
    frozen = connection.pool.getconn()
    frozen.execute("BEGIN")
    frozen.execute("SELECT 1 FROM agents_conversation FOR UPDATE")

    assert apis[1].stop(run)["aborted"]

    call.wait_for_hang_up()
    eventually(Message.objects.filter(state="stopped").exists)
    frozen.close()
    connection.pool.putconn(frozen)


def test_a_worker_that_thaws_in_an_ended_transaction_meets_a_plain_outage(transactional_db):
    def freeze_and_thaw():
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = '50ms'")
            assert select.select([connection.connection], [], [], PATIENCE)[0]
            cursor.execute("SELECT 1")

    with pytest.raises(OperationalError, match="idle-in-transaction"), transaction.atomic():
        freeze_and_thaw()
    connection.close()
