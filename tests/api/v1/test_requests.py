"""What each route accepts and refuses, before any run."""

from functools import reduce

import openai
import pytest
from django.contrib.auth.models import Group

from agents.api.v1.bodies import MAX_BODY_BYTES
from agents.api.v1.errors import refusal_for_failure, refuse
from agents.api.v1.requests import Completion
from agents.api.v1.responses.requests import ResponseRequest
from agents.api.v1.tools import ClientTools
from agents.errors import Refusal
from tests.api.v1.conftest import PICTURE, WEATHER
from tests.support.offers import offer

HI = {"role": "user", "content": "Hi"}
TOOL = {"type": "function", "function": WEATHER}
DEEP = reduce(lambda inner, _: {"items": inner}, range(100), {})
WIDE = f'{{"a": {[0] * 100_000}}}'


def calling(*ids, arguments="{}"):
    calls = [{"id": id, "function": {"name": "weather", "arguments": arguments}} for id in ids]
    return {"role": "assistant", "tool_calls": calls}


def result(call_id):
    return {"role": "tool", "tool_call_id": call_id, "content": "Sun"}


def showing(url, role="user", count=1):
    return {"role": role, "content": [{"type": "image_url", "image_url": {"url": url}}] * count}


def read(kind, **fields):
    body = kind(**{"model": "a", "messages" if kind is Completion else "input": [HI]} | fields)
    body.check()
    return body.read(None, ClientTools())


def test_fields_that_change_no_answer_are_accepted():
    fields = {"metadata": {"a": "b"}, "store": False, "user": "u", "service_tier": "flex"}
    fields |= {"tools": [], "tool_choice": "none", "parallel_tool_calls": False, "unheard_of": None}

    assert read(Completion, **fields, n=1, response_format={"type": "text"}).options == {}
    assert read(ResponseRequest, **fields, truncation="disabled", background=False).options == {}


def test_only_the_allowed_tools_are_offered():
    other = {"type": "function", "function": {"name": "other"}}
    choice = {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": [TOOL]}}

    options = read(Completion, tools=[other, TOOL], tool_choice=choice).options

    assert options == {"tools": [TOOL], "tool_choice": "required"}


def test_a_pruned_or_damaged_history_is_made_fit_to_send():
    thought = {"role": "assistant", "content": "<think>\nHm\n</think>"}

    opening, asking, _ = read(
        Completion, messages=[thought, calling("a", arguments='{"ci'), result("a")]
    ).messages

    assert (opening["role"], asking["content"]) == ("user", None)
    assert asking["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize(
    ("kind", "fields", "param"),
    [
        (Completion, {"logprobs": True}, "logprobs"),
        (Completion, {"functions": [WEATHER]}, "functions"),
        (Completion, {"stream_options": {"other": 1}}, "stream_options.other"),
        (Completion, {"tools": [{"type": "custom"}]}, "tools[0].type"),
        (Completion, {"tools": [{"function": {"name": 1}}]}, "tools[0].function.name"),
        (Completion, {"tool_choice": "required"}, "tool_choice"),
        (Completion, {"tool_choice": "any"}, "tool_choice"),
        (Completion, {"tool_choice": TOOL}, "tool_choice"),
        (Completion, {"response_format": {"type": "yaml"}}, "response_format.type"),
        (Completion, {"response_format": {"type": "json_schema"}}, "response_format.schema"),
        (Completion, {"messages": [HI, result("a")]}, "messages[1]"),
        (Completion, {"messages": [HI, calling("a"), HI]}, "messages[1].tool_calls[0]"),
        (Completion, {"messages": [HI, calling("a", "a")]}, "messages[1].tool_calls[1]"),
        (Completion, {"messages": [HI, calling("")]}, "messages[1].tool_calls[0]"),
        (Completion, {"messages": [HI, calling("a", arguments=WIDE)]}, "messages[1].tool_calls[0]"),
        (Completion, {"messages": [calling("a") | HI]}, "messages[0].tool_calls"),
        (Completion, {"messages": [HI | {"images": ["a"]}]}, "messages[0].images"),
        (Completion, {"messages": [HI | {"content": "\0"}]}, "messages[0]"),
        (Completion, {"messages": [showing("a.png")]}, "messages[0].content"),
        (Completion, {"messages": [showing(PICTURE, "system")]}, "messages[0].content"),
        (Completion, {"messages": [showing(PICTURE, count=501)]}, "messages"),
        (
            ResponseRequest,
            {"metadata": reduce(lambda inner, _: [inner], range(200), [])},
            "metadata",
        ),
        (ResponseRequest, {"metadata": {"score": float("nan")}}, "metadata"),
        (ResponseRequest, {"background": True}, "background"),
        (ResponseRequest, {"truncation": "auto"}, "truncation"),
        (ResponseRequest, {"reasoning": {"mode": "pro"}}, "reasoning.mode"),
        (ResponseRequest, {"include": ["message.output_text.logprobs"]}, "include"),
        (ResponseRequest, {"tools": [{"type": "web_search"}]}, "tools[0].type"),
        (
            ResponseRequest,
            {"tools": [{"type": kind, "name": "a"} for kind in ("function", "custom")]},
            "tools[1].name",
        ),
        (
            ResponseRequest,
            {"text": {"format": {"type": "json_schema", "schema": DEEP}}},
            "text.format.schema",
        ),
        (
            ResponseRequest,
            {"tools": [{"type": "namespace", "name": "n" * 201, "tools": []}]},
            "tools[0].name",
        ),
        (ResponseRequest, {"input": [{"type": "compaction"}]}, "input[0].type"),
        (ResponseRequest, {"input": [HI | {"content": 1}]}, "input[0].content"),
        (
            ResponseRequest,
            {"input": [HI | {"content": [{"type": "input_file"}]}]},
            "input[0].content",
        ),
    ],
)
def test_a_refusal_names_its_field(kind, fields, param):
    with pytest.raises(Refusal) as refusal:
        read(kind, **fields)

    assert (refusal.value.status, refusal.value.param) == (400, param)


@pytest.mark.parametrize(
    ("refusal", "status"),
    [
        (Refusal(422, "invalid_request", "Wrong type."), 400),
        (Refusal(404, "model_not_found", "No such model."), 404),
        (refusal_for_failure("token_paused", "Paused between two rounds."), 400),
        (refusal_for_failure("token_expired", "Expired between two rounds."), 401),
        (refusal_for_failure("model_not_allowed", "Withdrawn between two rounds."), 403),
    ],
)
def test_what_a_retry_cannot_mend_says_so(refusal, status):
    reply = refuse(refusal, {})

    assert (reply.status_code, reply["X-Should-Retry"]) == (status, "false")


def test_the_models_are_the_agents_and_what_is_offered_to_the_caller(client, model):
    hidden = offer("secret", Group.objects.create(name="Others"))

    assert [each.id for each in client.models.list()] == ["assistant", model]
    assert client.models.retrieve(model).id == model
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve(f"{hidden.provider.name}/secret")


def test_a_tokens_holder_may_send_more_images_than_any_other_body_could_hold(ways, provider, alice):
    provider.answer_with(lambda call: call.say("A cat").finish())
    large = PICTURE.rstrip("=") + "A" * 5_000_000

    assert ways[0].ask([ways[0].question("What?", large)]).text == "A cat"

    for size, token in [(MAX_BODY_BYTES + 1, ways[0].client.api_key), (5_000_000, "wrong")]:
        headers = {"Authorization": f"Bearer {token}"}
        assert (
            alice.api.post("/v1/responses", content=b" " * size, headers=headers).status_code == 413
        )
