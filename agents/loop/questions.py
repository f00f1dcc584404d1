"""Shows a tool's question on its step, and waits for the answer, which any worker may store."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anyio

from agents import db
from agents.errors import RunFailure, ToolError
from agents.loop import approval
from agents.loop.execution import Execution
from agents.models import Step
from agents.tools.questions import Answer, Question, Respondent, respondent_of_call
from agents.wording import Wording

NOTES = {
    "accept": Wording("Its question was answered."),
    "decline": Wording("Its question was declined."),
    "cancel": Wording("Its question was dismissed."),
}
WITHDRAWN = Wording("Its question was withdrawn.")
UNANSWERED = Wording("Its question went unanswered for 24 hours.")


@contextmanager
def taking_questions(execution: Execution, step: Step) -> Iterator[None]:
    """Lets a call that is started here ask the run's sender. A client of /v1 cannot be asked."""
    run = execution.run
    if run.is_from_client:
        yield
        return
    asking = _Asking(execution, step)
    respondent = Respondent((run.conversation_id, run.user_id), asking.ask, run.user_id)
    token = respondent_of_call.set(respondent)
    try:
        yield
    finally:
        respondent_of_call.reset(token)
        asking.close()


class _Asking:
    def __init__(self, execution: Execution, step: Step) -> None:
        self._execution, self._step = execution, step
        self._turn = anyio.Lock()
        self._is_closed = False
        self._saves: dict[anyio.CancelScope, asyncio.Task[None]] = {}

    async def ask(self, question: Question) -> Answer:
        """A step shows one question at a time. An answer passes the gate before it is sent."""
        async with self._turn:
            self._step.question = question.model_dump(mode="json")
            try:
                await self._execution.admit()
                answer = await self._answer_to(question)
                self._take_down(NOTES[answer.action] if answer else UNANSWERED)
                await self._execution.admit()
            except (RunFailure, *db.OUTAGE):  # The database's own words name its address.
                raise ToolError("The question could not be put to the user.") from None
            finally:
                self._withdraw()
            return answer or Answer(action="cancel")

    def close(self) -> None:
        self._is_closed = True
        self._withdraw()
        for scope in self._saves:
            scope.cancel()

    async def _answer_to(self, question: Question) -> Answer | None:
        stored = Step.objects.filter(pk=self._step.pk).values_list("answer", flat=True)
        with anyio.move_on_after(approval.TIMEOUT_SECONDS):
            while True:
                seen = self._execution.decisions.count
                if (given := await db.read(stored.first)) and given["id"] == str(question.id):
                    return Answer.model_validate(given)
                with anyio.move_on_after(approval.POLL_SECONDS):
                    await self._execution.decisions.after(seen)
        return None

    def _take_down(self, note: str) -> None:
        self._step.question, self._step.note = None, note

    def _withdraw(self) -> None:
        """The server may withdraw a question and work on, so the step is saved without delay."""
        if not self._step.question:
            return
        self._take_down(WITHDRAWN)
        if not (self._is_closed or self._execution.scope.cancel_called):
            scope = anyio.CancelScope()
            self._saves[scope] = asyncio.create_task(self._save(scope))

    async def _save(self, scope: anyio.CancelScope) -> None:
        with scope, suppress(RunFailure, *db.OUTAGE):  # The call's end saves it in any case.
            await self._execution.admit()
