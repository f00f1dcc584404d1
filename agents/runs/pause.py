"""The switch with which staff refuse all new work."""

from django.contrib.auth.models import User
from django.db import transaction

from agents import broadcast
from agents.models import AuditEntry, Install
from agents.models.prepared import Prepared

_paused = Prepared(lambda: Install.objects.filter(is_paused=True).values("pk"))


def is_paused() -> bool:
    return bool(_paused())


@transaction.atomic
def set_paused(staff: User, paused: bool) -> None:
    Install.objects.update_or_create({"is_paused": paused})
    action = AuditEntry.Action.PAUSE if paused else AuditEntry.Action.RESUME
    AuditEntry.objects.create(by=staff.username, action=action)
    broadcast.status_changed()
