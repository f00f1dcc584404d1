"""What a tool is, and how one is run so that Stop can end it. No Django. See docs/tools.md."""

from agents.errors import ToolError
from agents.tools.definition import Source, Tool, ToolContext, ToolFile, ToolResult, tool
from agents.tools.output import show_output

__all__ = [
    "Source",
    "Tool",
    "ToolContext",
    "ToolError",
    "ToolFile",
    "ToolResult",
    "show_output",
    "tool",
]
