"""A client that names its loop is held by a Stop whatever messages it writes for itself."""

import pytest

from agents.models import Block, Conversation, Run
from tests.support.program import LS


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


def test_a_name_counts_only_for_its_own_token(start_program, alice, bob):
    hers, his = named(start_program(alice)), named(start_program(bob))
    alice.api.ok("POST", f"/api/runs/{hers.step()}/stop")

    his.ask().use(LS)

    assert his.reply().is_success
    assert Block.objects.count() == 1


@pytest.mark.parametrize("name", ["x" * 201, "\0"])
def test_a_name_that_cannot_be_kept_is_refused(program, name):
    response = named(program, name).post()

    assert response.status_code == 400
    assert response.json()["error"]["param"] == "client_metadata.root_turn_id"
