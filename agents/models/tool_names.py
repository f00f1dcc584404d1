"""How a list names tools: a Python tool's name, `mcp:ID` for a server, `mcp:ID:TOOL` for one."""

from collections.abc import Container

from agents.models.tool_servers import MCP_PREFIX

MAX_NAME_LENGTH = 200
MAX_NAMES = 1000


def split_tool_name(name: str) -> tuple[str, str]:
    """Returns the server and the tool. A Python tool has no server, and `mcp:ID` no tool."""
    if not name.startswith(MCP_PREFIX):
        return "", name
    server, _, tool = name.removeprefix(MCP_PREFIX).partition(":")
    return server, tool


def mcp_name(server: str, tool: str = "") -> str:
    return f"{MCP_PREFIX}{server}:{tool}" if tool else f"{MCP_PREFIX}{server}"


def covers(names: Container[str], name: str) -> bool:
    """Tells whether the names hold this one, or the whole of its server."""
    server, _ = split_tool_name(name)
    return name in names or (bool(server) and mcp_name(server) in names)
