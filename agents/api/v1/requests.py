"""Reads a request for a chat completion."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from agents.api.v1.content import read_content
from agents.api.v1.errors import Invalid
from agents.api.v1.errors import Unsupported as Unsupported
from agents.api.v1.fields import (
    MAX_MESSAGES,
    Effort,
    Json,
    Request,
    TokenCount,
    Verbosity,
    checked_text,
    field_of,
    given,
    response_format,
)
from agents.api.v1.fields import StreamOptions as StreamOptions
from agents.api.v1.history import History
from agents.api.v1.tools import ClientTools, function_name
from agents.gateway.request import ClientRequest
from agents.models import Token

Penalty = Annotated[float, Field(ge=-2, le=2)]
StopText = Annotated[str, Field(max_length=1000)]
_ONLY_FUNCTIONS = "This route takes only functions. /v1/responses also takes custom tools."


class Message(BaseModel):
    model_config = ConfigDict(extra="allow")

    role: str
    content: str | Annotated[list[Json], Field(fail_fast=True)] | None = None
    name: str | None = None
    refusal: str | None = None
    tool_calls: Annotated[list[Json], Field(fail_fast=True)] | None = None
    tool_call_id: str | None = None

    def add_to(self, history: History, place: str) -> None:
        for name, value in (self.model_extra or {}).items():
            if value and self._would_change_answer(name):
                raise Unsupported(f"{place}.{name[:100]}")
        content = read_content(self.content or self.refusal, f"{place}.content")
        if self.role == "tool":
            history.add_result(self.tool_call_id or "", content, place)
            return
        if self.name and content.text:
            content = content._replace(text=f"{self.name}: {content.text}")
        history.add_message(self.role, content, place)
        if self.tool_calls and self.role != "assistant":
            raise Invalid(f"{place}.tool_calls", "can only be the assistant's")
        for number, call in enumerate(self.tool_calls or ()):
            at = f"{place}.tool_calls[{number}]"
            function = field_of(call, "function", dict, at, is_needed=True)
            name = function_name(field_of(function, "name", str, at, is_needed=True))
            arguments = field_of(function, "arguments", str, at) or ""
            history.add_call(field_of(call, "id", str, at, is_needed=True), name, arguments, at)

    def _would_change_answer(self, field: str) -> bool:
        """Clients send a reply back with whatever they have added to it, such as its reasoning."""
        if self.role == "assistant":
            return field in {"audio", "function_call"}
        return field not in {"id", "cache_control", "reasoning_content"}


class Completion(Request):
    harmless: ClassVar[set[str]] = {*Request.harmless, "prediction"}
    no_request: ClassVar[Mapping[str, list[object]]] = {
        "n": [1],
        "functions": [[]],
        "logprobs": [False],
        "top_logprobs": [0],
        "logit_bias": [{}],
        "modalities": [["text"]],
    }

    messages: list[Message] = Field(min_length=1, max_length=MAX_MESSAGES, fail_fast=True)
    max_tokens: TokenCount | None = None
    max_completion_tokens: TokenCount | None = None
    presence_penalty: Penalty | None = None
    frequency_penalty: Penalty | None = None
    seed: int | None = Field(None, ge=-(2**63), lt=2**63)
    stop: StopText | Annotated[list[StopText], Field(max_length=16, fail_fast=True)] | None = None
    response_format: Json | None = None
    reasoning_effort: Effort | None = None
    verbosity: Verbosity | None = None

    def read(self, token: Token, tools: ClientTools) -> ClientRequest:
        """Adds the request's tools to `tools`."""
        history = History()
        for number, message in enumerate(self.messages):
            message.add_to(history, f"messages[{number}]")
        for number, tool in enumerate(self.tools or ()):
            if tool.get("type", "function") != "function":
                raise Unsupported(f"tools[{number}].type", _ONLY_FUNCTIONS)
            function = field_of(tool, "function", dict, f"tools[{number}]", is_needed=True)
            tools.add_function(function, f"tools[{number}].function")
        options = self._options() | tools.options(self.tool_choice, self.parallel_tool_calls)
        messages = history.messages("messages")
        effort = self.reasoning_effort or ""
        return ClientRequest(self.model, messages, options, effort, loop_name=self.loop_name)

    def _options(self) -> dict[str, Any]:
        checked_text("".join(self.stop or ""), "stop")
        return given(
            temperature=self.temperature,
            top_p=self.top_p,
            seed=self.seed,
            stop=self.stop,
            max_tokens=self.max_completion_tokens or self.max_tokens,
            presence_penalty=self.presence_penalty or None,
            frequency_penalty=self.frequency_penalty or None,
            verbosity=self.verbosity,
            response_format=response_format(self.response_format, "response_format"),
        )
