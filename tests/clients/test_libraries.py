"""Each library runs unchanged, in one process, since starting it is most of its cost."""

import json
from base64 import b64encode

import pytest

from agents.models import Conversation, Provider, Run, Step
from tests.clients.desk import Desk
from tests.support import pictures

pytestmark = pytest.mark.real_clients

REFUSAL = "alice stopped this conversation"


@pytest.fixture
def desk(tmp_path, server, alice, cleanup):
    return Desk(tmp_path, server, alice.user, cleanup)


def latest_run():
    return Run.objects.latest("created_at")


def use_weather(client, call, city):
    """Has the model ask for the tool, and waits until the client is running it."""
    call.say("Let me look.").use(("weather", {"city": city}))
    assert client.receive() == {"weather": city}


def check_a_tool_loop_is_one_conversation(client, provider):
    client.send(["ask", "Where is it warmer?"])
    call = provider.next_call()
    for city, weather in [("Oslo", "Snow"), ("Rome", "Sun")]:
        use_weather(client, call, city)
        client.send(weather)
        call = provider.next_call()
    assert call.results == ["Snow", "Sun"]
    call.say("In ", "Rome.").finish()
    assert client.receive()["answer"].endswith("In Rome.")

    assert Conversation.objects.count() == 1
    calls = Step.objects.filter(is_clients=True)
    assert sorted(calls.values_list("name", "result")) == [("weather", "Snow"), ("weather", "Sun")]


def check_structured_output_about_a_picture(client, provider):
    client.send(["identify", "What is this?", b64encode(pictures.plain(10)).decode()])
    call = provider.next_call()
    assert "landmark" in json.dumps(call.body)
    assert "image/png" in json.dumps(call.body)
    if "final_result" in call.tool_names:  # Pydantic AI asks for the structure as a tool's call.
        call.use(("final_result", {"landmark": "Colosseum"}))
    else:
        call.say('{"landmark": ', '"Colosseum"}').finish()
    assert client.receive() == {"answer": "Colosseum"}


def check_a_stop_between_calls_is_shown(client, provider, api):
    client.send(["ask", "Watch the weather"])
    use_weather(client, provider.next_call(), "Bergen")
    api.stop(latest_run().pk)
    client.send("Rain")
    assert REFUSAL in client.receive()["error"]


def check_a_stop_in_a_stream_is_shown(client, provider, api):
    client.send(["stream", "Tell of the weather"])
    call = provider.next_call().say("Once")
    api.received(run := latest_run().pk, "Once")
    api.stop(run)
    call.wait_for_hang_up()
    assert REFUSAL in client.receive()["error"]


# Between them, they take each of the gateway's routes to each of the provider's wires.
@pytest.mark.parametrize(
    ("heading", "program", "wire"),
    [
        ("The openai package for Python", "openai_sdk.py", "responses"),
        ("The openai package for Node", "openai_sdk.mjs", "responses"),
        ("LangChain", "langchain_agent.py", "messages"),
        ("Pydantic AI", "pydantic_agent.py", "messages"),
        ("The Vercel AI SDK", "vercel_sdk.mjs", "chat"),
    ],
)
def test_a_library_uses_tools_and_structured_output_and_does_not_retry_a_stop(
    desk, provider, alice, heading, program, wire
):
    Provider.objects.update(wire=wire)
    client = desk.library(heading, program)

    check_a_tool_loop_is_one_conversation(client, provider)
    check_structured_output_about_a_picture(client, provider)
    check_a_stop_between_calls_is_shown(client, provider, alice.api)
    check_a_stop_in_a_stream_is_shown(client, provider, alice.api)

    # Only the step after the first stop was refused.
    assert (desk.relay.request_count, len(provider.calls)) == (7, 6)


def test_llm_uses_tools_and_a_schema_and_does_not_retry_a_stop(desk, provider, alice):
    llm = desk.llm("-m", "assistant", "-T", "llm_version", "--schema", "landmark str", "Go on")

    first = provider.next_call()
    assert "landmark" in first.body["response_format"]["json_schema"]["schema"]["properties"]
    first.say('{"landmark": "Colosseum"}').use(("llm_version", {}))
    second = provider.next_call()
    assert second.results[0][0].isdigit()
    alice.api.stop(latest_run().pk)
    second.wait_for_hang_up()

    status, printed = llm.ended()
    assert status == 1
    assert '{"landmark": "Colosseum"}' in printed
    assert REFUSAL in printed
    assert (desk.relay.request_count, Conversation.objects.count()) == (2, 1)
