"""One way to ask on both routes, which holds every reply and event against the SDK's types."""

import json
from dataclasses import dataclass, field

import openai
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response, ResponseStreamEvent

from agents.models import Provider, Token
from tests.support.offers import offer
from tests.support.pictures import data_url
from tests.support.wires.sdk_types import event_checker

WIRES = ["chat", "responses", "messages"]
CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
WEATHER = {"name": "weather", "description": "Looks it up.", "parameters": CITY}
PICTURE = data_url(4)
OURS = {"stopproject", "source", "reasoning_content"}

check_event = event_checker(ResponseStreamEvent)


def plain(model):
    """Returns it as it was sent, less the fields that are our own."""
    return json.loads(
        model.to_json(), object_hook=lambda each: {k: each[k] for k in each.keys() - OURS}
    )


@dataclass
class Reply:
    text: str
    reasoning: str
    refusal: str
    # Each call's id, name and arguments.
    calls: list
    ending: str
    # Prompt, completion, cached and reasoning tokens.
    usage: tuple
    # What a client adds to its history.
    items: list = field(repr=False)


class Chat:
    def __init__(self, client, model, stream):
        self.client, self.model, self.stream = client, model, stream

    def question(self, text, image=None):
        parts = [{"type": "text", "text": text}] if text else []
        picture = {"type": "image_url", "image_url": {"url": image, "detail": "low"}}
        return {"role": "user", "content": [*parts, picture] if image else text}

    def result(self, call_id, text):
        return {"role": "tool", "tool_call_id": call_id, "content": text}

    def ask(self, history, tools=(), choice=None, schema=None, effort=None, **more):
        if tools:
            more["tools"] = [{"type": "function", "function": tool} for tool in tools]
        if choice:
            more["tool_choice"] = {"type": "function", "function": {"name": choice}}
        if schema:
            form = {"name": "place", "schema": schema, "strict": True}
            more["response_format"] = {"type": "json_schema", "json_schema": form}
        asked = {"model": self.model, "messages": history, "reasoning_effort": effort, **more}
        whole = self._streamed(asked) if self.stream else self._whole(asked)
        message, usage = whole.choices[0].message, whole.usage
        calls = [(c.id, c.function.name, c.function.arguments) for c in message.tool_calls or ()]
        cached = usage.prompt_tokens_details.cached_tokens
        thought = usage.completion_tokens_details.reasoning_tokens
        return Reply(
            message.content or "",
            getattr(message, "reasoning_content", ""),
            message.refusal or "",
            calls,
            whole.choices[0].finish_reason,
            (usage.prompt_tokens, usage.completion_tokens, cached, thought),
            [message.to_dict()],
        )

    def _whole(self, asked):
        whole = self.client.chat.completions.create(**asked)
        ChatCompletion.model_validate(plain(whole), strict=True, extra="forbid")
        return whole

    def _streamed(self, asked):
        completions = self.client.chat.completions
        with completions.stream(**asked, stream_options={"include_usage": True}) as stream:
            for event in (event for event in stream if event.type == "chunk"):
                ChatCompletionChunk.model_validate(plain(event.chunk), strict=True, extra="forbid")
            return stream.current_completion_snapshot


class Responses(Chat):
    def question(self, text, image=None):
        parts = [{"type": "input_text", "text": text}] if text else []
        picture = {"type": "input_image", "image_url": image, "detail": "low"}
        return {"role": "user", "content": [*parts, picture] if image else text}

    def result(self, call_id, text):
        return {"type": "function_call_output", "call_id": call_id, "output": text}

    def ask(self, history, tools=(), choice=None, schema=None, effort=None, **more):
        if tools:
            more["tools"] = [{"type": "function", **tool} for tool in tools]
        if choice:
            more["tool_choice"] = {"type": "function", "name": choice}
        if schema:
            form = {"type": "json_schema", "name": "place", "schema": schema, "strict": True}
            more["text"] = {"format": form}
        whole = self.respond(input=history, reasoning={"effort": effort}, **more)
        output, usage = whole.output, whole.usage
        calls = [(i.call_id, i.name, i.arguments) for i in output if i.type == "function_call"]
        parts = [part for item in output if item.type == "message" for part in item.content]
        cached = usage.input_tokens_details.cached_tokens
        thought = usage.output_tokens_details.reasoning_tokens
        return Reply(
            whole.output_text,
            "".join(part.text for i in output if i.type == "reasoning" for part in i.summary),
            "".join(part.refusal for part in parts if part.type == "refusal"),
            calls,
            "length" if whole.incomplete_details else "tool_calls" if calls else "stop",
            (usage.input_tokens, usage.output_tokens, cached, thought),
            [item.to_dict() for item in output],
        )

    def respond(self, **asked):
        if not self.stream:
            whole = self.client.responses.create(model=self.model, **asked)
            Response.model_validate(plain(whole), strict=True, extra="forbid")
            return whole
        events = list(self.client.responses.create(model=self.model, **asked, stream=True))
        for number, event in enumerate(events):
            assert check_event(plain(event)).sequence_number == number
        whole = events[-1].response
        assert [e.item for e in events if e.type == "response.output_item.done"] == whole.output
        deltas = (e.delta for e in events if e.type == "response.output_text.delta")
        assert "".join(deltas) == whole.output_text
        return whole


def each_way(client, model):
    return [kind(client, model, stream) for kind in (Chat, Responses) for stream in (False, True)]


@pytest.fixture
def client(server, alice, provider):
    key = Token.objects.issue(alice.user)
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=key) as client:
        yield client


@pytest.fixture
def model(provider):
    row = offer("maker/big")
    return f"{row.provider.name}/{row.name}"


@pytest.fixture
def ways(client, model):
    """Both routes, whole and streamed. A test goes through all four, since each would cost more."""
    return each_way(client, model)


@pytest.fixture(params=WIRES)
def wire(request, provider):
    Provider.objects.update(wire=request.param)
    provider.checks_chat = True
    return request.param
