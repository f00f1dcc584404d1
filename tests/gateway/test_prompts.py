"""What the model is sent: the client's prompt, and what the client could not send back."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from agents.models import Agent, Provider, Run
from tests.gateway.program import Program, said, saying, tool, using, with_image
from tests.support.offers import offer
from tests.support.provider import task

ECHO = ("echo", {"text": "Ours"})


def names_in(message):
    return [call["function"]["name"] for call in message["tool_calls"]]


def test_an_agents_own_rounds_come_back_in_the_next_prompt(coder, equip):
    equip("assistant", "echo", instructions="You are ours.")
    first = coder.ask(
        "Go",
        lambda call: call.say("First.").use(ECHO),
        lambda call: call.say("Then.").use(("read", {}), ECHO, ("shell", {})),
    )
    assert (first["content"], names_in(first)) == ("First.\n\nThen.", ["read", "shell"])
    coder.add_results("Read", "Ran")
    coder.step(using(ECHO), saying("Done"))
    before = coder.call.messages

    coder.ask("Thanks", saying("Welcome"))

    assert coder.call.history[0]["content"] == "You are ours.\n\nBe brief."
    assert before == [
        *[("user", "Go"), ("assistant", "First."), ("tool", "Ours"), ("assistant", "Then.")],
        *[("tool", "Read"), ("tool", "Ours"), ("tool", "Ran"), ("assistant", None)],
        ("tool", "Ours"),
    ]
    assert coder.call.messages == [*before, ("assistant", "Done"), ("user", "Thanks")]


def test_own_rounds_come_back_once_if_a_client_splits_the_reply(coder, equip):
    equip("assistant", "echo")
    reply = coder.ask("Go", using(ECHO), using(("read", {}), ("shell", {})))
    coder.history.pop()
    for call in reply["tool_calls"]:
        coder.history.append(reply | {"tool_calls": [call]})
        coder.add_results("Theirs")

    coder.step(saying("Done"))

    assert coder.call.messages.count(("tool", "Ours")) == 1


def test_a_client_may_drop_one_of_its_calls(coder, equip):
    equip("assistant", "echo")
    coder.ask("Go", using(("read", {}), ECHO, ("shell", {})))
    del coder.history[-1]["tool_calls"][0]
    coder.add_results("Ran")
    coder.step(saying("Done"))

    assert coder.call.results == ["Ours", "Ran"]


@pytest.mark.parametrize("wire", ["messages", "responses"])
def test_sealed_reasoning_goes_back_with_its_call(coder, wire):
    Provider.objects.update(wire=wire)
    coder.ask("Go", lambda call: call.think("Let me look.").use(("read", {})))
    coder.history[-1].pop("reasoning_content")
    coder.add_results("Read")
    coder.step(saying("Done"))

    assert coder.call.sent_reasoning


def test_the_clients_tools_keep_their_names_and_the_agents_give_way(alice, provider, equip):
    equip("assistant", "echo", delegates=[equip("helper")])
    program = Program(alice.api, provider, tools=[tool("echo"), tool("delegate")])

    reply = program.ask(
        "Go",
        using(("agent_echo", ECHO[1]), ("agent_delegate", task("helper", "Help")[1])),
        saying("Helped"),
        using(ECHO),
    )

    assert program.call.tool_names == ["agent_echo", "agent_delegate", "echo", "delegate"]
    assert (program.call.results, names_in(reply)) == (["Ours", "Helped"], ["echo"])
    assert provider.calls[1].tool_names == []


def test_an_agents_last_call_has_the_clients_tools_and_none_spares_its_own(coder, equip):
    equip("assistant", "echo", max_rounds=2)
    coder.ask("Go", using(ECHO), using(("read", {})))
    assert (coder.call.tool_names, coder.call.body.get("tool_choice")) == (["read", "shell"], None)

    coder.add_results("Read")
    coder.step(saying("Done"), tool_choice="none")
    assert (coder.call.tool_names, coder.call.body.get("tool_choice")) == (["echo"], None)


def test_a_stop_in_a_mixed_round_hands_nothing_over(coder, alice, provider, equip, witness):
    equip("assistant", "touch")
    coder.history = [said("user", "Go")]
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(coder.post)
        provider.next_call().use(("read", {}), ("touch", {"port": witness.port}))
        witness.next_call()
        alice.api.abort()

    run = Run.objects.get()
    assert (pending.result().status_code, run.awaits_client) == (400, False)
    assert run.steps.get(is_clients=True).state == "stopped"


def test_an_offered_model_is_bare_and_its_agent_is_in_no_list(coder, sam, equip):
    equip("assistant", "echo", instructions="You are ours.")
    offer("plain")
    coder.options["model"] = "Scripted/plain"

    assert names_in(coder.ask("Go", using(("invented", {})))) == ["invented"]
    coder.add_results("No such tool")
    assert not coder.step(lambda call: call.finish())["content"]

    assert (coder.call.body["model"], coder.call.tool_names) == ("plain", ["read", "shell"])
    assert coder.call.history[0]["content"] == "Be brief."
    assert list(sam.api.statuses()) == ["assistant"]
    assert not Agent.objects.of_members().exists()
    for hidden in (coder.run.agent_id, "Scripted/other"):
        coder.history.append(said("user", "Hi"))
        assert coder.post(model=hidden).status_code == 404


def test_what_a_model_cannot_do_is_refused_before_any_call(coder, program, provider):
    offer("small", can_call_tools=False, can_see_images=False)
    coder.history, program.history = [said("user", "Go")], [with_image("Look")]

    replies = [each.post(model="Scripted/small") for each in (coder, program)]

    assert [reply.status_code for reply in replies] == [400, 400]
    assert provider.calls == []


def test_only_the_agents_own_results_are_cut_to_fit(program, equip):
    equip("assistant", "echo")
    Provider.objects.update(context_tokens=3000)
    question = "Word " * 1000

    program.ask(question, using(("echo", {"text": "Long ", "times": 3000})), saying("Done"))
    program.ask("Again", saying("Done"))

    asked, _, result, *_ = program.call.messages
    assert (asked[1], "were cut here" in result[1]) == (question, True)


def test_a_message_from_the_page_sees_the_loop_as_one_turn(coder, alice, provider):
    coder.history = [said("user", "<environment_context>/src</environment_context>")]
    coder.ask("Go", using(("read", {})))
    coder.add_results("Read")
    coder.step(using(("shell", {})))
    coder.add_results("Ran")
    coder.step(saying("Done"))

    alice.api.act(coder.run.pk, "regenerate")
    provider.next_call().say("Done again").finish()
    alice.api.until_ok("/api/agents", lambda _: not Run.objects.live().exists())
    alice.api.say(coder.run.conversation_id, "Why?")

    (call := provider.next_call()).say("Because").finish()
    assert [text for _, text in call.messages[2:]] == [
        "Go",
        "[I used read with {}: Read]\n\n[I used shell with {}: Ran]\n\nDone again",
        "Why?",
    ]


def test_a_bare_models_chat_can_be_shared_and_goes_on_from_the_page(program, alice, tess, provider):
    offer("plain")
    program.ask("Hi", saying("Hello"), model="Scripted/plain")
    chat = program.run.conversation_id
    alice.api.ok("PUT", f"/api/conversations/{chat}/members/tess", json={"role": "take_part"})

    tess.api.say(chat, "And?")

    (call := provider.next_call()).say("That is all").finish()
    assert (call.body["model"], len(call.messages)) == ("plain", 3)
    assert "Hello" in tess.site.get(program.run.conversation.get_absolute_url()).text
