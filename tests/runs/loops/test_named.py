"""A client that names its loop is held by a Stop whatever messages it writes for itself."""

import pytest
from django.db.models import F

from agents.gateway.asking import prepare
from agents.gateway.request import ClientRequest
from agents.models import Block, Conversation, Run
from agents.runs.settling import close_out
from agents.runs.stopping import JUST_NOW, StopRequest, request_stop
from tests.gateway.program import with_image
from tests.support.program import LS
from tests.support.worker import WORKER


def named(program, name="first question"):
    program.options["client_metadata"] = {"root_turn_id": name}
    return program


def stop_all(staff):
    staff.api.ok("POST", "/api/stop-all")


def states_for(person):
    return [loop["state"] for loop in person.api.ok("GET", "/api/loops")["loops"]]


def summarise(program):
    """Has the model sum the history up, and leaves the program with only that, as Codex does."""
    program.tell("Sum this up.").ask(tools=None).say("It listed the files.").finish()
    assert program.reply().is_success
    program.messages[1:] = [{"role": "user", "content": "So far: it listed the files."}]


def test_a_request_for_a_summary_is_refused_until_the_name_changes(program, sam):
    named(program).step()
    stop_all(sam)

    assert program.tell("Sum this up.").refusal(tools=None)
    named(program, "second question").step()


def test_a_stop_while_the_summary_is_written_blocks_the_loop(program, sam):
    named(program).step()
    call = program.tell("Sum this up.").ask(tools=None).say("It listed")

    stop_all(sam)

    call.wait_for_hang_up()
    assert program.reply().json()["error"]["code"] == "stopped_by_person"
    assert program.refusal(tools=None)


def test_a_stop_just_after_the_summary_refuses_the_shortened_history(program, alice, sam):
    named(program).step()
    summarise(program)
    assert states_for(alice) == ["between_calls"]
    page = alice.site.get(Conversation.objects.get().get_absolute_url())
    assert "laptop is between two calls." in page.text
    assert 'data-copy="It listed the files."' in page.text

    stop_all(sam)

    assert program.refusal()


def test_a_loop_stays_one_across_a_summary_and_ends_with_its_answer(program, alice):
    first = named(program).step()
    chat = Conversation.objects.get()
    summarise(program)
    chat.refresh_from_db()

    program.step()
    assert states_for(alice) == ["between_calls"]
    assert Conversation.objects.get(pk=chat.pk).version > chat.version
    assert "between two calls" not in alice.site.get(chat.get_absolute_url()).text

    program.ask().say("Done").finish()
    program.reply()
    assert states_for(alice) == []
    assert {str(run.loop_id) for run in Run.objects.all()} == {first}


def test_one_stop_ends_a_sub_agents_call_and_its_parents_loop(program, alice):
    parent = named(program).step()
    history, program.messages = program.messages, []
    call = program.tell("Look at the tests for me.").ask()
    assert states_for(alice) == ["in_call"]

    alice.api.ok("POST", f"/api/runs/{parent}/stop")

    call.wait_for_hang_up()
    assert program.reply().status_code == 400
    assert program.refusal(messages=history)


def test_a_sub_agent_that_has_finished_does_not_hide_its_waiting_parent(program, alice, sam):
    named(program).step()
    history, program.messages = program.messages, []
    program.tell("Look at the tests for me.").ask().say("They pass.").finish()
    program.reply()
    assert states_for(alice) == ["between_calls"]

    stop_all(sam)

    assert program.refusal(messages=history)


def test_a_sub_agent_that_answers_beside_a_failed_call_does_not_hide_it(program, alice, sam):
    failing = named(program).ask()
    history, reply, program.messages = program.messages, program.pending, []
    program.tell("Look at the tests for me.").ask().say("They pass.").finish()
    program.reply()
    failing.reply(500, "{}")
    assert reply.result().status_code == 502
    Run.objects.update(ended_at=F("ended_at") - JUST_NOW, created_at=F("created_at") - JUST_NOW)

    stop_all(sam)

    assert program.refusal(messages=history)


def test_a_stop_just_after_an_answer_refuses_a_program_that_goes_on_all_the_same(program, sam):
    named(program).ask().say("That is a start.").finish()
    program.reply()
    ended_at = Run.objects.get().ended_at

    request_stop([], StopRequest(sam.user, requested_at=ended_at, loops_among=Run.objects.all))

    assert program.tell("Go on.").refusal()


def test_first_requests_that_were_read_side_by_side_are_one_loop(program, cleanup):
    def read(text):
        request = ClientRequest("assistant", [{"role": "user", "content": text}], loop_name="job")
        return prepare(program.token, request)

    runs = [ask.accept(WORKER) for ask in [read("One"), read("Two")]]
    for run in runs:
        cleanup.callback(close_out, run.pk, WORKER)

    assert {run.loop_id for run in runs} == {runs[0].pk}


def test_a_known_name_outweighs_the_history(program, alice):
    named(program, "old").step()
    history, program.messages = program.messages, []
    new = named(program, "new").tell("Wake the other one.").step()

    alice.api.ok("POST", f"/api/runs/{new}/stop")

    assert program.refusal(messages=history)


def test_a_new_name_is_a_person_even_with_an_image_after_a_result(program, sam):
    named(program).step()
    stop_all(sam)
    program.messages.append(with_image("Look at this instead."))

    named(program, "second question").step()


def test_a_new_name_with_only_results_sheds_no_block(program, sam):
    named(program).step()
    stop_all(sam)

    assert named(program, "another").refusal()


def test_every_chat_of_a_loop_is_told_of_its_block_and_any_may_go_on(program, alice):
    parent = named(program).step()
    history, program.messages = program.messages, []
    program.tell("Look at the tests for me.").step()
    before = dict(Conversation.objects.values_list("pk", "version"))

    alice.api.ok("POST", f"/api/runs/{parent}/stop")
    assert all(chat.version > before[chat.pk] for chat in Conversation.objects.all())
    assert states_for(alice) == ["blocked"]

    program.messages = history
    named(program, "second question").tell("Do it yourself.").step()
    assert states_for(alice) == ["between_calls"]


def test_every_chat_of_a_loop_is_told_when_its_block_is_lifted(program, alice):
    loop = named(program).step()
    program.messages = []
    program.tell("Look at the tests for me.").step()
    alice.api.ok("POST", f"/api/runs/{loop}/stop")
    before = dict(Conversation.objects.values_list("pk", "version"))

    alice.api.ok("POST", f"/api/loops/{loop}/lift")

    assert [chat.version > before[chat.pk] for chat in Conversation.objects.all()] == [True, True]


def test_a_name_counts_only_for_its_own_token(start_program, alice, bob):
    hers, his = named(start_program(alice)), named(start_program(bob))
    alice.api.ok("POST", f"/api/runs/{hers.step()}/stop")

    his.ask().use(LS)

    assert his.reply().is_success
    assert Block.objects.count() == 1


@pytest.mark.parametrize("name", ["x" * 201, "\0", 7])
def test_a_name_that_cannot_be_kept_is_refused(program, name):
    response = named(program, name).post()

    assert response.status_code == 400
    assert response.json()["error"]["param"] == "client_metadata.root_turn_id"
