"""People, groups, invites, password resets and tokens."""

from datetime import datetime
from typing import Annotated, Any, Self
from uuid import UUID

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError
from django.http import HttpRequest
from django.utils.translation import gettext as _
from ninja import Router, Status
from ninja.responses import codes_4xx
from pydantic import AfterValidator, ConfigDict, Field, StringConstraints

from agents import db, models
from agents.api.auth import caller
from agents.api.bodies import documented, read_json
from agents.api.schemas import Error, Schema, Text
from agents.errors import Refusal
from agents.models.invite import MAX_NOTE_LENGTH
from agents.models.token import MAX_NAME_LENGTH
from agents.people import forms, invites, resets, roster, tokens
from agents.people.addresses import client_of, link_to_show
from agents.runs.oversight import find_user

router = Router(tags=["people"], by_alias=True)

PEOPLE_PAGE = 100
# For somebody who cannot sign in yet. A link's secret, or a limit of its own, guards each.
PUBLIC: dict[str, Any] = {"auth": None, "throttle": []}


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
    is_admin: bool
    groups: list[str]

    @classmethod
    def of(cls, user: User) -> Self:
        return cls(
            username=user.username,
            email=user.email,
            is_active=user.is_active,
            is_staff=user.is_staff,
            is_admin=user.is_superuser,
            groups=sorted(group.name for group in user.groups.all()),
        )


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
    groups: list[str]
    made_by: str
    expires_at: datetime

    @classmethod
    def of(cls, invite: models.Invite, **more: str) -> Self:
        return cls(
            id=invite.pk,
            note=invite.note,
            is_staff=invite.is_staff,
            groups=sorted(group.name for group in invite.groups.all()),
            made_by=invite.made_by.username,
            expires_at=invite.expires_at,
            **more,
        )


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


class NewToken(Body):
    name: Annotated[str, _line(1, MAX_NAME_LENGTH)]


class Token(Schema):
    id: UUID
    name: str
    created_at: datetime


class MadeToken(Token):
    token: str


class Tokens(Schema):
    tokens: list[Token]


@router.get("/people", response={200: People, codes_4xx: Error})
async def list_people(request: HttpRequest, after: Text = "") -> People:
    """For an admin. The first 100 by username, or those after a username."""
    _admin(request)
    page = roster.everybody().filter(username__gt=after)[:PEOPLE_PAGE]
    return People(people=await db.read(lambda: [Person.of(user) for user in page]))


@router.post(
    "/people", response={201: Person, codes_4xx: Error}, openapi_extra=documented(NewPerson)
)
async def add_person(request: HttpRequest) -> Status[Person]:
    _admin(request)
    user = await _unsaved_user(read_json(request, NewPerson))
    try:
        await db.write(user.save)
    except IntegrityError:
        raise Refusal(409, "username_taken", _("Somebody has just taken that username.")) from None
    return Status(201, await db.read(Person.of, user))


@router.patch(
    "/people/{username}",
    response={200: Person, codes_4xx: Error},
    openapi_extra=documented(PersonChange),
)
async def change_person(request: HttpRequest, username: Text) -> Person:
    """What is left out stays. Deactivating stops their runs, and ends their access."""
    admin, body = _admin(request), read_json(request, PersonChange)

    def change() -> Person:
        groups = None if body.groups is None else roster.groups_named(body.groups)
        fields = body.model_dump(exclude={"groups"})
        return Person.of(roster.change(admin, find_user(username), groups=groups, **fields))

    return await db.write(change)


@router.post("/people/{username}/reset-link", response={201: Link, codes_4xx: Error})
async def make_reset_link(request: HttpRequest, username: Text) -> Status[Link]:
    _admin(request)
    secret = resets.secret_for(await db.read(find_user, username))
    return Status(201, Link(url=link_to_show(request, "reset_password", secret), secret=secret))


@router.get("/groups", response={200: Groups, codes_4xx: Error})
async def list_groups(request: HttpRequest) -> Groups:
    _admin(request)
    return Groups.model_validate({"groups": await db.read(lambda: list(roster.all_groups()))})


@router.post("/groups", response={201: Group, codes_4xx: Error}, openapi_extra=documented(NewGroup))
async def make_group(request: HttpRequest) -> Status[Group]:
    _admin(request)
    group = await db.write(roster.make_group, read_json(request, NewGroup).name)
    return Status(201, Group.model_validate(group))


