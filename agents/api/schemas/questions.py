"""What an MCP server asks a run's own user."""

from typing import Self
from uuid import UUID

from pydantic import Field

from agents import models
from agents.api.schemas.base import Schema
from agents.tools.questions import Blank


class Question(Schema):
    id: UUID
    step_id: UUID
    server: str
    message: str
    fields: list[Blank] = Field(description="The form to fill in, unless there is a `url`.")
    url: str | None = Field(description="A page for the person to visit. Open it only if they ask.")
    host: str | None = Field(description="The host of `url`, to show before it is opened.")

    @classmethod
    def of(cls, step: models.Step) -> Self:
        return cls.model_validate({**(step.question or {}), "step_id": step.pk})
