"""The tools and delegates that one agent is offered."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count
from typing import Any

from django.conf import settings

from agents import db
from agents.connections.noticing import address_to_use
from agents.errors import RunFailure, ToolError
from agents.loop.code_tool import run_code
from agents.loop.context import AgentContext
from agents.loop.equipment import Equipment
from agents.loop.file_tools import list_files, read_file, reading_tools, search_files
from agents.loop.files import documents_in
from agents.loop.targets import Target
from agents.loop.writing_tools import edit_file, write_file
from agents.models import Agent, McpServer
from agents.models.tool_names import mcp_name, split_tool_name
from agents.tools.definition import Tool, function_json
from agents.tools.registry import DELEGATE, load_tools
from agents.wording import Wording, joined

# OpenAI refuses a request with more.
MAX_TOOLS = 128
MAX_NAME_LENGTH = 64
MAX_NAMES_IN_NOTE = 5

WORKSPACE_TOOLS = (run_code, list_files, read_file, write_file, edit_file)


@dataclass
class Toolbox:
    tools: dict[str, Tool] = field(default_factory=dict)
    delegates: dict[str, Agent] = field(default_factory=dict)
    # Tells people what the agent has had to do without.
    note: str = ""
    # The names of the tools for which there was no room.
    left_out: list[str] = field(default_factory=list)
    # The names of those that read and search the thread's files, if the agent did not list them.
    for_files: list[str] = field(default_factory=list)
    # The names of a client's tools, which keep those names and their share of the room.
    clients: set[str] = field(default_factory=set)

    @property
    def room(self) -> int:
        return MAX_TOOLS - len(self.clients)

    @property
    def delegation(self) -> str:
        """The name of the tool that delegates."""
        return self._unclaimed(DELEGATE)

    @property
    def file_reader(self) -> str:
        return self.name_of(read_file)

    @property
    def can_run_code(self) -> bool:
        return bool(self.name_of(run_code))

    @property
    def names(self) -> list[str]:
        return [*self.tools, *([self.delegation] if self.delegates else [])]

    @property
    def guidance(self) -> list[str]:
        return [*dict.fromkeys(tool.guidance for tool in self.tools.values())]

    @cached_property
    def offered(self) -> list[dict[str, Any]]:
        delegation = (
            [_describe_delegation(self.delegation, self.delegates)] if self.delegates else []
        )
        return [
            *(function_json(t.name, t.description, t.parameters) for t in self.tools.values()),
            *delegation,
        ]

    def name_of(self, wanted: Tool) -> str:
        """Returns the name under which it has that tool, if it does."""
        return next((t.name for t in self.tools.values() if t.invoke is wanted.invoke), "")

    def add(self, tool: Tool, *, needs_approval: bool) -> None:
        name = self._unclaimed(tool.name)
        if len(self.names) >= self.room and name not in self.tools:
            self.left_out.append(name)
            return
        asks = tool.needs_approval or needs_approval
        self.tools[name] = replace(tool, name=name, needs_approval=asks)

    def add_for_files(self, tools: list[Tool]) -> None:
        """They take the place of the agent's last tools, if there is no other."""
        while self.tools and len(self.names) + len(tools) > self.room:
            self.left_out.insert(0, self.tools.popitem()[0])
        tools = [replace(tool, name=self._unclaimed(tool.name)) for tool in tools]
        self.tools |= {tool.name: tool for tool in tools}
        self.for_files = [tool.name for tool in tools]

    def without_file_tools(self) -> "Toolbox":
        others = {name: tool for name, tool in self.tools.items() if name not in self.for_files}
        return replace(self, tools=others, for_files=[])

    def do_without(self, reason: object) -> None:
        self.note = joined(" ", [self.note, str(reason)])

    def _unclaimed(self, name: str) -> str:
        """Gives one of ours another name if the client has a tool of the same."""
        others = (f"agent{number or ''}_{name}"[:MAX_NAME_LENGTH] for number in count())
        return next(each for each in chain([name], others) if each not in self.clients)


def python_tools() -> dict[str, Tool]:
    """A team's own tool takes the place of a workspace's tool of the same name."""
    return {tool.name: tool for tool in WORKSPACE_TOOLS} | load_tools(*settings.TOOLS)


def is_of_workspace(tool: Tool) -> bool:
    return any(tool.invoke is ours.invoke for ours in (*WORKSPACE_TOOLS, search_files))


