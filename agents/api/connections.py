"""The caller's sign-ins to remote MCP servers, and what an admin sets for them."""

from datetime import datetime

from django.http import HttpRequest
from django.urls import reverse
from ninja import Router
from pydantic import ConfigDict, Field

from agents import db, models
from agents.api.auth import ADMIN, caller
from agents.api.schemas import Schema
from agents.api.schemas.base import NullIfBlank
from agents.cancels import outlast_cancels
from agents.connections import clients, ending, listing, signing_in
from agents.models.base import as_key
from agents.people.addresses import origin_of

router = Router(tags=["connections"], by_alias=True)


class Connection(Schema):
    server_id: str
    state: models.Connection.State
    connected_at: datetime | None


class Connections(Schema):
    connections: list[Connection]
    connect_url: str = Field(description="The page on which to sign in, which takes a browser.")


class Disconnected(Schema):
    is_revoked: bool = Field(description="Whether the server confirmed it. The tokens are deleted.")


class AllDisconnected(Schema):
    disconnected: int


class SignIn(Schema):
    issuer: NullIfBlank = Field(description="Null if the server needs no sign-in.")
    redirect_uri: NullIfBlank
    registers_clients: bool = Field(description="If not, it needs a `clientId`.")
    client_id: str
    has_client_secret: bool
    scopes: str
    connected: int = Field(description="How many people are signed in.")


class SignInChanges(Schema):
    model_config = ConfigDict(extra="forbid")

    client_id: str | None = Field(None, description="Changing it disconnects everybody.")
    client_secret: str | None = None
    scopes: str | None = Field(None, description="With spaces between them.")


@router.get("/connections", response=Connections)
async def list_connections(request: HttpRequest) -> Connections:
    """The servers that the caller may sign in to, or is signed in to."""
    return Connections(
        connections=[
            Connection(server_id=each.server.pk, state=each.state, connected_at=each.connected_at)
            for each in await db.read(listing.standings_of, caller(request))
        ],
        connect_url=origin_of(request) + reverse("connections"),
    )


@router.delete("/connections/{server_id}", response=Disconnected)
async def disconnect(request: HttpRequest, server_id: str) -> Disconnected:
    leaving = ending.disconnect(caller(request), as_key(server_id, "connection"))
    return Disconnected(is_revoked=await outlast_cancels(leaving))


@router.get("/mcp-servers/{server_id}/sign-in", response=SignIn, auth=ADMIN)
async def get_sign_in(request: HttpRequest, server_id: str) -> SignIn:
    server = await db.read(models.McpServer.objects.find, server_id)
    return SignIn(
        issuer=server.issuer,
        redirect_uri=server.issuer and await signing_in.redirect_uri(server, origin_of(request)),
        registers_clients=server.registers_clients,
        client_id=server.client_id,
        has_client_secret=bool(server.encrypted_client_secret),
        scopes=server.scopes,
        connected=await db.read(server.connections.signed_in().count),
    )


@router.patch("/mcp-servers/{server_id}/sign-in", url_name="sign_in", response=SignIn, auth=ADMIN)
async def change_sign_in(request: HttpRequest, server_id: str, body: SignInChanges) -> SignIn:
    await db.write(
        clients.set_client,
        await db.read(models.McpServer.objects.find, server_id),
        caller(request),
        client_id=body.client_id,
        secret=body.client_secret,
        scopes=body.scopes,
    )
    return await get_sign_in(request, server_id)


@router.delete("/mcp-servers/{server_id}/connections", response=AllDisconnected, auth=ADMIN)
async def disconnect_everybody(request: HttpRequest, server_id: str) -> AllDisconnected:
    """No token is used from now on. They are revoked and deleted in the background."""
    server = await db.read(models.McpServer.objects.find, server_id)
    count = await db.write(ending.disconnect_everybody, server, caller(request))
    return AllDisconnected(disconnected=count)
