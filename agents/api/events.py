"""A run as a stream of JSON events."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest, StreamingHttpResponse

from agents import db, sse
from agents.api import schemas
from agents.api.auth import caller, caller_afresh
from agents.api.schemas.check_ins import CheckIn
from agents.api.schemas.questions import Question
from agents.errors import Problem, Refusal, RunFailure
from agents.models import Run, Step
from agents.runner.feed import check_in_count, follow, while_allowed
from agents.runner.lifecycle import current_runner
from agents.runs.check_ins import open_in
from agents.runs.details import detailed, is_open_to
from agents.runs.progress import Draft

_FIELDS = {name: {"type": "string"} for name in ("id", "event", "data")}
EVENT_STREAM_REPLY = {
    "responses": {
        200: {
            "description": "`run`, then any `thinking`, `delta`, `tool`, `question` and "
            "`check_in`, then one of `done`, `stopped` or `error`.",
            "content": {"text/event-stream": {"schema": {"type": "object", "properties": _FIELDS}}},
        }
    }
}

_LAST_EVENTS = {Run.State.DONE: "done", Run.State.STOPPED: "stopped", Run.State.FAILED: "error"}


async def read_run(user: User | None, run_id: object) -> schemas.Run:
    return await db.read(lambda: schemas.Run.of(detailed(run_id, user)))


def stream_of(request: HttpRequest, run: schemas.Run, cursor: sse.Cursor) -> StreamingHttpResponse:
    def is_allowed() -> bool:
        user = caller_afresh(request)
        return user is not None and is_open_to(user, run.id)

    events = run_events(run, cursor, caller(request))
    return sse.response(while_allowed(current_runner(), events, is_allowed))


async def run_events(
    run: schemas.Run, cursor: sse.Cursor, reader: User | None = None
) -> AsyncIterator[bytes]:
    yield sse.event("run", run.to_json(), cursor)
    news = News(cursor)
    try:
        async for drafts in follow(current_runner(), run.id):
            yield b"".join(news.events_in(drafts)) or sse.KEEP_ALIVE
            if questions := news.take_questions():
                is_theirs = await db.read(Run.objects.filter(pk=run.id, user=reader).exists)
                for question in questions if is_theirs else ():
                    yield sse.event("question", question.to_json(), news.cursor)
            for check_in in await news.take_check_ins(run.id, reader):
                yield sse.event("check_in", check_in.to_json(), news.cursor)
        ended = await _as_it_ended(run)
    except db.OUTAGE as error:
        ended = _cut_off(run, db.refusal_for(error))
    except Problem as problem:
        ended = _cut_off(run, problem)
    yield sse.event(_LAST_EVENTS.get(ended.state, "error"), ended.to_json(), news.cursor)


class News:
    """Remembers what one reader has been told."""

    def __init__(self, cursor: sse.Cursor) -> None:
        self.cursor = cursor
        self._states: dict[UUID, object] = {}
        self._questions: list[Question] = []
        self._check_in_count = 0
        self._check_in_ids: set[UUID] = set()

    def take_questions(self) -> list[Question]:
        """Returns those that are new. Only the run's own user may be told of them."""
        taken, self._questions = self._questions, []
        return taken

    async def take_check_ins(self, run_id: UUID, reader: User | None) -> list[CheckIn]:
        """Returns those that are new and open, if the run is the reader's own and resumable.

        Any other run's program may know nothing of check-ins.
        """
        if (count := check_in_count(current_runner(), run_id)) == self._check_in_count:
            return []
        run = await db.read(Run.objects.filter(pk=run_id, user=reader, is_resumable=True).first)
        new = [each for each in open_in(run) if each.id not in self._check_in_ids] if run else []
        self._check_in_count = count
        self._check_in_ids.update(each.id for each in new)
        return [CheckIn.of(each) for each in new]

    def events_in(self, drafts: list[Draft]) -> Iterator[bytes]:
        reasoning = text = 0
        for draft in drafts:
            if (step := draft.step).is_inherited:
                continue
            if new := draft.reasoning[max(self.cursor.reasoning - reasoning, 0) :]:
                self.cursor = replace(self.cursor, reasoning=reasoning + len(draft.reasoning))
                yield sse.event("thinking", {"text": new}, self.cursor)
            if new := draft.text[max(self.cursor.text - text, 0) :]:
                self.cursor = replace(self.cursor, text=text + len(draft.text))
                yield sse.event("delta", {"text": new}, self.cursor)
            is_told = step.is_tool or step.state == Step.State.QUEUED or step.pk in self._states
            state = step.state, step.place, step.question_id
            if is_told and self._states.get(step.pk) != state:
                self._states[step.pk] = state
                self._questions += [Question.of(step)] if step.question_id else []
                yield sse.event("tool", schemas.Step.of(step).to_json(), self.cursor)
            reasoning, text = reasoning + len(draft.reasoning), text + len(draft.text)


def _cut_off(run: schemas.Run, problem: Problem) -> schemas.Run:
    """Only its own worker knows, without the database, that a run has failed."""
    state = Run.State.FAILED if isinstance(problem, RunFailure) else Run.State.RUNNING
    error = schemas.RunError(code=problem.code, message=problem.message)
    return run.model_copy(update={"state": state, "error": error})


async def _as_it_ended(run: schemas.Run) -> schemas.Run:
    try:
        return await read_run(None, run.id)
    except Refusal:
        # Its conversation was deleted, which stopped it.
        return run.model_copy(update={"state": Run.State.STOPPED, "steps": []})
