from datetime import datetime
from typing import Annotated, Self
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
)

from agents.api.schemas import CostLimit, Money, Schema, Text, TokenLimit
from agents.api.schemas.base import NullIfBlank, Username
from agents.models.invite import MAX_NOTE_LENGTH
from agents.models.token import MAX_NAME_LENGTH
from agents.people import forms, invites, roster, token_limits
from agents.runs.choosing import MAX_MODEL_ID_LENGTH
from agents.usage.tokens import TokenSpending


def _email_or_blank(text: str) -> str:
    try:
        if text:
            validate_email(text)
    except ValidationError:
        raise ValueError("must be an email address") from None
    return text


def _line(shortest: int, longest: int) -> StringConstraints:
    return StringConstraints(
        strip_whitespace=True, min_length=shortest, max_length=longest, pattern=r"^[^\x00-\x1f]*$"
    )


Email = Annotated[str, _line(0, forms.MAX_EMAIL_LENGTH), AfterValidator(_email_or_blank)]
GroupName = Annotated[str, _line(1, roster.MAX_GROUP_NAME_LENGTH)]
GroupNames = Annotated[list[GroupName], Field(max_length=roster.MAX_GROUPS)]
GroupsByName = Annotated[list[str], BeforeValidator(lambda groups: sorted(map(str, groups.all())))]
Password = Annotated[str, Field(max_length=forms.MAX_PASSWORD_LENGTH)]
Secret = Annotated[str, _line(1, 200), Field(description="The `secret` in the link.")]


class Body(Schema):
    model_config = ConfigDict(extra="forbid")


class Done(Schema):
    ok: bool = True


class Person(Schema):
    username: str
    email: str
    is_active: bool
    is_staff: bool
    is_admin: bool = Field(validation_alias="is_superuser")
    groups: GroupsByName


class People(Schema):
    people: list[Person]


class Account(Body):
    username: Annotated[str, _line(1, 150)]
    password: Password
    email: Email = ""


class NewPerson(Account):
    is_staff: bool = False


class Acceptance(Account):
    secret: Secret


class PersonChange(Body):
    is_active: bool | None = None
    is_staff: bool | None = None
    email: Email | None = None
    groups: GroupNames | None = None


class NewGroup(Body):
    name: GroupName


class Group(Schema):
    id: int
    name: str
    members: int = 0


class Groups(Schema):
    groups: list[Group]


class NewInvite(Body):
    note: Annotated[str, _line(0, MAX_NOTE_LENGTH)] = ""
    days: int = Field(invites.DEFAULT_DAYS, ge=1, le=invites.MAX_DAYS)
    is_staff: bool = False
    groups: GroupNames = []


class Invite(Schema):
    id: UUID
    note: str
    is_staff: bool
    groups: GroupsByName
    made_by: Annotated[str, BeforeValidator(str)]
    expires_at: datetime


class Invites(Schema):
    invites: list[Invite]


class Link(Schema):
    url: str
    secret: str


class MadeInvite(Invite, Link):
    pass


class ResetRequest(Body):
    email: Annotated[str, _line(1, forms.MAX_EMAIL_LENGTH), AfterValidator(_email_or_blank)]


class Reset(Body):
    secret: Secret
    password: Password


class TokenLimits(Body):
    """In a change, a limit that is left out stays, and null lifts one."""

    daily_tokens: TokenLimit = None
    monthly_tokens: TokenLimit = None
    daily_cost: CostLimit = None
    monthly_cost: CostLimit = None
    allowed_models: list[Annotated[Text, _line(1, MAX_MODEL_ID_LENGTH)]] | None = Field(
        None,
        alias="models",
        min_length=1,
        max_length=token_limits.MAX_MODELS,
        description="Ids of agents and of offered models. Null: all that its owner may use.",
    )
    expires_at: AwareDatetime | None = None

    @property
    def given(self) -> token_limits.Limits:
        fields = self.model_fields_set & {*token_limits.LIMIT_FIELDS}
        return {name: getattr(self, name) for name in fields}


class NewToken(TokenLimits):
    name: Annotated[str, _line(1, MAX_NAME_LENGTH)]


class Spent(Schema):
    tokens: int
    cost: Money


class Token(Schema):
    id: UUID
    name: str
    created_at: datetime
    user: Username
    daily_tokens: TokenLimit
    monthly_tokens: TokenLimit
    daily_cost: CostLimit
    monthly_cost: CostLimit
    allowed_models: list[str] | None = Field(alias="models")
    expires_at: datetime | None
    is_limited_by_staff: bool = Field(description="If so, only staff can change its limits.")
    is_paused: bool
    paused_by: NullIfBlank
    is_paused_by_staff: bool = Field(description="If so, only staff can resume it.")
    spent_today: Spent
    spent_this_month: Spent

    @classmethod
    def of(cls, spending: TokenSpending, **more: str) -> Self:
        token = spending.token
        spent = {"spent_today": spending.today, "spent_this_month": spending.this_month}
        derived = {"user": token.user, "is_paused": token.is_paused}
        return cls.model_validate(vars(token) | derived | spent | more)


class MadeToken(Token):
    token: str


class Tokens(Schema):
    tokens: list[Token]
