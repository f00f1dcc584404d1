"""Records changes to people and groups in the audit log, from the pages, API and admin alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.forms import model_to_dict

from agents.models import AuditEntry, Invite

Action = AuditEntry.Action
Account = dict[str, Any]

_RIGHTS = ["is_active", "is_staff", "is_superuser", "groups", "user_permissions"]


@contextmanager
def recording_changes(by: User, person: User) -> Iterator[None]:
    """Logs whatever the block stores differently about the person."""
    before = _as_stored(person)
    yield
    _record_differences(by, before, _as_stored(person))


def record_added(by: User, person: User) -> None:
    """Logs a new person, and each right that they begin with."""
    added = _as_stored(person)
    AuditEntry.record(by, Action.ADD_PERSON, person)
    ordinary = model_to_dict(User(), _RIGHTS)
    _record_differences(by, added | ordinary, added)


def name_of(invite: Invite) -> str:
    """Names an invite by its id and rights. Its note is for admins, and all staff read the log."""
    groups = sorted(group.name for group in invite.groups.all())
    rights = ["staff", *groups] if invite.is_staff else groups
    name = f"#{str(invite.pk)[:8]}"
    return f"{name} ({', '.join(rights)})" if rights else name


def _as_stored(person: User) -> Account:
    return model_to_dict(User.objects.get(pk=person.pk))


def _record_differences(by: User, before: Account, after: Account) -> None:
    name, record = after["username"], partial(AuditEntry.record, by)
    changed = {field for field in after if before[field] != after[field]}
    if "username" in changed:
        record(Action.RENAME_PERSON, f"{before['username']} → {name}")
    if changed & {"email", "first_name", "last_name"}:
        record(Action.CHANGE_DETAILS, name)
    if "password" in changed:
        record(Action.SET_PASSWORD, name)
    if "is_active" in changed:
        record(Action.REACTIVATE if after["is_active"] else Action.DEACTIVATE, name)
    if "is_staff" in changed:
        record(Action.GRANT_STAFF if after["is_staff"] else Action.REVOKE_STAFF, name)
    if "is_superuser" in changed:
        record(Action.GRANT_ADMIN if after["is_superuser"] else Action.REVOKE_ADMIN, name)
    for group in sorted(set(after["groups"]) - set(before["groups"]), key=str):
        record(Action.ADD_TO_GROUP, f"{name} ({group})")
    for group in sorted(set(before["groups"]) - set(after["groups"]), key=str):
        record(Action.REMOVE_FROM_GROUP, f"{name} ({group})")
    if "user_permissions" in changed:
        record(Action.CHANGE_PERMISSIONS, name)
