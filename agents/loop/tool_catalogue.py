"""The tools that people can choose from, by server. It starts no server to find them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

from agents.errors import Refusal
from agents.loop.toolbox import python_tools
from agents.models import McpServer
from agents.models.tool_names import MAX_NAME_LENGTH, mcp_name, split_tool_name
from agents.runs.open_tools import EVERY_TOOL, OpenTools
from agents.tools.definition import Tool
from agents.wording import Wording

GONE = Wording("Not installed at present.")
NOT_OPEN = Wording("Staff have not opened it to you.")
NOT_SET_UP = Wording("It is not set up.")
_WHY_NOT_SET_UP = {
    "web_search": Wording("No search service is set up."),
    "run_code": Wording("This server has no working sandbox."),
}


@dataclass(frozen=True)
class Entry:
    """One name that a list of tools can hold."""

    name: str
    # What its author calls it for people, if anything.
    title: str = ""
    description: str = ""
    is_read_only: bool = False
    always_asks: bool = False
    # Why a run would go without it.
    obstacle: str = ""

    @property
    def is_offered(self) -> bool:
        """One that only lacks its set-up can be chosen already."""
        return self.obstacle not in {GONE, NOT_OPEN}


@dataclass
class Shelf:
    """The tools of one MCP server, or with no server those that are written in Python."""

    server: str
    entries: list[Entry] = field(default_factory=list)
    # Stands for all of the server's tools, with those that it adds later.
    whole: Entry | None = None
    # What the server lists and cannot be used here, each with the reason.
    left_out: list[tuple[str, Wording]] = field(default_factory=list)

    def __iter__(self) -> Iterator[Entry]:
        yield from [self.whole] if self.whole else []
        yield from self.entries


def shelves(opened: OpenTools = EVERY_TOOL, held: Collection[str] = ()) -> list[Shelf]:
    """Returns what is open. Names that are held stay, with the reason, so none goes unnoticed."""
    found = {"": Shelf("", [_python_entry(tool) for tool in python_tools().values()])}
    found |= {server.pk: _shelf_of(server) for server in McpServer.objects.all()}
    known = {entry.name for shelf in found.values() for entry in shelf}
    # A server that has never listed its tools is believed to have those that are named.
    unlisted = {server: shelf.whole for server, shelf in found.items() if not shelf.entries}
    believed = sorted(name for name in opened.names or () if split_tool_name(name)[0] in unlisted)
    for name in dict.fromkeys(name for name in [*held, *believed] if name not in known):
        server, tool = split_tool_name(name)
        shelf = found.setdefault(server, Shelf(server))
        if not tool:
            shelf.whole = Entry(name, obstacle=GONE)
        elif whole := unlisted.get(server):
            shelf.entries.append(replace(whole, name=name))
        else:
            shelf.entries.append(Entry(name, obstacle=GONE))
    shown = (_as_open(shelf, opened, set(held)) for shelf in found.values())
    return [shelf for shelf in shown if shelf.whole or shelf.entries]


def unknown_among(names: Iterable[str]) -> list[str]:
    """A server that has never listed its tools is believed to have any."""
    servers = {s.pk: {tool["name"] for tool in s.listed_tools} for s in McpServer.objects.all()}

    def is_known(name: str) -> bool:
        server, tool = split_tool_name(name)
        if server not in servers:
            return name in python_tools()
        is_listed = not tool or (tool in servers[server] if servers[server] else tool.isprintable())
        return is_listed and name == mcp_name(server, tool) and len(name) <= MAX_NAME_LENGTH

    return [name for name in names if not is_known(name)]


def check_known(field: str, names: Iterable[str]) -> None:
    if unknown := unknown_among(names):
        raise Refusal(
            422, "invalid_request", "{field}: {name} is not known.", field=field, name=unknown[0]
        )


def _python_entry(tool: Tool) -> Entry:
    return Entry(
        tool.name,
        title=tool.title,
        description=tool.description.partition("\n")[0],
        is_read_only=tool.read_only,
        always_asks=tool.needs_approval,
        obstacle="" if tool.is_available() else _WHY_NOT_SET_UP.get(tool.name, NOT_SET_UP),
    )


def _shelf_of(server: McpServer) -> Shelf:
    entries = [
        Entry(name, tool["title"], tool["description"], tool["read_only"], server.needs_approval)
        for tool in server.listed_tools
        if len(name := mcp_name(server.pk, tool["name"])) <= MAX_NAME_LENGTH
    ]
    whole = Entry(server.tool_name, always_asks=server.needs_approval)
    return Shelf(server.pk, entries, whole, server.left_out)


def _as_open(shelf: Shelf, opened: OpenTools, held: set[str]) -> Shelf:
    def shown(entry: Entry) -> Entry | None:
        if entry.name in opened:
            return replace(entry, always_asks=entry.always_asks or opened.always_asks(entry.name))
        return Entry(entry.name, obstacle=NOT_OPEN) if entry.name in held else None

    entries = [*filter(None, map(shown, shelf.entries))]
    left_out = shelf.left_out if mcp_name(shelf.server) in opened else []
    return Shelf(shelf.server, entries, shown(shelf.whole) if shelf.whole else None, left_out)
