"""The caller's own settings."""

from django.http import HttpRequest
from ninja import Router
from pydantic import ConfigDict, Field

from agents import db
from agents.api import schemas
from agents.api.auth import caller
from agents.models.profile import (
    MAX_INSTRUCTIONS_LENGTH,
    MAX_TIME_ZONE_LENGTH,
    Enter,
    change_profile,
    check_time_zone,
    profile_of,
)

router = Router(tags=["people"], by_alias=True)


class Me(schemas.Schema):
    instructions: str = Field(description="Agents are given them with each of the caller's runs.")
    time_zone: str = Field(description="Models are told the date in it.")
    fixes_time_zone: bool = Field(description="Otherwise a chat's page sets it to its browser's.")
    enter_while_live: Enter = Field(
        description="What Enter does while an answer is live and there is text in the box."
    )


class MyChanges(schemas.Schema):
    model_config = ConfigDict(extra="forbid")

    instructions: schemas.Text | None = Field(
        None, max_length=MAX_INSTRUCTIONS_LENGTH, description="An empty text removes them."
    )
    time_zone: schemas.Text | None = Field(
        None, max_length=MAX_TIME_ZONE_LENGTH, description="Such as `Europe/Paris`."
    )
    fixes_time_zone: bool | None = None
    enter_while_live: Enter | None = None


@router.get("/me", response=Me)
async def get_me(request: HttpRequest) -> Me:
    return Me.model_validate(await db.read(profile_of, caller(request)))


@router.patch("/me", url_name="me", response=Me)
async def change_me(request: HttpRequest, body: MyChanges) -> Me:
    """What is left out, or null, stays as it is."""
    if body.time_zone is not None:
        await db.read(check_time_zone, body.time_zone)
    if changes := body.model_dump(mode="json", exclude_none=True):
        await db.write(change_profile, caller(request), changes)
    return await get_me(request)
