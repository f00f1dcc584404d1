"""A server whose tools can be picked one by one."""

import shlex

from agents.models import McpServer, OpenTool
from tests.support import scripted_mcp

READ, WRITE, ERASE = "mcp:box:read", "mcp:box:write", "mcp:box:notes/erase:all"


def listing(*names):
    return [
        {"name": name, "title": "", "description": f"It can {name}.", "read_only": name == "read"}
        for name in names
    ]


def make_box():
    listed = listing("read", "write", "notes/erase:all")
    tools = [
        {
            "name": tool["name"],
            "description": tool["description"],
            "inputSchema": {"type": "object"},
            "annotations": {"readOnlyHint": tool["read_only"]},
        }
        for tool in listed
    ]
    command = shlex.join(scripted_mcp.command(tools=tools))
    return McpServer.objects.create(id="box", command=command, listed_tools=listed)


def open_to_members(*names, groups=(), always_asks=False):
    for name in names:
        OpenTool.objects.create(name=name, always_asks=always_asks).groups.set(groups)
