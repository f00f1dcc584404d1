"""Writes a run as a response, whole or as events."""

import time
from collections.abc import Iterable, Iterator
from itertools import accumulate, count
from uuid import UUID

from agents import sse
from agents.api.v1.answers import Format
from agents.api.v1.errors import TOO_LONG, error_body
from agents.api.v1.fields import Json
from agents.api.v1.following import Outcome, Said
from agents.api.v1.responses.ids import response_id
from agents.api.v1.responses.output import Event, Output
from agents.api.v1.responses.requests import ResponseRequest
from agents.api.v1.tools import ClientTools
from agents.errors import Refusal
from agents.llm import bulk

# Writing more would hold up the event loop.
MAX_ECHO_BYTES = 512 * 1024


class ResponseAnswer(Format):
    def __init__(self, run_id: UUID, asked: ResponseRequest, tools: ClientTools) -> None:
        super().__init__()
        self._output, self._numbers = Output(run_id, tools), count()
        self._head = {"id": response_id(run_id), "object": "response", "created_at": self.created}
        self._head |= _short_echo(asked)
        self._asked = asked

    def whole(self, said: Said, outcome: Outcome) -> Json:
        list(self._writing(said))
        *_, (_, last) = self._ending(outcome)
        return dict(last["response"])

    def opening(self) -> bytes:
        begun = {"response": self._response("in_progress")}
        return self._encoded([("created", begun), ("in_progress", begun)])

    def piece(self, new: Said) -> bytes:
        return self._encoded(self._writing(new))

    def ending(self, outcome: Outcome) -> bytes:
        return self._encoded(self._ending(outcome))

    def failure(self, refusal: Refusal) -> bytes:
        """The SDKs raise only for the first event, and Codex heeds only the second."""
        body = error_body(refusal)
        flat = {name: body["error"][name] for name in ("code", "message", "param")}
        error = {"code": _code_for(refusal), "message": refusal.message}
        failed = {"response": self._response("failed", error=error)}
        return self._event("error", flat | body) + self._encoded([("failed", failed)])

    def _writing(self, said: Said) -> Iterator[Event]:
        for kind, text in said.items():
            yield from self._output.write(kind, text) if text else ()

    def _ending(self, outcome: Outcome) -> Iterator[Event]:
        """OpenAI has no word for a stop, so that is incomplete for no reason, beside the run."""
        status = "incomplete" if outcome.met_limit or outcome.run.stop else "completed"
        yield from self._output.close(status)
        yield from self._output.hand_over(outcome.calls)
        response = self._response(
            status,
            completed_at=int(time.time()) if status == "completed" else None,
            incomplete_details={"reason": "max_output_tokens"} if outcome.met_limit else None,
            usage=_usage(outcome),
            stopproject=outcome.run.to_json(),
            **_long_echo(self._asked),
        )
        yield status, {"response": response}

    def _response(self, status: str, **fields: object) -> Json:
        unknown = dict.fromkeys(["error", "incomplete_details", "usage"])
        return {**self._head, "status": status, "output": self._output.items, **unknown, **fields}

    def _encoded(self, events: Iterable[Event]) -> bytes:
        return b"".join(self._event(f"response.{name}", fields) for name, fields in events)

    def _event(self, kind: str, fields: Json) -> bytes:
        return sse.event(kind, {"type": kind, "sequence_number": next(self._numbers), **fields})


def _short_echo(asked: ResponseRequest) -> Json:
    """A response repeats its request's settings."""
    return {
        **asked.model_dump(include={"model", "temperature", "top_p", "max_output_tokens"}),
        "previous_response_id": asked.previous_response_id,
        "parallel_tool_calls": asked.parallel_tool_calls is not False,
        "reasoning": {"effort": asked.reasoning and asked.reasoning.effort},
        "tool_choice": asked.tool_choice if isinstance(asked.tool_choice, str) else "auto",
        "tools": [],
    }


def _long_echo(asked: ResponseRequest) -> Json:
    """Only the finished response repeats these, since they would hold up the first token."""
    sizes = accumulate(map(len, bulk.json_pieces(asked.echo)))
    return {} if any(size > MAX_ECHO_BYTES for size in sizes) else asked.echo


def _code_for(refusal: Refusal) -> str:
    """Codex repeats a request after any code but these two, which is right only for an outage."""
    if refusal.code == TOO_LONG:
        return TOO_LONG
    return "server_error" if refusal.status == 503 else "invalid_prompt"


def _usage(outcome: Outcome) -> Json:
    usage = outcome.run.usage
    return {
        "input_tokens": usage.prompt_tokens,
        "input_tokens_details": outcome.cache_usage,
        "output_tokens": usage.completion_tokens,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
    }
