"""Records that a connector of either kind was added or changed."""

from django.contrib.auth.models import User

from agents.models import AuditEntry


def audit(staff: User, connector: object, *, is_new: bool) -> None:
    action = AuditEntry.Action.ADD_CONNECTOR if is_new else AuditEntry.Action.CHANGE_CONNECTOR
    AuditEntry.record(staff, action, connector)
