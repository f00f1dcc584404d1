"""The questions that an MCP server puts to a run's own user."""

from typing import Any

from django.http import HttpRequest
from ninja import Router
from pydantic import ConfigDict, Field

from agents import db
from agents.api import schemas
from agents.api.auth import caller
from agents.api.events import read_run
from agents.api.schemas.questions import Question
from agents.runs import answers
from agents.tools.questions import Action

router = Router(tags=["runs"], by_alias=True)


class Questions(schemas.Schema):
    questions: list[Question]


class Answer(schemas.Schema):
    model_config = ConfigDict(extra="forbid")

    action: Action
    content: dict[str, Any] | None = Field(
        None, description="With `accept`, a form's values by name. One left out takes its default."
    )


@router.get("/runs/{id}/questions", response=Questions)
async def list_questions(request: HttpRequest, id: str) -> Questions:
    """Those that wait for an answer. Only for the run's own user."""
    user = caller(request)
    return await db.read(
        lambda: Questions(questions=[Question.of(step) for step in answers.waiting_in(user, id)])
    )


@router.post("/runs/{id}/questions/{questionId}/answer", response=schemas.Run)
async def answer_question(
    request: HttpRequest, id: str, questionId: str, body: Answer
) -> schemas.Run:
    """Only for the run's own user."""
    user = caller(request)
    await answers.answer(user, id, questionId, body.action, lambda _: body.content or {})
    return await read_run(user, id)
