"""Which tools staff have opened to members, for their own agents and for single chats."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.contrib.auth.models import Group, User
from django.db import transaction

from agents.errors import Refusal
from agents.models import AuditEntry, OpenTool
from agents.models.base import take_turn
from agents.models.tool_names import covers, split_tool_name


@dataclass(frozen=True)
class OpenTools:
    """What is open to somebody. `name in tools` tells of a tool, or of a whole server."""

    # None stands for every tool.
    names: frozenset[str] | None = None
    asking: frozenset[str] = frozenset()

    def __contains__(self, name: str) -> bool:
        return self.names is None or covers(self.names, name)

    def __and__(self, other: "OpenTools") -> "OpenTools":
        """Returns what is open to both. It asks first wherever either does."""
        asking = self.asking | other.asking
        if self.names is None and other.names is None:
            return OpenTools(None, asking)
        named = {*(self.names or ()), *(other.names or ())}
        return OpenTools(frozenset(n for n in named if n in self and n in other), asking)

    def always_asks(self, name: str) -> bool:
        return covers(self.asking, name)

    def has_part_of(self, name: str) -> bool:
        """For a whole server, one open tool is enough."""
        server, tool = split_tool_name(name)
        return name in self or (
            not tool and any(split_tool_name(each)[0] == server for each in self.names or ())
        )


EVERY_TOOL = OpenTools()


def tools_open_to(user: User) -> OpenTools:
    if not user.is_active:
        return OpenTools(frozenset())
    if user.is_staff:
        return EVERY_TOOL
    through_groups = set(OpenTool.objects.filter(groups__user=user).values_list("pk", flat=True))
    rows = list(OpenTool.objects.all())
    return OpenTools(
        frozenset(row.name for row in rows if not row.is_restricted or row.pk in through_groups),
        frozenset(row.name for row in rows if row.always_asks),
    )


def check_tools(user: User, names: Iterable[str]) -> None:
    check_open(tools_open_to(user), names)


def check_open(opened: OpenTools, names: Iterable[str]) -> None:
    for name in names:
        if name not in opened:
            raise Refusal(
                403, "tool_not_allowed", "Staff have not opened the tool {name} to you.", name=name
            )


@transaction.atomic
def open_tools(
    staff: User, names: Iterable[str], groups: Collection[Group], *, always_asks: bool
) -> None:
    """With no groups, they are open to everybody. What was set for them before is replaced."""
    take_turn("open tools")
    terms = {"is_restricted": bool(groups), "always_asks": always_asks}
    audience = ", ".join(sorted(group.name for group in groups)) or "everybody"
    for name in names:
        earlier = OpenTool.objects.filter(name=name, **terms).first()
        if earlier and set(earlier.groups.all()) == set(groups):
            continue
        OpenTool.objects.update_or_create(terms, name=name)[0].groups.set(groups)
        target = f"{name}: {audience}{', always asks first' if always_asks else ''}"
        AuditEntry.record(staff, AuditEntry.Action.OPEN_TOOL, target)


@transaction.atomic
def withdraw_tool(staff: User, name: str) -> None:
    take_turn("open tools")
    if OpenTool.objects.filter(name=name).delete()[0]:
        AuditEntry.record(staff, AuditEntry.Action.WITHDRAW_TOOL, name)
