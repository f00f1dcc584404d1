"""The client makes its move at one seam of a stop, or the stop at one seam of a request."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, connections, transaction
from django.utils import timezone

from agents.errors import Refusal
from agents.gateway.asking import prepare
from agents.gateway.request import ClientRequest
from agents.models import Block, Run
from agents.runs.oversight import Selection
from agents.runs.settling import close_out
from agents.runs.stopping import StopRequest, request_stop
from tests.support.program import LS, SHELL
from tests.support.waiting import PATIENCE, eventually
from tests.support.worker import WORKER


def stop_everything(staff):
    """Finds the live runs now, as the console does. Calling the result records the stop."""
    found = Selection().find()[1]
    return lambda: request_stop(found, StopRequest(staff.user, loops_among=Selection().past_runs))


def next_step(program):
    return prepare(program.token, ClientRequest("assistant", program.messages, {"tools": [SHELL]}))


def test_a_call_that_finishes_before_the_stop_is_recorded_is_still_blocked(program, sam):
    call = program.ask()
    record = stop_everything(sam)
    call.use(LS)
    assert program.reply().is_success

    assert list(map(str, record())) == [program.run]
    assert program.refusal()


def test_a_step_that_begins_before_the_stop_is_recorded_is_hung_up_on(program, sam):
    program.step()
    record = stop_everything(sam)
    call = program.ask()

    record()

    call.wait_for_hang_up()
    assert program.reply().status_code == 400
    assert program.refusal()


def test_a_last_answer_that_wins_the_race_leaves_nothing_to_block(program, sam):
    program.step()
    call = program.ask()
    record = stop_everything(sam)
    call.say("Done").finish()
    program.reply()

    assert record() == []
    assert not Block.objects.exists()


def test_a_stop_between_a_failure_and_its_retry_refuses_the_retry(program, sam):
    program.step()
    program.ask().reply(500, {})
    assert program.reply().status_code == 502

    stop_everything(sam)()

    assert program.refusal()


@pytest.mark.parametrize("move", ["retries", "adds a message"])
def test_a_stop_follows_the_request_that_has_just_taken_its_runs_place(program, alice, move):
    asked_at = timezone.now()
    if move == "retries":
        program.ask().reply(500, {})
        program.reply()
    else:
        program.step()
        program.tell("The history has been compacted.")
    seen = Run.objects.get().pk
    call = program.ask()
    later = StopRequest(alice.user, requested_at=timezone.now() + timedelta(minutes=1))
    with transaction.atomic():
        assert Run.objects.live().get().pk not in request_stop([seen], later)
        transaction.set_rollback(True)

    request_stop([seen], StopRequest(alice.user, requested_at=asked_at))

    call.wait_for_hang_up()
    assert program.reply().status_code == 400


def test_a_repeated_stop_spares_the_message_that_followed_it(program, alice):
    loop = program.step()
    alice.api.stop(loop)
    call = program.tell("Try something else").ask()

    assert not alice.api.stop(loop)["aborted"]

    call.say("Done").finish()
    assert program.reply().is_success


def test_a_stop_reaches_a_step_that_was_sent_twice_and_has_two_chats(program, alice):
    loop = program.step()
    calls = [program.ask(), program.ask()]

    alice.api.stop(loop)

    for call in calls:
        call.wait_for_hang_up()
    assert program.refusal()


def test_a_step_that_was_read_before_the_stop_is_refused_as_it_is_stored(program, alice):
    loop = program.step()
    step = next_step(program)
    alice.api.stop(loop)

    with pytest.raises(Refusal, match="alice stopped"):
        step.accept(WORKER)
    assert Run.objects.count() == 1


@pytest.mark.postgres
def test_a_stop_waits_for_a_step_that_is_being_stored_and_ends_it(program, sam):
    def is_waited_for():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()

    program.step()
    record = stop_everything(sam)
    with ThreadPoolExecutor(1) as elsewhere:
        with transaction.atomic():
            run = next_step(program).accept(WORKER)
            stopped = elsewhere.submit(record)
            eventually(is_waited_for)
        elsewhere.submit(connections.close_all)

    assert stopped.result(PATIENCE) == [run.pk]
    close_out(run.pk, WORKER)
    assert program.refusal()
