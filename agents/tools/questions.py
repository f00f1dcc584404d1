"""What a running tool asks its user, and the way from the tool to that person."""

from collections.abc import Awaitable, Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal
from uuid import UUID, uuid4

from pydantic import BaseModel, Field

Action = Literal["accept", "decline", "cancel"]
Kind = Literal["text", "number", "integer", "boolean", "choice", "choices"]
Format = Literal["email", "uri", "date", "date-time"]
Value = bool | int | float | str | list[str]


class Choice(BaseModel):
    value: int | float | str
    title: str


class Blank(BaseModel):
    """One field of a form."""

    name: str
    kind: Kind
    title: str
    description: str = ""
    required: bool = False
    default: Value | None = None
    format: Format | None = None
    # These bound a number, the length of a text, or how many choices are taken.
    minimum: int | float | None = None
    maximum: int | float | None = None
    choices: list[Choice] = []


class Question(BaseModel):
    """A question asks for a form to be filled in or, if it has a `url`, for a visit."""

    id: UUID = Field(default_factory=uuid4)
    server: str
    message: str
    fields: list[Blank] = []
    url: str | None = None
    host: str | None = None


class Answer(BaseModel):
    action: Action
    content: dict[str, Value] | None = None


@dataclass(frozen=True)
class Respondent:
    """The person who answers for one call."""

    # It is equal for two calls only if they are in the same chat, and made for the same person.
    identity: Hashable
    ask: Callable[[Question], Awaitable[Answer]]
    user_id: int


# The loop sets it in each call's task, unless the run's client has no way to answer.
respondent_of_call: ContextVar[Respondent] = ContextVar("respondent_of_call")
