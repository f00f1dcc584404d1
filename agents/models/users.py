"""Finding people and groups by a name that somebody has typed."""

from collections.abc import Iterable

from django.contrib.auth.models import Group, User
from django.db import models

from agents.errors import Refusal
from agents.models.base import M
from agents.wording import Wording

GROUP_PREFIX = "group:"
# No username or group's name is longer, even with each accent typed apart from its letter.
MAX_TYPED_LENGTH = 1000


class DeletedPerson(models.Model):
    """Marks somebody whose account goes once the rows of their chats have gone."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="deletion")

    def __str__(self) -> str:
        return str(self.user)


def is_taken(username: str, besides: User | None = None) -> bool:
    """Says whether anybody has the name in any letter case, even somebody being deleted."""
    others = User.objects.exclude(pk=besides.pk) if besides and besides.pk else User.objects.all()
    return bool(_people_among(others, username))


def person_called(username: str) -> User | None:
    """Returns nobody if the name could mean two older accounts that differ only in case."""
    found = _people(username)
    return found[0] if len(found) == 1 else None


def find_user(username: str) -> User:
    if found := _people(username):
        return _only(found)
    raise Refusal(404, "user_not_found", "Nobody has that username.")


def find_group(name: str) -> Group:
    if found := _groups(name):
        return _only(found)
    raise Refusal(404, "group_not_found", "No group has that name.")


def find_person_or_group(name: str) -> User | Group:
    """An exact match wins, and otherwise a person does. `group:NAME` always means the group."""
    name = name.strip()
    if name.lower().startswith(GROUP_PREFIX):
        return find_group(name[len(GROUP_PREFIX) :].strip())
    people, groups = _people(name), _groups(name)
    either: list[User | Group] = [*people, *groups]
    if exact := [each for each in either if str(each) == name]:
        return exact[0]
    if people:
        return _only(people)
    if groups:
        return _only(groups)
    raise Refusal(404, "user_not_found", "No person or group has that name.")


def people_in(groups: Iterable[object]) -> set[int]:
    """Returns the ids of whoever is in any of these groups."""
    return set(User.groups.through.objects.filter(group__in=groups).values_list("user", flat=True))


def refuse_if_deactivated(person: User) -> None:
    """Refuses to share anything new with somebody who is deactivated."""
    if not person.is_active:
        raise Refusal(
            422, "invalid_request", "{username} is deactivated.", username=person.username
        )


def _people(username: str) -> list[User]:
    return _people_among(User.objects.filter(deletion=None), username)


def _people_among(people: models.QuerySet[User], username: str) -> list[User]:
    is_too_long = len(username) > MAX_TYPED_LENGTH  # Normalising it could take seconds.
    return [] if is_too_long else _called(people, "username", User.normalize_username(username))


def _groups(name: str) -> list[Group]:
    return _called(Group.objects.all(), "name", name)


def _called(rows: models.QuerySet[M], field: str, name: str) -> list[M]:
    # PostgreSQL cannot even be asked for a NUL, nor SQLite for a long text in any case.
    if "\0" in name or len(name) > MAX_TYPED_LENGTH:
        return []
    if (exact := list(rows.filter(**{field: name}))) or name.lower() == name.upper():
        return exact
    if name.isascii():
        return list(rows.filter(**{f"{field}__iexact": name}))
    # SQLite knows the case of ASCII letters alone, and PostgreSQL may know no more.
    alike = [pk for pk, each in rows.values_list("pk", field) if each.lower() == name.lower()]
    return list(rows.filter(pk__in=alike))


def _only(found: list[M]) -> M:
    if len(found) > 1:
        message = Wording(
            "That name is there more than once, with other capitals. Type it exactly."
        )
        raise Refusal(409, "ambiguous_name", message)
    return found[0]
