"""Both routes, whole and streamed, on each wire of a provider that is as strict as its maker."""

import json

import openai
import pytest

from agents.models import Provider, ProviderModel
from tests.api.v1.conftest import CITY, PICTURE, WEATHER

PARIS, ROME = ("weather", {"city": "Paris"}), ("weather", {"city": "Rome"})


def test_a_loop_of_the_clients_tools(wire, ways, provider):
    def script(call):
        if call.results:
            return call.say("Sunny", " and ", "wet").finish()
        call.think("Hm").say("Let me see.").use(PARIS, ROME)

    provider.answer_with(script)
    for number, way in enumerate(ways):
        history = [{"role": "system", "content": "Be brief."}, way.question(f"Weather {number}?")]

        first = way.ask(history, [WEATHER])
        results = [
            way.result(call[0], text) for call, text in zip(first.calls, ["Sun", ""], strict=True)
        ]
        second = way.ask([*history, *first.items, *results], [WEATHER])

        assert (first.text, first.reasoning, first.ending) == ("Let me see.", "Hm", "tool_calls")
        assert [(name, json.loads(given)) for _, name, given in first.calls] == [PARIS, ROME]
        assert (second.text, second.ending, second.usage[:2]) == ("Sunny and wet", "stop", (11, 7))
        last = provider.calls[-1]
        assert (last.history[0]["content"], last.results) == ("Be brief.", ["Sun", "[No output.]"])
        assert wire == "chat" or last.sent_reasoning == ["Hm"]


def test_a_forced_strict_tool_reaches_the_provider(wire, ways, provider):
    provider.answer_with(lambda call: call.use(PARIS))
    expected = {
        "chat": {"type": "function", "function": {"name": "weather"}},
        "responses": {"type": "function", "name": "weather"},
        "messages": {"type": "tool", "name": "weather", "disable_parallel_tool_use": True},
    }
    for way in ways:
        strict = WEATHER | {"strict": True}
        reply = way.ask([way.question("Hi")], [strict], "weather", parallel_tool_calls=False)

        body = provider.calls[-1].body
        assert (reply.text, reply.ending, body["tool_choice"]) == ("", "tool_calls", expected[wire])
        assert body["tools"][0].get("function", body["tools"][0])["strict"] is True
        assert wire == "messages" or body["parallel_tool_calls"] is False


def test_a_schema_an_effort_and_images_reach_the_provider(wire, ways, provider):
    provider.answer_with(lambda call: call.say('{"city":', '"Paris"}').finish())
    form = {"name": "place", "schema": CITY, "strict": True}
    expected = {
        "chat": {
            "response_format": {"type": "json_schema", "json_schema": form},
            "reasoning_effort": "high",
        },
        "responses": {
            "text": {"format": {"type": "json_schema", **form}},
            "reasoning": {"effort": "high", "summary": "auto"},
        },
        "messages": {
            "output_config": {"effort": "high", "format": {"type": "json_schema", "schema": CITY}}
        },
    }[wire]
    for way, text in zip(ways, ["Where?", "", "", "Where?"], strict=True):
        reply = way.ask([way.question(text, PICTURE)], schema=CITY, effort="high")

        body = provider.calls[-1].body
        assert json.loads(reply.text) == {"city": "Paris"}
        assert {name: body[name] for name in expected} == expected
        assert PICTURE.partition(",")[2] in json.dumps(body)
        assert wire == "messages" or '"detail": "low"' in json.dumps(body)


def test_a_history_may_go_on_after_a_result_and_without_its_tools(wire, ways, provider):
    provider.answer_with(lambda call: call.use(PARIS) if len(call.messages) == 1 else cut(call))

    def cut(call):
        call.say("It").finish("length")

    for way, tools in zip(ways, [[WEATHER], [], [], [WEATHER]], strict=True):
        first = way.ask([way.question("Hi")], [WEATHER])
        result = way.result(first.calls[0][0], "Sun\0")

        reply = way.ask([way.question("Hi"), *first.items, result, way.question("So?")], tools)

        assert (reply.text, reply.ending) == ("It", "length")
        assert "Sun\N{REPLACEMENT CHARACTER}" in str(provider.calls[-1].history)


def test_a_results_image_is_shown_even_when_no_tools_are_offered(ways, provider):
    provider.answer_with(lambda call: call.say("A cat").finish())
    way, image = ways[2], [{"type": "input_image", "image_url": PICTURE}]
    call = {"type": "function_call", "call_id": "a", "name": "look", "arguments": "{}"}

    way.ask([way.question("Hi"), call, way.result("a", image), way.question("So?")])

    assert PICTURE in str(provider.calls[0].history)


