"""Requests that continue one another are one conversation, however a client bends its history."""

import json
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from agents.models import ClientText, Conversation, Exchange, Message, Run, Step
from tests.gateway.program import PIXEL, Program, said, saying, using, with_image

LONG = "A reply that is long enough to be known by itself, with no history before it. " * 2


def thread(api, run):
    return [text for _, text, _ in api.messages(run.conversation_id) if text]


def earlier_of(run):
    return run.exchange.earlier_id


def test_a_plain_chat_is_one_conversation_whatever_its_instructions(program, alice):
    program.ask("One", saying("First"))
    program.system = "Be brief. It is 12:01."
    program.history[-1] = said("assistant", "<think>Hm.</think>\n First ")
    program.ask("Two", saying("Second"))

    assert program.call.history[0]["content"].endswith("Be brief. It is 12:01.")
    assert thread(alice.api, program.run) == ["One", "First", "Two", "Second"]


def test_no_request_joins_the_chat_of_another_token(coder, alice, bob, server, provider):
    coder.ask("One", using(("read", {})))
    coder.add_results("Theirs")

    for person in (alice, bob):
        other = Program(person.api_at(server), provider, **coder.options)
        other.history = [*coder.history]
        other.step(saying("Done"))

    assert Conversation.objects.count() == 3
    assert coder.run.steps.get(is_clients=True).state == "handed"


def test_a_retry_and_an_edit_are_versions_of_a_turn(program, alice):
    program.ask("One", saying("Discarded"))
    program.history.pop()
    program.step(saying("First"))
    program.ask("Two", saying("Second"))
    first_thread = [*program.history]
    del program.history[2:]
    program.ask("Other", saying("Forked"))
    assert thread(alice.api, program.run) == ["One", "First", "Other", "Forked"]

    program.history = first_thread
    program.ask("Three", saying("Third"))

    assert thread(alice.api, program.run) == ["One", "First", "Two", "Second", "Three", "Third"]
    assert Conversation.objects.count() == 1


def test_a_side_request_and_an_unknown_past_get_chats_of_their_own(program, alice, provider):
    program.ask("Hi", saying("Hello"))
    titler = Program(alice.api, provider)
    titler.system = "Write a title."
    titler.ask("Hi", saying("A greeting"))
    program.history[-1] = said("assistant", "What another server said")
    program.ask("Go on", saying("Yes"))

    assert Conversation.objects.count() == 3
    assert [each["role"] for each in program.run.conversation.preamble] == [
        *("system", "user", "assistant")
    ]


def test_a_rewritten_reply_or_a_dropped_beginning_still_continues(program):
    program.ask("One", saying("First"))
    program.ask("Two", saying("Second"))
    program.history[-1] = said("assistant", "Second, as the client has edited it")
    program.ask("Three", saying(LONG))
    del program.history[:4]
    program.ask("Four", saying("Fourth"))

    assert program.call.messages == [("user", "Three"), ("assistant", LONG), ("user", "Four")]
    assert Conversation.objects.count() == 1


def test_parallel_requests_with_one_past_are_all_served(program, provider):
    program.ask("One", saying("First"))
    past = [said("system", "Be brief."), *program.history]

    with ThreadPoolExecutor(3) as pool:
        asked = [pool.submit(program.post, messages=[*past, said("user", q)]) for q in "ABC"]
        for question, call in provider.next_calls(3).items():
            assert call.messages[:2] == [("user", "One"), ("assistant", "First")]
            call.say(question.lower()).finish()

    assert [a.result().json()["choices"][0]["message"]["content"] for a in asked] == [*"abc"]
    for question in "ABC":
        program.history = [*past[1:], said("user", question), said("assistant", question.lower())]
        program.ask("More", saying("Yes"))
        assert Run.objects.get(pk=earlier_of(program.run)).question.text == question


