"""What a client's request shows of a model holds for its own token, and for nobody else."""

import openai
import pytest

from agents.models import Provider, ProviderModel, Token
from tests.api.v1.conftest import CITY, WEATHER

HI = [{"role": "user", "content": "Hi"}]
USE_MESSAGES = "This model is served at one place. Use /v1/messages."


def refusing(is_refused, words):
    def script(call):
        if is_refused(call):
            return call.reply(400, {"error": {"message": words}})
        call.say("Hello").finish()

    return script


def stored():
    return ProviderModel.objects.values_list("wire", "refused_parameters", "thinks_untagged").get()


@pytest.fixture
def other(client, bob):
    return client.with_options(api_key=Token.objects.issue(bob.user))


def test_an_odd_value_changes_no_other_tokens_requests(client, other, model, provider):
    words = "Invalid value for 'stop': max_tokens: 9 > 1"
    provider.answer_with(refusing(lambda call: call.body.get("stop_sequences") == ["?"], words))
    Provider.objects.update(wire="messages")

    client.chat.completions.create(model=model, messages=HI, stop="?")
    other.chat.completions.create(model=model, messages=HI, stop="END", max_tokens=500)

    body = provider.calls[-1].body
    assert (body["stop_sequences"], body["max_tokens"], stored()) == (["END"], 500, ("", [], False))


def test_a_token_is_refused_only_once(client, other, model, provider):
    def script(call):
        if call.wire == "chat":
            return call.reply(400, {"error": {"message": USE_MESSAGES}})
        refusing(lambda call: "top_p" in call.body, "top_p is not supported.")(call)

    provider.answer_with(script)

    for each in (client, client, other):
        each.chat.completions.create(model=model, messages=HI, top_p=0.5)

    learning = ["chat", "messages", "messages"]
    assert [call.wire for call in provider.calls] == [*learning, "messages", *learning]
    assert stored() == ("", [], False)


def test_a_tag_that_a_client_asked_for_hides_nobody_elses_answer(client, other, model, provider):
    provider.answer_with(lambda call: call.say("Hm</think>One").finish())
    client.chat.completions.create(model=model, messages=HI)
    provider.answer_with(lambda call: call.say("Two").finish("length"))

    own, others = (e.chat.completions.create(model=model, messages=HI) for e in (client, other))

    assert own.choices[0].message.reasoning_content == "Two"
    assert (others.choices[0].message.content, stored()) == ("Two", ("", [], False))


def test_a_tag_inside_json_leaves_it_whole(ways, provider):
    provider.answer_with(lambda call: call.say('{"city": "a</think>b"}').finish())

    assert ways[0].ask(HI, schema=CITY).text == '{"city": "a</think>b"}'


def test_a_format_is_not_lost_by_a_move_to_another_wire(ways, provider):
    provider.answer_with(refusing(lambda call: call.wire == "chat", USE_MESSAGES))

    with pytest.raises(openai.BadRequestError, match="no json_object format"):
        ways[0].ask(HI, response_format={"type": "json_object"})


def test_a_refusal_that_speaks_of_a_schema_is_mended_if_the_client_sent_none(ways, provider):
    words = "The body does not match the schema: top_p is not supported."
    provider.answer_with(refusing(lambda call: "top_p" in call.body, words))

    assert ways[0].ask(HI, top_p=0.5).text == "Hello"


def test_one_call_at_a_time_is_never_left_out(ways, provider):
    words = "parallel_tool_calls is not supported."
    provider.answer_with(refusing(lambda call: "parallel_tool_calls" in call.body, words))
    assert ways[0].ask(HI, [WEATHER], parallel_tool_calls=True).text == "Hello"

    with pytest.raises(openai.BadRequestError, match=words):
        ways[0].ask(HI, [WEATHER], parallel_tool_calls=False)


def test_a_server_that_ignores_tool_choice_is_not_offered_forbidden_tools(ways, provider):
    Provider.objects.update(preset="ollama")
    provider.answer_with(lambda call: call.say("Hello").finish())

    ways[0].ask(HI, [WEATHER], tool_choice="none")

    assert "tools" not in provider.calls[0].body
