"""An agent in the admin, where its tools are typed as lines."""

from typing import Any

from django import forms

from agents.forms.tool_picker import ToolNames, ToolPickerForm


class LinesOfNames(forms.Textarea):
    def format_value(self, value: Any) -> str:
        return "\n".join(value or [])

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return [line.strip() for line in data.get(name, "").splitlines() if line.strip()]


class AgentAdminForm(ToolPickerForm):
    tools = ToolNames(
        widget=LinesOfNames({"rows": 4}),
        help_text="One on each line: a tool's name, mcp:ID for all the tools of a server, or "
        "mcp:ID:TOOL for one. “View on site” has a list to choose from.",
    )
    approvals = ToolNames(
        widget=LinesOfNames({"rows": 4}), help_text="Those of the above whose calls ask first."
    )
