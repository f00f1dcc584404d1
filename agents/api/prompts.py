"""The caller's saved prompts."""

from typing import Annotated
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import Router, Status
from pydantic import AfterValidator, Field

from agents import db
from agents.api import schemas
from agents.api.auth import caller
from agents.api.people.schemas import Body, Done
from agents.models import SavedPrompt
from agents.models.saved_prompt import MAX_PROMPT_LENGTH, MAX_PROMPT_NAME_LENGTH
from agents.people import saved_prompts

router = Router(tags=["people"], by_alias=True)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


Name = Annotated[schemas.Text, Field(max_length=MAX_PROMPT_NAME_LENGTH), AfterValidator(_not_blank)]
Words = Annotated[schemas.Text, Field(max_length=MAX_PROMPT_LENGTH), AfterValidator(_not_blank)]


class Prompt(schemas.Schema):
    id: UUID
    name: str = Field(description="What follows `/` in the composer.")
    text: str


class Prompts(schemas.Schema):
    prompts: list[Prompt]


class NewPrompt(Body):
    name: Name
    text: Words


class PromptChanges(Body):
    name: Name | None = None
    text: Words | None = None


@router.get("/prompts", url_name="prompts", response=Prompts)
async def list_prompts(request: HttpRequest) -> HttpResponse:
    """The caller's own, by name."""
    return await db.render(_listed, caller(request))


def _listed(user: User) -> HttpResponse:
    """Writes the reply too, which may be too long to write on the event loop."""
    listed = Prompts.model_validate({"prompts": list(SavedPrompt.objects.of(user))})
    return JsonResponse(listed.to_json(), headers={"Cache-Control": "no-store"})


@router.post("/prompts", response={201: Prompt})
async def make_prompt(request: HttpRequest, body: NewPrompt) -> Status[Prompt]:
    made = await db.write(saved_prompts.make, caller(request), body.name, body.text)
    return Status(201, Prompt.model_validate(made))


@router.get("/prompts/{prompt_id}", response=Prompt)
async def get_prompt(request: HttpRequest, prompt_id: str) -> Prompt:
    own = SavedPrompt.objects.of(caller(request))
    return Prompt.model_validate(await db.read(own.find, prompt_id))


@router.patch("/prompts/{prompt_id}", response=Prompt)
async def change_prompt(request: HttpRequest, prompt_id: str, body: PromptChanges) -> Prompt:
    changed = await db.write(saved_prompts.change, caller(request), prompt_id, body.name, body.text)
    return Prompt.model_validate(changed)


@router.delete("/prompts/{prompt_id}", response=Done)
async def delete_prompt(request: HttpRequest, prompt_id: str) -> Done:
    await db.write(saved_prompts.delete, caller(request), prompt_id)
    return Done()
