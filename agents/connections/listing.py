"""The servers that a person may sign in to, and how they stand with each."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlsplit

from django.contrib.auth.models import User

from agents.errors import not_found
from agents.models import Agent, Connection, McpServer
from agents.models.tool_names import split_tool_name
from agents.runs.open_tools import tools_open_to


@dataclass(frozen=True)
class Standing:
    server: McpServer
    state: Connection.State
    connected_at: datetime | None
    # Somebody who has lost its tools can still disconnect.
    may_connect: bool

    @property
    def host(self) -> str:
        return urlsplit(self.server.issuer).netloc

    @property
    def wants_sign_in(self) -> bool:
        is_possible = self.may_connect and not self.server.lacks_client
        return is_possible and self.state != Connection.State.CONNECTED


def standings_of(user: User) -> list[Standing]:
    if not (servers := list(McpServer.objects.exclude(issuer="").defer("listed_tools"))):
        return []
    theirs = {each.server_id: each for each in Connection.objects.in_force().filter(user=user)}
    opened = tools_open_to(user)
    # A member's agent gives its user only tools that are open to them anyway.
    lists = Agent.objects.usable_by(user).of_team().values_list("tools", flat=True)
    in_agents = {split_tool_name(name)[0] for tools in lists for name in tools}
    standings = []
    for server in servers:
        connection = theirs.get(server.pk) or Connection()
        has_tools = server.pk in in_agents or opened.has_part_of(server.tool_name)
        if (may_connect := has_tools or user.is_superuser) or connection.connected_at:
            standings.append(
                Standing(server, connection.state, connection.connected_at, may_connect)
            )
    return standings


def standing_with(user: User, server_id: str) -> Standing | None:
    return next((each for each in standings_of(user) if each.server.pk == server_id), None)


def server_to_connect(user: User, server_id: str) -> McpServer:
    standing = standing_with(user, server_id)
    if not (standing and standing.may_connect):
        raise not_found("connection")
    return standing.server
