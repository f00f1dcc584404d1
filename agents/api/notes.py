"""Correcting a live run without stopping it."""

from django.http import HttpRequest
from ninja import Router
from pydantic import Field

from agents import db
from agents.api import schemas
from agents.api.auth import caller, token_of
from agents.api.events import read_run
from agents.runs import notes
from agents.runs.choosing import MAX_MODEL_ID_LENGTH
from agents.runs.text import check_text
from agents.runs.token_rules import refuse_unless_listed
from agents.runs.unread import MAX_NOTE_LENGTH

router = Router(tags=["runs"], by_alias=True)


class NewNote(schemas.Schema):
    text: str = Field(json_schema_extra={"minLength": 1, "maxLength": MAX_NOTE_LENGTH})


class Redirect(schemas.Schema):
    text: str = Field(
        default="",
        description="It may be empty if there is a model.",
        json_schema_extra={"maxLength": MAX_NOTE_LENGTH},
    )
    model: str | None = Field(
        default=None,
        description="An id from /api/models. Empty: the agent's usual one. Null: as it is now.",
        json_schema_extra={"maxLength": MAX_MODEL_ID_LENGTH},
    )


@router.post("/runs/{id}/notes", response=schemas.Run)
async def add_note(request: HttpRequest, id: str, body: NewNote) -> schemas.Run:
    """The run's own agent reads it at its next model call. No tool is stopped."""
    run_id = await db.write(notes.add_note, caller(request), id, body.text)
    return await read_run(caller(request), run_id)


@router.post("/runs/{id}/steps/{stepId}/redirect", response=schemas.Run)
async def redirect_step(request: HttpRequest, id: str, stepId: str, body: Redirect) -> schemas.Run:
    """Cuts off one nested agent, which goes on with the note, and on the model if one is given."""
    if body.model and (token := token_of(request)):
        check_text(body.model, "model", MAX_MODEL_ID_LENGTH)
        refuse_unless_listed(token, body.model)
    run_id = await db.write(notes.redirect, caller(request), id, stepId, body.text, body.model)
    return await read_run(caller(request), run_id)
