"""Reads a request for a response."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, ClassVar

from pydantic import Field

from agents.api.v1.bodies import MAX_BODY_BYTES
from agents.api.v1.errors import TOO_LONG, Invalid, Unsupported
from agents.api.v1.fields import (
    MAX_MESSAGES,
    Effort,
    Fields,
    Json,
    Request,
    TokenCount,
    Verbosity,
    checked_schema,
    checked_text,
    given,
    response_format,
)
from agents.api.v1.history import History
from agents.api.v1.responses.ids import run_named_by
from agents.api.v1.responses.input import UNKNOWN_ID, Input
from agents.api.v1.tools import ClientTools
from agents.errors import Refusal
from agents.gateway.request import ClientRequest
from agents.gateway.thread import thread_of
from agents.llm.dialect import IMAGES, ChatMessage
from agents.models import Token

# A field that holds a schema is a few levels deeper than that.
MAX_ECHO_DEPTH = 200


class Reasoning(Fields):
    harmless: ClassVar[set[str]] = {"summary", "generate_summary", "context"}
    no_request: ClassVar[Mapping[str, list[object]]] = {"mode": ["standard"]}

    effort: Effort | None = None


class Text(Fields):
    format: Json | None = None
    verbosity: Verbosity | None = None


class ResponseRequest(Request):
    # `max_tool_calls` is about the tools that OpenAI hosts, of which there are none.
    harmless: ClassVar[set[str]] = {*Request.harmless, "max_tool_calls"}
    no_request: ClassVar[Mapping[str, list[object]]] = {
        "background": [False],
        "truncation": ["disabled"],
        "top_logprobs": [0],
        "context_management": [[]],
        "presence_penalty": [0],
        "frequency_penalty": [0],
    }

    input: Annotated[list[Json], Field(max_length=MAX_MESSAGES, fail_fast=True)] | str
    instructions: str | None = None
    previous_response_id: str | None = None
    max_output_tokens: TokenCount | None = None
    reasoning: Reasoning | None = None
    text: Text | None = None
    include: Annotated[list[str], Field(fail_fast=True)] | None = None

    @property
    def echo(self) -> Json:
        """The fields that a finished response repeats as they were sent."""
        return given(
            instructions=self.instructions,
            tools=self.tools,
            tool_choice=self.tool_choice,
            text={"format": (self.text and self.text.format) or {"type": "text"}},
            metadata=(self.model_extra or {}).get("metadata"),
        )

    def check(self, place: str = "") -> None:
        """An echo that cannot be written as JSON would lose an answer that has been paid for."""
        super().check(place)
        for name, value in self.echo.items():
            checked_schema({name: value}, name, MAX_ECHO_DEPTH)

    def read(self, token: Token, tools: ClientTools) -> ClientRequest:
        """Adds the request's tools to `tools`. It reads the database for what the input names."""
        if "message.output_text.logprobs" in (self.include or ()):
            raise Unsupported("include", "No logprobs are given.")
        tools.add_all(self.tools or (), "tools")
        history = History(self._earlier(token))
        items = (
            [{"role": "user", "content": self.input}] if isinstance(self.input, str) else self.input
        )
        Input(history, tools).read(items, token)
        messages = history.messages("input")
        if self.previous_response_id:
            _check_length(messages)
        return ClientRequest(
            self.model,
            messages,
            self._options() | tools.options(self.tool_choice, self.parallel_tool_calls),
            (self.reasoning and self.reasoning.effort) or "",
            checked_text(self.instructions or "", "instructions").strip(),
            run_named_by(self.previous_response_id or ""),
            self.loop_name,
        )

    def _earlier(self, token: Token) -> list[ChatMessage]:
        if not self.previous_response_id:
            return []
        with suppress(Refusal):
            if run_id := run_named_by(self.previous_response_id):
                return thread_of(token, run_id)
        raise Invalid("previous_response_id", UNKNOWN_ID, "previous_response_not_found")

    def _options(self) -> Json:
        text = self.text or Text()
        return given(
            temperature=self.temperature,
            top_p=self.top_p,
            max_tokens=self.max_output_tokens,
            verbosity=text.verbosity,
            response_format=response_format(text.format, "text.format"),
        )


def _check_length(messages: list[ChatMessage]) -> None:
    """A chain of responses would otherwise grow past what any one request may hold."""
    texts = (text for each in messages for text in (each["content"] or "", *each.get(IMAGES, ())))
    if len(messages) > MAX_MESSAGES or sum(map(len, texts)) > MAX_BODY_BYTES:
        most = f"{MAX_MESSAGES:,} messages or {MAX_BODY_BYTES:,} characters"
        raise Invalid("previous_response_id", f"and input come to more than {most}", TOO_LONG)