@pytest.mark.parametrize("wire", ["responses"], indirect=True)
def test_usage_has_its_parts_and_a_refusal_is_no_json(wire, ways, provider):
    def decline(call):
        call.open("msg", type="message", role="assistant", status="in_progress", content=[])
        call.event("refusal.delta", delta="No.", item_id="msg", output_index=0, content_index=0)
        call.finish(usage=(100, 20, 60, 0, 5))

    provider.answer_with(decline)
    for way in ways:
        reply = way.ask([way.question("Hi")], schema=CITY)

        assert (reply.text, reply.refusal, reply.usage) == ("", "No.", (100, 20, 60, 5))
    assert ways[0].ask([way.question("Hi")]).text == "No."


def test_an_agents_json_is_that_of_its_last_round(ways, provider, equip):
    equip("assistant", "echo")
    provider.answer_with(
        lambda c: c.say("{}").finish() if c.results else c.say("Wait.").use(("echo", {"text": "a"}))
    )
    for way in ways:
        way.model = "assistant"

        assert way.ask([way.question("Hi")], schema=CITY).text == "{}"
        assert way.ask([way.question("Hi")]).text == "Wait.\n\n{}"


@pytest.mark.parametrize("wire", ["messages"], indirect=True)
def test_anthropic_is_sent_a_schema_that_it_can_enforce(wire, ways, provider):
    provider.answer_with(lambda call: call.say("{}").finish())
    bounded = {"type": "object", "properties": {"age": {"type": "integer", "minimum": 0}}}
    kept = [{"type": "object", "additionalProperties": {"type": "string"}}, {"title": "Anything"}]

    for schema in (bounded, *kept):
        ways[0].ask([ways[0].question("Hi")], schema=schema)

    closed, *others = (call.body["output_config"]["format"]["schema"] for call in provider.calls)
    assert (closed["additionalProperties"], others) == (False, kept)
    assert closed["properties"]["age"] == {"type": "integer", "description": "{minimum: 0}"}


def test_what_a_server_cannot_honour_is_a_400_before_any_stream(client, model, provider):
    tools = [{"type": "function", "function": WEATHER}]
    linked = [{"type": "image_url", "image_url": {"url": "https://pictures.invalid/a.png"}}]
    for settings, asked, words in [
        ({"wire": "messages"}, {"response_format": {"type": "json_object"}}, "json_schema"),
        ({"preset": "ollama"}, {"tools": tools, "tool_choice": "required"}, "ignores tool_choice"),
        ({"preset": "llamacpp"}, {"messages": [{"role": "user", "content": linked}]}, "data URLs"),
    ]:
        Provider.objects.update(**{"wire": "chat"} | settings)
        hello = {"model": model, "messages": [{"role": "user", "content": "Hi"}], "stream": True}

        with pytest.raises(openai.BadRequestError, match=words):
            client.chat.completions.create(**hello | asked)
    assert provider.calls == []


def test_a_hosted_provider_is_given_an_images_address(wire, ways, provider):
    Provider.objects.update(preset="anthropic" if wire == "messages" else "openai")
    provider.answer_with(lambda call: call.say("A cat").finish())

    ways[0].ask([ways[0].question("What?", "https://pictures.invalid/a.png")])

    assert 'url": "https://pictures.invalid/a.png"' in json.dumps(provider.calls[0].body)


def test_llama_cpp_is_offered_only_the_tool_that_it_must_call(ways, provider):
    Provider.objects.update(preset="llamacpp", wire="messages")
    provider.answer_with(lambda call: call.use(PARIS))

    ways[0].ask([ways[0].question("Hi")], [{"name": "other"}, WEATHER], "weather")

    [call] = provider.calls
    assert (call.tool_names, call.body["tool_choice"]) == (["weather"], "required")


@pytest.mark.parametrize(
    ("said", "code"),
    [
        ("Invalid schema: in 'temperature', oneOf is not permitted", "unsupported_parameter"),
        ("This model's maximum context length is 8 tokens", "context_length_exceeded"),
        ("Invalid image", "image_refused"),
    ],
)
def test_nothing_is_left_out_after_a_providers_refusal(ways, provider, said, code):
    provider.answer_with(lambda call: call.reply(400, {"error": {"message": said}}))
    for way in ways:
        history = [way.question("A" * 9000), {"role": "assistant", "content": "B"}]

        with pytest.raises(openai.APIError, match=said) as error:
            way.ask([*history, way.question("C", PICTURE)], schema=CITY, temperature=0.5)

        assert (error.value.code, error.value.type) == (code, "invalid_request_error")
    assert (len(provider.calls), ProviderModel.objects.get().refused_parameters) == (4, [])


def test_a_history_beyond_a_known_window_is_not_sent(ways, provider):
    ProviderModel.objects.update(context_tokens=1000)
    for way in ways:
        with pytest.raises(openai.BadRequestError, match="exceeds the model's context window"):
            way.ask([way.question("word " * 1000)])
    assert provider.calls == []
