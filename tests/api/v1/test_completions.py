"""The official client, unchanged."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from agents.models import Allowance, Run, Token
from tests.support.provider import task

HELLO = {"model": "assistant", "messages": [{"role": "user", "content": "Hello"}]}


def test_an_agent_answers_as_a_model_with_its_own_tools(client, provider, equip):
    equip("assistant", "echo", "pay", instructions="Be brief.", max_output_tokens=50)
    calls = [("echo", {"text": "a"}), ("pay", {"amount": 1})]
    provider.answer_with(lambda c: c.say("Done").finish() if c.results else c.use(*calls))
    history = [("developer", "Be kind."), ("assistant", "Hi!"), ("user", "A"), ("user", "B")]
    history += [("assistant", "C"), ("user", [{"type": "text", "text": "D"}])]

    reply = client.chat.completions.create(
        model=client.models.list().data[0].id,
        messages=[{"role": role, "content": content} for role, content in history],
        temperature=0.5,
        max_completion_tokens=999,
        n=1,
    )

    assert (reply.choices[0].message.content, reply.usage.total_tokens) == ("Done", 36)
    first, second = provider.calls
    assert first.body["messages"][0]["content"].startswith("Be brief.\n\nBe kind.")
    assert first.messages == [("user", "A\n\nB"), ("assistant", "C"), ("user", "D")]
    assert (first.body["temperature"], first.body["max_tokens"]) == (0.5, 50)
    assert "needs approval" in second.results[1]


def test_a_stream_that_is_stopped_ends_with_its_receipt(client, alice, provider):
    options = {"stream": True, "stream_options": {"include_usage": True}}
    with client.chat.completions.create(**HELLO, **options) as stream:
        provider.next_call().say("Once")
        next(chunk for chunk in stream if chunk.choices[0].delta.content == "Once")

        alice.api.abort()

        ending, usage = stream
    assert (ending.choices[0].finish_reason, ending.stopproject["receipt"]["by"]) == (
        "stop",
        "alice",
    )
    assert (usage.choices, usage.usage.source) == ([], "estimated")


@pytest.mark.parametrize("stream", [True, False])
def test_a_hang_up_stops_the_whole_tree(server, alice, provider, equip, stream):
    equip("assistant", delegates=["assistant"])
    body = json.dumps(HELLO | {"stream": stream})
    with socket.create_connection(("127.0.0.1", server.port)) as line:
        line.sendall(
            f"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
            f"\r\nAuthorization: Bearer {Token.objects.issue(alice.user)}\r\n\r\n{body}".encode()
        )
        provider.next_call().use(task("assistant", "Part"))
        nested = provider.next_call()

    nested.wait_for_hang_up()
    assert alice.api.ended(Run.objects.get().pk)["stop"]["reason"] == "disconnected"


@pytest.mark.parametrize(
    ("change", "param"),
    [
        ({"n": 2}, "n"),
        ({"extra_body": {"top_k": 3}}, "top_k"),
        ({"messages": [{"role": "function", "content": "a"}]}, "messages[0].role"),
        (
            {"messages": [{"role": "user", "content": [{"type": "image_url"}]}]},
            "messages[0].content",
        ),
        ({"messages": [{"role": "assistant", "content": "a"}]}, None),
        ({"temperature": 9}, None),
    ],
)
def test_what_cannot_be_honoured_is_refused(client, provider, change, param):
    with pytest.raises(openai.BadRequestError) as refusal:
        client.chat.completions.create(**HELLO | change)

    assert (refusal.value.param, provider.calls) == (param, [])


def test_each_error_has_its_class_and_a_failed_run_is_not_repeated(client, provider):
    provider.answer_with(lambda call: call.reply(500, {"error": {"message": "Broken"}}))

    with pytest.raises(openai.InternalServerError, match="Broken"):
        client.chat.completions.create(**HELLO)
    with pytest.raises(openai.APIError, match="Broken"):
        list(client.chat.completions.create(**HELLO, stream=True))
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("gpt-9")
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()
    Allowance.objects.create(daily_tokens=0)
    with pytest.raises(openai.RateLimitError):
        client.chat.completions.create(**HELLO)
    assert len(provider.calls) == 2


def test_a_stream_whose_token_is_revoked_does_not_pass_for_a_whole_answer(client, alice, provider):
    with client.chat.completions.create(**HELLO, stream=True) as stream:
        call = provider.next_call().say("Once")
        Token.objects.all().delete()

        alice.site.post("/logout")  # Which has the server check its streams now.
        call.say(" upon")

        with pytest.raises(openai.APIError, match="revoked"):
            list(stream)


def test_an_answer_that_a_shutdown_cuts_off_is_an_error(start_server, alice, provider):
    server = start_server()
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(alice.api_at(server).post, "/v1/chat/completions", json=HELLO)
        provider.next_call().say("Once")

        server.end()

    assert reply.result().json()["error"]["code"] == "shutting_down"
