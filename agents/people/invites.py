"""Links that let one person in, once."""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.contrib.auth.models import Group, User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.errors import Refusal
from agents.models import AuditEntry, Invite
from agents.models.token import digest_of
from agents.people import auditing, roster

DEFAULT_DAYS = 7
MAX_DAYS = 30
MAX_OPEN = 200


@transaction.atomic
def make(
    admin: User,
    *,
    note: str = "",
    days: int = DEFAULT_DAYS,
    is_staff: bool = False,
    groups: Iterable[Group] = (),
) -> tuple[Invite, str]:
    """Returns a new invite and its secret, which cannot be read again."""
    Invite.objects.filter(expires_at__lt=timezone.now()).delete()
    if Invite.objects.open().count() >= MAX_OPEN:
        message = _("At most %(limit)d invites can be open. Revoke one first.")
        raise Refusal(409, "too_many_invites", message % {"limit": MAX_OPEN})
    secret = secrets.token_urlsafe(32)
    invite = Invite.objects.create(
        digest=digest_of(secret),
        note=note,
        is_staff=is_staff,
        made_by=admin,
        expires_at=timezone.now() + timedelta(days=days),
    )
    invite.groups.set(groups)
    AuditEntry.record(admin, AuditEntry.Action.MAKE_INVITE, auditing.name_of(invite))
    return invite, secret


def listed() -> list[Invite]:
    return list(Invite.objects.open().select_related("made_by").prefetch_related("groups"))


@transaction.atomic
def revoke(pk: object, by: User) -> None:
    invite = Invite.objects.open().find(pk)
    AuditEntry.record(by, AuditEntry.Action.REVOKE_INVITE, auditing.name_of(invite))
    invite.delete()


def find(secret: str) -> Invite:
    if invite := Invite.objects.open().filter(digest=digest_of(secret)).first():
        return invite
    raise _gone()


@transaction.atomic
def accept(pk: object, newcomer: User) -> User:
    """Saves the newcomer. If that fails, the invite is still good."""
    # The update avoids open(), since with a join PostgreSQL would not check again after waiting.
    unused = Invite.objects.filter(pk=str(pk), used_at=None)
    invite = Invite.objects.open().filter(pk=str(pk)).first()
    if not invite or not unused.update(used_at=timezone.now()):
        raise _gone()
    newcomer.is_staff = invite.is_staff
    roster.add(newcomer)
    newcomer.groups.set(invite.groups.all())
    AuditEntry.record(newcomer, AuditEntry.Action.JOIN, auditing.name_of(invite))
    return newcomer


def _gone() -> Refusal:
    message = _("This invite has been used, has expired or was revoked. Ask an admin for another.")
    return Refusal(404, "invite_not_found", message)