@router.delete("/groups/{group_id}", response={200: Done, codes_4xx: Error})
async def delete_group(request: HttpRequest, group_id: int) -> Done:
    """An agent that was limited to it alone is left to staff."""
    _admin(request)
    await db.write(roster.delete_group, group_id)
    return Done()


@router.get("/invites", response={200: Invites, codes_4xx: Error})
async def list_invites(request: HttpRequest) -> Invites:
    """Those that can still be used."""
    _admin(request)
    return Invites(invites=await db.read(lambda: [Invite.of(i) for i in invites.listed()]))


@router.post(
    "/invites", response={201: MadeInvite, codes_4xx: Error}, openapi_extra=documented(NewInvite)
)
async def make_invite(request: HttpRequest) -> Status[MadeInvite]:
    """Its link cannot be read again."""
    admin, body = _admin(request), read_json(request, NewInvite)

    def make() -> MadeInvite:
        groups, fields = roster.groups_named(body.groups), body.model_dump(exclude={"groups"})
        invite, secret = invites.make(admin, groups=groups, **fields)
        return MadeInvite.of(invite, url=link_to_show(request, "join", secret), secret=secret)

    return Status(201, await db.write(make))


@router.delete("/invites/{invite_id}", response={200: Done, codes_4xx: Error})
async def revoke_invite(request: HttpRequest, invite_id: str) -> Done:
    _admin(request)
    await db.write(invites.revoke, invite_id)
    return Done()


@router.post(
    "/join",
    response={201: Person, codes_4xx: Error},
    openapi_extra=documented(Acceptance),
    **PUBLIC,
)
async def accept_invite(request: HttpRequest) -> Status[Person]:
    body = read_json(request, Acceptance)
    invite = await db.read(invites.find, body.secret)
    user = await db.write(invites.accept, invite.pk, await _unsaved_user(body))
    return Status(201, await db.read(Person.of, user))


@router.post(
    "/password/forgot",
    response={202: Done, codes_4xx: Error},
    openapi_extra=documented(ResetRequest),
    **PUBLIC,
)
async def ask_for_reset(request: HttpRequest) -> Status[Done]:
    """Mails a link. The reply is the same whether or not anybody has that address."""
    await db.write(resets.ask_by_mail, read_json(request, ResetRequest).email, client_of(request))
    return Status(202, Done())


@router.post(
    "/password/reset",
    response={200: Done, codes_4xx: Error},
    openapi_extra=documented(Reset),
    **PUBLIC,
)
async def reset_password(request: HttpRequest) -> Done:
    body = read_json(request, Reset)
    data = {"new_password1": body.password, "new_password2": body.password}
    form = forms.NewPasswordForm(await db.read(resets.find, body.secret), data)
    await db.write(resets.finish, body.secret, await db.read_slowly(_checked, form))
    return Done()


@router.get("/tokens", response={200: Tokens, codes_4xx: Error})
async def list_tokens(request: HttpRequest) -> Tokens:
    """The caller's own."""
    own = models.Token.objects.of(caller(request))
    return Tokens.model_validate({"tokens": await db.read(lambda: list(own))})


@router.post(
    "/tokens", response={201: MadeToken, codes_4xx: Error}, openapi_extra=documented(NewToken)
)
async def make_token(request: HttpRequest) -> Status[MadeToken]:
    """The token cannot be read again."""
    row, secret = await db.write(tokens.make, caller(request), read_json(request, NewToken).name)
    return Status(201, MadeToken(id=row.pk, name=row.name, created_at=row.created_at, token=secret))


@router.delete("/tokens/{token_id}", response={200: Done, codes_4xx: Error})
async def revoke_token(request: HttpRequest, token_id: str) -> Done:
    await db.write(tokens.revoke, caller(request), token_id)
    return Done()


def _admin(request: HttpRequest) -> User:
    if not caller(request).is_superuser:
        raise Refusal(403, "admin_only", _("Only an admin can do that."))
    return caller(request)


async def _unsaved_user(body: Account) -> User:
    data = body.model_dump() | {"password1": body.password, "password2": body.password}
    return await db.read_slowly(_checked, forms.PersonForm(data))


def _checked(form: forms.PersonForm | forms.NewPasswordForm) -> User:
    """Hashes the password, which is too slow for the thread that writes."""
    if not form.is_valid():
        faults = {
            "password" if "password" in name else name: " ".join(map(str, errors))
            for name, errors in form.errors.items()
        }
        raise Refusal(422, "invalid_request", " ".join(f"{n}: {f}" for n, f in faults.items()))
    user: User = form.save(commit=False)
    return user