def test_a_loop_survives_rewritten_ids_pruning_and_compaction(coder):
    coder.ask("Mend it", using(("read", '{"path": "a", "line": 1.0}'), ("shell", {})))
    first = coder.run
    for number, call in enumerate(coder.history[-1]["tool_calls"]):
        call["id"] = f"their{number}"
    coder.history[-1]["tool_calls"][0]["function"]["arguments"] = '{"line":1,"path":"a"}'
    coder.add_results("The file", "The output")
    coder.step(using(("shell", {})))
    coder.history[2]["content"] = "[Pruned]"
    coder.add_results("Passed")
    coder.step(using(("read", {})))
    assert ("tool", "[Pruned]") in coder.call.messages
    coder.history[:-1] = [said("user", "A summary of the work so far")]
    coder.add_results("More")
    coder.step(saying("Mended"))

    assert {*Run.objects.values_list("conversation", "loop_id")} == {
        (first.conversation_id, first.pk)
    }
    calls = Step.objects.filter(is_clients=True, state="done").order_by("started_at", "position")
    assert [call.result for call in calls] == ["The file", "The output", "Passed", "More"]
    assert Message.objects.filter(is_automatic=True, text="").count() == 3


def test_only_a_person_begins_a_new_loop(coder):
    coder.history = [said("user", "<environment_context>/src</environment_context>")]
    coder.ask("Look", using(("read", {})))
    first = coder.run
    assert (first.question.text, first.conversation.title) == ("Look", "Look")

    reminder = said("user", "<system-reminder>Keep a list.</system-reminder>")
    for added in (with_image("Attached image from tool result:"), reminder):
        coder.add_results("Read")
        coder.history.append(added)
        coder.step(using(("read", {})))
        assert (coder.run.loop_id, coder.run.question.is_automatic) == (first.pk, True)

    coder.add_results("Read")
    coder.ask("Do this instead", saying("Yes"))
    assert (coder.run.loop_id, coder.run.question.text) == (coder.run.pk, "Do this instead")
    assert coder.run.conversation == first.conversation


def test_a_message_after_a_stop_follows_the_stopped_step(coder, alice, provider):
    coder.ask("Look", using(("read", {})))
    coder.add_results("Read")
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(coder.post)
        provider.next_call()
        alice.api.abort()
    assert (pending.result().status_code, coder.post().status_code) == (400, 400)

    coder.ask("Never mind", saying("Right"))

    assert Run.objects.get(pk=earlier_of(coder.run)).state == "stopped"


def test_another_agent_gets_a_chat_of_its_own_in_the_same_loop(coder, equip):
    equip("other")
    coder.ask("Look", using(("read", {})))
    first = coder.run
    coder.add_results("Read")
    coder.step(saying("Seen"), model="other")

    assert (coder.run.loop_id, coder.run.conversation.agent_id) == (first.pk, "other")
    assert first.steps.get(is_clients=True).result == "Read"


def test_a_deleted_chat_leaves_nothing_and_its_client_goes_on(program, alice):
    program.history = [with_image("What is this?")]
    program.step(saying("A dot"))

    assert alice.api.delete(f"/api/conversations/{program.run.conversation_id}").is_success

    assert not (Exchange.objects.exists())
    assert not (ClientText.objects.exists())
    program.ask("Sure?", saying("Yes"))


def stored_characters():
    with connection.cursor() as cursor:
        total = 0
        for model in (ClientText, Conversation, Exchange, Message, Run, Step):
            cursor.execute(f"SELECT * FROM {model._meta.db_table}")
            total += sum(len(str(value)) for row in cursor.fetchall() for value in row if value)
        return total


def test_a_hundred_turns_store_about_what_the_last_one_sent(coder, provider):
    rules = "".join(f"Rule {number} says to take care.\n" for number in range(600))
    coder.options["tools"][0]["function"]["description"] = "Reads a file. " * 700
    coder.history = [with_image("Read them all", PIXEL[:22] + "A" * 20_000)]
    provider.answer_with(using(("read", {})))

    for turn in range(100):
        coder.system = f"It is minute {turn}.\n{rules}"
        coder.step()
        coder.add_results(f"Line {turn:4}\n" * 450)

    sent = len(json.dumps([coder.system, coder.history, coder.options]))
    assert (sent > 500_000, Conversation.objects.count()) == (True, 1)
    assert stored_characters() < sent * 1.5
