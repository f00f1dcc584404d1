"""Servers that are as strict as the real ones are said to be, each on a real socket."""

import re

import pytest

from agents.models import Agent, Provider

pytestmark = pytest.mark.slow

SIGNATURE = {"google": {"thought_signature": "signed"}}
DETAIL = {"type": "reasoning.text", "index": 0}


def assistants(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


def calls(body):
    return [call for message in assistants(body) for call in message.get("tool_calls", [])]


def sends_reasoning(body):
    return any("reasoning_content" in message for message in body["messages"])


# For each server: when it refuses, and in what words.
RULES = {
    "openai": [
        (lambda b: "max_tokens" in b, "Unsupported parameter: 'max_tokens'"),
        (lambda b: any(len(c["id"]) > 40 for c in calls(b)), "id: string too long"),
    ],
    "azure": [(lambda b: "max_tokens" in b, "'max_tokens' is not supported with this model")],
    "anthropic": [
        (lambda b: len({c["id"] for c in calls(b)}) < len(calls(b)), "ids must be unique"),
        (lambda b: calls(b) and "tools" not in b, "tools must be defined"),
    ],
    "gemini": [
        (
            lambda b: not all("extra_content" in c for c in calls(b)),
            "Function call is missing a thought_signature",
        )
    ],
    "deepseek": [
        (
            lambda b: "tools" in b and not all("reasoning_content" in m for m in assistants(b)),
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
        )
    ],
    "openrouter": [],
    "groq": [(sends_reasoning, "property 'reasoning_content' is unsupported")],
    "mistral": [
        (lambda b: "stream_options" in b, "extra_forbidden: stream_options"),
        (lambda b: "max_completion_tokens" in b, "extra_forbidden: max_completion_tokens"),
        (sends_reasoning, "extra_forbidden"),
        (
            lambda b: not all(re.fullmatch("[a-zA-Z0-9]{9}", c["id"]) for c in calls(b)),
            "Tool call id must be a-z, A-Z, 0-9, with a length of 9.",
        ),
    ],
    **{
        name: [(lambda b: "max_tokens" not in b, "no limit")]
        for name in ("vllm", "ollama", "lmstudio")
    },
    "llamacpp": [(lambda b: not b.get("return_progress"), "no progress")],
}


def strict(name, refusals):
    def play(call):
        for is_broken, words in RULES[name]:
            if is_broken(call.body):
                refusals.append(words)
                return call.reply(400, {"error": {"message": words}})
        if call.results or "tools" not in call.body:
            return call.say("Done").finish()
        function = {"name": "echo", "arguments": '{"text": "a"}'}
        asked = {"id": "call_" + "x" * 50, "function": function}
        deltas = [{"reasoning_content": "Hm"}, {"tool_calls": [asked]}]
        if name == "gemini":
            asked["extra_content"] = SIGNATURE
        if name == "openrouter":
            pieces = [{"text": "H"}, {"text": "m"}, {"signature": "s"}, {"text": "More"}]
            deltas += [{"reasoning_details": [DETAIL | piece]} for piece in pieces]
        for delta in deltas:
            call.chunk({"choices": [{"delta": delta}]})
        call.finish()

    return play


@pytest.fixture
def talk_to(alice, chat, provider, equip):
    """Has one turn, with a tool call, at that server. Returns its last request's body."""
    equip("assistant", "echo", "wait", max_output_tokens=50)

    def talk_to(name, preset=None):
        talk_to.refusals = []
        provider.answer_with(strict(name, talk_to.refusals))
        Provider.objects.update(preset=preset or name, model=name, wire="chat")
        run = alice.api.ended(alice.api.say(chat))
        assert run["state"] == "done", run["error"]
        return provider.calls[-1].body

    return talk_to


def test_a_stopped_conversation_moves_through_every_server_unrefused(
    talk_to, alice, chat, provider
):
    run = alice.api.say(chat)
    provider.next_call().use(("wait", {"seconds": 3600}))
    alice.api.step_in(run, "running")
    alice.api.stop(run)

    for name in RULES:
        body = talk_to(name)

        assert talk_to.refusals == [], name
        assert ("return_progress" in body) is (name == "llamacpp")
        assert ("signed" in str(body)) is (name == "gemini")
        assert ("reasoning_details" in str(body)) is (name == "openrouter")
        assert "replay" not in str(body)


@pytest.mark.parametrize(
    ("name", "sent_back"),
    [
        ("deepseek", {"reasoning_content": "Hm"}),
        (
            "openrouter",
            {
                "reasoning_details": [
                    DETAIL | {"text": "Hm", "signature": "s"},
                    DETAIL | {"text": "More"},
                ]
            },
        ),
    ],
)
def test_what_a_server_needs_back_is_sent_in_later_turns_too(talk_to, name, sent_back):
    talk_to(name)

    first, _, second = assistants(talk_to(name))

    assert first.items() >= sent_back.items()
    assert second.items() >= sent_back.items()


@pytest.mark.parametrize("name", ["openai", "deepseek", "gemini", "mistral"])
def test_a_server_without_its_preset_is_learnt_from_its_refusals_once(talk_to, name):
    talk_to("groq")
    talk_to(name, preset="other")
    assert talk_to.refusals

    talk_to(name, preset="other")

    assert talk_to.refusals == []


def test_an_agent_that_has_lost_its_tools_is_told_of_its_calls_in_words(talk_to):
    talk_to("anthropic")
    Agent.objects.update(tools=[])

    [earlier] = assistants(talk_to("anthropic"))

    assert earlier["content"] == '[I used echo with {"text": "a"}: a]\n\nDone'
