"""What an admin changes about people and groups."""

from collections.abc import Iterable

from django.contrib.auth.models import Group, User
from django.db import IntegrityError, transaction
from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _

from agents.errors import Refusal, not_found
from agents.models import AuditEntry
from agents.models.base import take_turn
from agents.models.users import is_taken
from agents.people import auditing

MAX_GROUPS = 200
MAX_GROUP_NAME_LENGTH = 150


def everybody() -> QuerySet[User]:
    return User.objects.filter(deletion=None).order_by("username").prefetch_related("groups")


@transaction.atomic
def add(newcomer: User, by: User | None = None) -> None:
    take_turn("usernames")  # The database itself refuses only the very same letters.
    taken = Refusal(409, "username_taken", _("Somebody has just taken that username."))
    if is_taken(newcomer.username):
        raise taken
    try:
        newcomer.save()
    except IntegrityError:
        raise taken from None
    if by:
        auditing.record_added(by, newcomer)


@transaction.atomic
def change(
    admin: User,
    person: User,
    *,
    is_active: bool | None = None,
    is_staff: bool | None = None,
    email: str | None = None,
    groups: Iterable[Group] | None = None,
) -> User:
    """Changes a person's account. An argument that is None changes nothing."""
    take_turn("people")  # Without the lock, two admins could deactivate each other.
    if not User.objects.filter(pk=admin.pk, is_active=True).exists():
        raise Refusal(403, "admin_only", _("Only an admin can do that."))
    if person == admin and (is_active is False or (is_staff is False and admin.is_staff)):
        message = _("You cannot deactivate yourself, or stop being staff. Ask another admin.")
        raise Refusal(409, "own_account", message)
    person.refresh_from_db()
    fields = {"is_active": is_active, "is_staff": is_staff, "email": email}
    for name, value in fields.items():
        if value is not None:
            setattr(person, name, value)
    with auditing.recording_changes(admin, person):
        if groups is not None:
            person.groups.set(groups)
        # Even if only the groups changed: signals stop their runs and check their open pages.
        person.save(update_fields=list(fields))
    return person


def all_groups() -> QuerySet[Group]:
    return Group.objects.annotate(members=Count("user")).order_by("name")


def groups_named(names: list[str]) -> list[Group]:
    found = list(Group.objects.filter(name__in=names))
    if missing := set(names) - {group.name for group in found}:
        message = _("There is no group called %(name)s.") % {"name": min(missing)}
        raise Refusal(422, "unknown_group", message)
    return found


@transaction.atomic
def make_group(name: str, by: User) -> Group:
    take_turn("people")
    if Group.objects.filter(name__iexact=name).exists():
        raise Refusal(409, "group_exists", _("There is already a group of that name."))
    if Group.objects.count() >= MAX_GROUPS:
        message = _("There can be at most %(limit)d groups.") % {"limit": MAX_GROUPS}
        raise Refusal(409, "too_many_groups", message)
    AuditEntry.record(by, AuditEntry.Action.MAKE_GROUP, name)
    return Group.objects.create(name=name)


@transaction.atomic
def delete_group(pk: int, by: User) -> None:
    take_turn("people")
    if not (group := Group.objects.filter(pk=pk).first()):
        raise not_found("group")
    AuditEntry.record(by, AuditEntry.Action.DELETE_GROUP, group)
    group.delete()
