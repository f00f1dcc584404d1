"""Setting what people and groups may spend. limits.py holds them to it."""

from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import QuerySet

from agents import broadcast
from agents.models import Allowance, AuditEntry, GroupAllowance
from agents.models.spending import ALLOWANCE_FIELDS as ALLOWANCE_FIELDS
from agents.models.spending import Figures


@transaction.atomic
def set_allowance(staff: User, user: User | None, limits: Figures) -> Allowance:
    allowance = Allowance.objects.update_or_create(limits, user=user)[0]
    _announce(staff, allowance, limits)
    return allowance


@transaction.atomic
def set_group_allowance(staff: User, group: Group, limits: Figures) -> None:
    _announce(staff, GroupAllowance.objects.update_or_create(limits, group=group)[0], limits)


def remove_allowance(staff: User, user: User | None) -> None:
    _remove(staff, Allowance.objects.filter(user=user))


def remove_group_allowance(staff: User, group: Group) -> None:
    _remove(staff, GroupAllowance.objects.filter(group=group))


def _announce(staff: User, allowance: Allowance | GroupAllowance, limits: Figures) -> None:
    figures = ", ".join(f"{name}={limit}" for name, limit in limits.items() if limit is not None)
    target = f"{allowance}: {figures or 'no limit'}"
    AuditEntry.record(staff, AuditEntry.Action.SET_ALLOWANCE, target)
    broadcast.allowance_changed()


@transaction.atomic
def _remove(staff: User, allowances: QuerySet[Allowance] | QuerySet[GroupAllowance]) -> None:
    for allowance in allowances:
        AuditEntry.record(staff, AuditEntry.Action.REMOVE_ALLOWANCE, allowance)
        allowance.delete()
        broadcast.allowance_changed()
