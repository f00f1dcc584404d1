"""The switch with which staff refuse all new work."""

from django.contrib.auth.models import User
from django.db import transaction

from agents import broadcast
from agents.models import AuditEntry, Install, statements


def is_paused() -> bool:
    return bool(statements.rows(statements.INSTALL_IF_PAUSED))


@transaction.atomic
def set_paused(staff: User, paused: bool) -> None:
    Install.objects.update_or_create({"is_paused": paused})
    AuditEntry.record(staff, AuditEntry.Action.PAUSE if paused else AuditEntry.Action.RESUME)
    broadcast.status_changed()
