"""The part of an agent's form in which each tool is off, asked for or allowed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _

from agents.errors import Refusal
from agents.loop.tool_catalogue import Entry, Shelf, check_known, shelves, unknown_among
from agents.models import Agent
from agents.models.tool_names import MAX_NAMES, covers, mcp_name, split_tool_name
from agents.runs.open_tools import EVERY_TOOL, OpenTools, check_open, tools_open_to

OFF, ASK, ALLOW = "off", "ask", "allow"
# The page posts one choice under this and each name. Scripts post `tools` and `approvals`.
CHOICE_PREFIX = "tool:"


class ToolNames(forms.MultipleChoiceField):
    """Takes any text. The form knows which names its editor may give."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=False, **kwargs)

    def to_python(self, value: Any) -> list[str]:
        return [*dict.fromkeys(super().to_python(value) or [])]

    def validate(self, value: Any) -> None:
        if len(value) > MAX_NAMES:
            message = _("At most %(limit)s tools can be named.")
            raise forms.ValidationError(message, params={"limit": MAX_NAMES})


@dataclass(frozen=True)
class Row:
    entry: Entry
    choice: str


@dataclass(frozen=True)
class RowGroup:
    shelf: Shelf
    rows: list[Row]
    # The choice is empty if the tools were chosen one by one.
    choice: str

    @property
    def whole(self) -> Entry:
        """Where the whole server is not on offer, its choice only sets those of its rows."""
        asks = all(row.entry.always_asks for row in self.rows)
        return self.shelf.whole or Entry(mcp_name(self.shelf.server), always_asks=asks)


class ToolPickerForm(forms.ModelForm[Agent]):
    """Offers what is open to the agent's maker, and every tool for one of the team's."""

    tools = ToolNames()
    approvals = ToolNames()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The agent keeps a tool that has gone or been withdrawn. A run goes without it.
        self._held = [*self.instance.tools, *self.instance.approvals]
        if isinstance(self.data, QueryDict) and any(k.startswith(CHOICE_PREFIX) for k in self.data):
            self.data = self._with_lists(self.data)

    @cached_property
    def opened(self) -> OpenTools:
        maker = self.instance.owner
        return tools_open_to(maker) if maker else EVERY_TOOL

    def check_names(self, tools: Collection[str], approvals: Collection[str]) -> None:
        """Checks names for the API, which refuses an approval that the page would drop."""
        check_open(self.opened, new := self._new(tools, self.instance.tools))
        check_known("tools", new)
        if idle := [name for name in approvals if not _bears_on(name, tools)]:
            raise Refusal(
                422, "invalid_request", "approvals: {name} is not among its tools.", name=idle[0]
            )
        check_known("approvals", self._new(approvals, self._held))

    def clean_tools(self) -> list[str]:
        tools: list[str] = self.cleaned_data["tools"]
        new = self._new(tools, self.instance.tools)
        self._refuse("tools", [name for name in new if name not in self.opened])
        self._refuse("tools", unknown_among(new))
        return tools

    def clean_approvals(self) -> list[str]:
        tools = set(self.cleaned_data.get("tools", []))
        approvals = [name for name in self.cleaned_data["approvals"] if _bears_on(name, tools)]
        self._refuse("approvals", unknown_among(self._new(approvals, self._held)))
        return approvals

    def tool_groups(self) -> list[RowGroup]:
        tools, approvals = (set(self[name].value() or []) for name in ("tools", "approvals"))

        def choice_of(entry: Entry) -> str:
            if not covers(tools, entry.name):
                return OFF
            return ASK if entry.always_asks or covers(approvals, entry.name) else ALLOW

        groups = []
        for shelf in self._shelves:
            rows = [Row(entry, choice_of(entry)) for entry in shelf.entries]
            whole = choice_of(shelf.whole) if shelf.whole else OFF
            if whole == OFF and any(row.choice != OFF for row in rows):
                whole = ""
            groups.append(RowGroup(shelf, rows, whole))
        return groups

    @cached_property
    def _shelves(self) -> list[Shelf]:
        return shelves(self.opened, self._held)

    def _with_lists(self, data: QueryDict) -> QueryDict:
        tools: list[str] = []
        approvals: list[str] = []
        for shelf in self._shelves:
            used, asked = _chosen_on(shelf, data)
            all_ask = used and used == asked
            if all_ask and shelf.whole and shelf.whole.name in self.instance.approvals:
                asked = [shelf.whole.name]  # It then also holds for a tool that a chat turns on.
            tools, approvals = tools + used, approvals + asked
        data = data.copy()
        data.setlist("tools", tools)
        data.setlist("approvals", approvals)
        return data

    @staticmethod
    def _new(names: Collection[str], held: Collection[str]) -> list[str]:
        old = set(held)
        return [name for name in names if name not in old]

    def _refuse(self, field: str, names: list[str]) -> None:
        if names:
            message = self.fields[field].error_messages["invalid_choice"]
            raise forms.ValidationError(message, "invalid_choice", {"value": names[0]})


def _chosen_on(shelf: Shelf, data: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """Returns the shelf's `tools` and `approvals`. A tool with no choice follows its server."""
    whole = data.get(CHOICE_PREFIX + mcp_name(shelf.server), OFF)
    choices = {entry: data.get(CHOICE_PREFIX + entry.name, whole) for entry in shelf.entries}
    used = [entry.name for entry, choice in choices.items() if choice in {ASK, ALLOW}]
    asked = [entry.name for entry, choice in choices.items() if choice == ASK]
    offered = {choice for entry, choice in choices.items() if entry.is_offered}
    if shelf.whole and whole == ASK and offered <= {ASK}:
        return [shelf.whole.name], [shelf.whole.name]
    if shelf.whole and whole == ALLOW and offered <= {ASK, ALLOW}:
        return [shelf.whole.name], asked
    return used, asked


def _bears_on(approval: str, tools: Collection[str]) -> bool:
    """An approval for a whole server holds for whichever of its tools the agent has."""
    server, tool = split_tool_name(approval)
    is_for_some = not tool and any(split_tool_name(name)[0] == server for name in tools)
    return covers(tools, approval) or bool(server and is_for_some)
