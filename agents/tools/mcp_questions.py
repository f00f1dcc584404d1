"""Brings each question of an MCP server to the person whose call it belongs to, or to nobody.

Since the revision of July 2026 a question comes in its call's result, and before that, over HTTP,
on its call's stream. The SDK then asks in that call's context. Any other question names no call,
and is put only if every call that the server may be working on is one person's, in one chat.
"""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import anyio

from agents.errors import ToolError
from agents.llm import bulk
from agents.tools.leash import timeout_pauser
from agents.tools.mcp_address import McpAddress
from agents.tools.mcp_forms import read_question
from agents.tools.questions import Answer, Question, respondent_of_call

if TYPE_CHECKING:
    from mcp import types

T = TypeVar("T")

MAX_QUESTIONS_OF_CALL = 20
# How often a call is made again because its server wanted a page visited first.
MAX_VISITS_FIRST = 3
# For this long after a call has returned, a question may still be about it.
LATE_SECONDS = 60

NOBODY = "There is nobody here who could answer a question."
UNKNOWN_CALLER = (
    "The question was not shown, since several chats share this server and it could not be told "
    "whose question it is."
)
NOT_VISITED = "Not run: the server wanted a page visited first, and the user chose not to."


class _Call:
    def __init__(self) -> None:
        self.respondent = respondent_of_call.get(None)
        self.identity = self.respondent and self.respondent.identity
        self.user_id = self.respondent.user_id if self.respondent else None
        self.pause = timeout_pauser()
        self.asked = 0
        self.waits: list[anyio.CancelScope] = []
        self.has_ended = self.was_cancelled = False

    async def ask(self, question: Question) -> Answer | None:
        """Returns None if the call ends first."""
        if self.has_ended:
            return None
        if not self.respondent:
            raise ToolError(NOBODY)
        if self.asked == MAX_QUESTIONS_OF_CALL:
            raise ToolError(f"A call may ask at most {MAX_QUESTIONS_OF_CALL} questions.")
        self.asked += 1
        with anyio.CancelScope() as wait:
            self.waits.append(wait)
            try:
                return await self.respondent.ask(question)
            finally:
                self.waits.remove(wait)
        return None


_current_call: contextvars.ContextVar[_Call] = contextvars.ContextVar("current_mcp_call")


class Questions:
    """The questions of one session."""

    def __init__(self, address: McpAddress) -> None:
        self._address = address
        self._calls: list[_Call] = []
        # These callers had a call cancelled. A server that ignores a cancel may still ask for it.
        self._abandoned: set[Hashable] = set()
        # When each person's latest call ended.
        self._ended_at: dict[int | None, float] = {}

    @contextmanager
    def of_call(self) -> Iterator[None]:
        """Holds a call open to questions. Its end withdraws any that still wait."""
        self._calls.append(call := _Call())
        token = _current_call.set(call)
        try:
            yield
        except asyncio.CancelledError:
            call.was_cancelled = True
            if len(self._abandoned) < 2:  # Two suffice: one of them differs from any caller.
                self._abandoned.add(call.identity)
            raise
        finally:
            _current_call.reset(token)
            self._calls.remove(call)
            call.has_ended = True
            self._ended_at[call.user_id] = anyio.current_time()
            for wait in call.waits:
                wait.cancel()

    async def answer(
        self, context: object, params: "types.ElicitRequestParams"
    ) -> "types.ElicitResult | types.ErrorData":
        """The SDK calls this for each elicitation."""
        from mcp import types

        try:
            answer = await self._put(params)
        except ToolError as error:
            return types.ErrorData(code=types.INVALID_PARAMS, message=str(error))
        return types.ElicitResult.model_validate(answer.model_dump())

    async def after_any_visits(self, send: Callable[[], Awaitable[T]]) -> T:
        """A server may refuse a call until a page has been visited. It is then made again."""
        from mcp.shared.exceptions import MCPError, UrlElicitationRequiredError
        from mcp.types import URL_ELICITATION_REQUIRED

        for _ in range(MAX_VISITS_FIRST):
            try:
                return await send()
            except MCPError as error:
                if error.code != URL_ELICITATION_REQUIRED:
                    raise
                visits = UrlElicitationRequiredError.from_error(error.error).elicitations
                if not visits:
                    raise
            for visit in visits:
                if (await self._put(visit)).action != "accept":
                    raise ToolError(NOT_VISITED)
        return await send()

    async def _put(self, params: "types.ElicitRequestParams") -> Answer:
        calls = self._possible_askers()
        with _paused(calls):
            question = await bulk.in_thread(partial(read_question, self._address, params))
            # If the call that shows it finishes, the question was another's.
            for call in sorted(calls, key=lambda call: len(call.waits)):
                if answer := await call.ask(question):
                    return answer
                if call.was_cancelled:
                    break
        return Answer(action="cancel")

    def _possible_askers(self) -> list[_Call]:
        if call := _current_call.get(None):
            return [call]
        if not self._calls:
            raise ToolError(NOBODY)
        since = anyio.current_time() - LATE_SECONDS
        lately = {user_id for user_id, ended_at in self._ended_at.items() if ended_at > since}
        identities = {call.identity for call in self._calls} | self._abandoned
        if len(identities) > 1 or lately - {self._calls[0].user_id}:
            raise ToolError(UNKNOWN_CALLER)
        return [*self._calls]


@contextmanager
def _paused(calls: list[_Call]) -> Iterator[None]:
    with ExitStack() as stack:
        for call in calls:
            stack.enter_context(call.pause())
        yield
