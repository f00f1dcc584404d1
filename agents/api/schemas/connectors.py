"""MCP servers and the search service. Their secrets only go in."""

from datetime import datetime
from typing import Self
from uuid import UUID

from pydantic import ConfigDict, Field

from agents import models
from agents.api.schemas.base import NullIfBlank, Schema, Text
from agents.api.schemas.runs import Source
from agents.builtin_tools.web_search import MAX_QUERY_LENGTH
from agents.forms.mcp_paste import Pasted as PastedServers
from agents.runs.connectors import agents_using


class Connector(Schema):
    state: models.McpServer.State
    checked_at: datetime | None = Field(description="When it was last checked or used.")
    last_error: NullIfBlank = Field(description="It is kept after a recovery.")
    last_error_at: datetime | None
    agents: list[str] = Field(description="The ids of those that use it.")


class ListedTool(Schema):
    name: str
    title: str
    description: str
    read_only: bool


class LeftOutTool(Schema):
    name: str
    reason: str


class McpServer(Connector):
    id: str
    command: str = Field(description="With `[secret]` for what looks like one.")
    url: str = Field(description="Likewise.")
    secret_names: list[str]
    timeout: int
    is_shared: bool
    needs_approval: bool
    tools: list[ListedTool] = Field(description="As it last listed them.")
    left_out: list[LeftOutTool] = Field(description="Its tools that cannot be offered.")

    @classmethod
    def of(cls, server: models.McpServer) -> Self:
        derived = {
            "command": server.shown_command,
            "url": server.shown_url,
            "secret_names": server.secret_names,
            "tools": server.listed_tools,
            "left_out": [{"name": name, "reason": why} for name, why in server.left_out],
            "agents": [agent.pk for agent in agents_using(server)],
        }
        return cls.model_validate(vars(server) | derived)


class McpServers(Schema):
    servers: list[McpServer]


class McpServerChanges(Schema):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    command: Text | None = Field(None, description="For stdio: one line, quoted as for a shell.")
    url: Text | None = Field(None, description="For streamable HTTP.")
    secrets: dict[Text, Text] | None = Field(
        None, description="Variables or headers. It replaces all of them, and null removes them."
    )
    timeout: int | None = Field(None, description="In seconds.")
    is_shared: bool = False
    needs_approval: bool = False


class NewMcpServer(McpServerChanges):
    id: Text


class Paste(Schema):
    text: Text = Field(description="JSON such as `mcpServers`, or an address on each line.")


class Pasted(Schema):
    added: list[McpServer]
    unchanged: list[str] = Field(description="The ids of those that were there, just the same.")
    notes: list[str] = Field(description="What was left out, or renamed.")

    @classmethod
    def of(cls, pasted: PastedServers) -> Self:
        return cls(
            added=[*map(McpServer.of, pasted.added)],
            unchanged=[server.pk for server in pasted.unchanged],
            notes=pasted.notes,
        )


class SearchService(Connector):
    id: UUID
    kind: models.SearchService.Kind
    base_url: str
    has_key: bool

    @classmethod
    def of(cls, service: models.SearchService) -> Self:
        agents = [agent.pk for agent in agents_using(service)]
        derived = {"has_key": bool(service.encrypted_key), "agents": agents}
        return cls.model_validate(vars(service) | derived)


class SearchServices(Schema):
    services: list[SearchService]


class SearchServiceChanges(Schema):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    kind: models.SearchService.Kind | None = None
    base_url: Text = Field("", description="Empty: Perplexity's own.")
    api_key: Text | None = Field(None, description="Never sent back. Null or empty removes it.")


class TestSearch(Schema):
    query: Text = Field("", max_length=MAX_QUERY_LENGTH)


class Searched(Schema):
    service: SearchService
    results: list[Source]