async def toolbox_for(context: AgentContext, target: Target, *, ask_again: bool = True) -> Toolbox:
    """Without `ask_again`, an MCP server is taken to have the tools that it last listed."""
    agent, prompt = context.agent, context.client_prompt
    if prompt and agent.is_bare:
        return Toolbox()
    toolbox = Toolbox(delegates=context.delegates, clients=prompt.tool_names if prompt else set())
    equipment, servers = Equipment(agent, []), list[McpServer]()
    if not Equipment.is_surely_empty(context):
        equipment, servers = await db.read(_add_python_tools, toolbox, context)
    if not target.endpoint.can_call_tools and (toolbox.names or servers):
        note = Wording(
            "{name}'s model cannot call tools, so it works without them.", name=agent.name
        )
        return Toolbox(note=note)
    chat = context.execution.run.conversation_id
    for server in servers:
        try:
            address = await address_to_use(server, context.execution.run.user_id)
            listed = await context.services.mcp.tools_of(address, chat, ask_again=ask_again)
        except (ToolError, RunFailure) as error:
            toolbox.do_without(error)
        else:
            _add_server_tools(toolbox, equipment, server, listed)
    if reader := toolbox.tools.get(toolbox.file_reader):
        _, searcher = reading_tools(toolbox.names)
        toolbox.add(searcher, needs_approval=reader.needs_approval)
    elif target.endpoint.can_call_tools and any(documents_in(context.execution.workspace.now)):
        toolbox.add_for_files(reading_tools(toolbox.names))
    if toolbox.left_out:
        note = Wording(
            "A model takes at most {limit} tools, so {name} works without {count:,} of its own, "
            "from {first} on.",
            limit=MAX_TOOLS,
            name=agent.name,
            count=len(toolbox.left_out),
            first=toolbox.left_out[0],
        )
        toolbox.do_without(note)
    return toolbox


def _add_python_tools(toolbox: Toolbox, context: AgentContext) -> tuple[Equipment, list[McpServer]]:
    """Returns what the agent may have, and the MCP servers that its other tools come from."""
    equipment = Equipment.of(context)
    server_ids = dict.fromkeys(split_tool_name(name)[0] for name in equipment.names)
    servers = McpServer.objects.in_bulk([*filter(None, server_ids)])
    gone = []
    for name in equipment.names:
        if tool := python_tools().get(name):
            if tool.is_available():
                toolbox.add(tool, needs_approval=equipment.asks(name, tool))
        elif split_tool_name(name)[0] not in servers:
            gone.append(name)
    _note_gone(toolbox, gone)
    if equipment.withheld:
        toolbox.do_without(_not_open(equipment.agent, _some_of(equipment.withheld)))
    return equipment, [servers[pk] for pk in server_ids if pk in servers]


def _add_server_tools(
    toolbox: Toolbox, equipment: Equipment, server: McpServer, listed: list[Tool]
) -> None:
    tools = {mcp_name(server.pk, tool.listed_as): tool for tool in listed}
    for name, tool in tools.items():
        if equipment.has(name):
            asks = equipment.asks(name, tool, in_senders_account=server.needs_sign_in)
            toolbox.add(tool, needs_approval=server.needs_approval or asks)
    singles = (name for name in equipment.names if name.startswith(f"{server.tool_name}:"))
    _note_gone(toolbox, [name for name in singles if name not in tools])


def _note_gone(toolbox: Toolbox, names: list[str]) -> None:
    if len(names) > 1:
        note = Wording("These tools are no longer installed: {names}.", names=_some_of(names))
        toolbox.do_without(note)
    elif names:
        toolbox.do_without(Wording("The tool {name} is no longer installed.", name=names[0]))


def _not_open(agent: Agent, tools: str) -> Wording:
    if agent.owner_id:
        return Wording(
            "{name} works without {tools}. It gets only tools that are open to both its maker and "
            "the person who asks.",
            name=agent.name,
            tools=tools,
        )
    return Wording(
        "{name} works without {tools}, which staff have not opened to the person who asks.",
        name=agent.name,
        tools=tools,
    )


def _some_of(names: list[str]) -> str:
    return ", ".join([*names[:MAX_NAMES_IN_NOTE], *(["…"] if names[MAX_NAMES_IN_NOTE:] else [])])


def _describe_delegation(name: str, delegates: dict[str, Agent]) -> dict[str, Any]:
    roster = "\n".join(f"- {a.pk}: {a.description or a.name}" for a in delegates.values())
    description = (
        "Hand a task to another agent, and get its answer. It sees nothing of this conversation, "
        f"so put all that it needs in the task. Several calls run at once. The agents:\n{roster}"
    )
    parameters = {
        "type": "object",
        "properties": {
            "agent": {"type": "string", "enum": [*delegates]},
            "task": {"type": "string"},
        },
        "required": ["agent", "task"],
    }
    return function_json(name, description, parameters)
