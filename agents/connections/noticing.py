"""Finds out whether a remote server wants a sign-in, and where."""

from contextlib import suppress
from functools import partial
from typing import Any

import anyio
import httpx2
from django.contrib.auth.models import User
from django.db import transaction

from agents import db
from agents.connections import load_sdk
from agents.connections.addresses import address_for
from agents.connections.network import PUBLIC, client_within, network_of
from agents.errors import ToolError
from agents.llm.events import storable
from agents.models import Connection, McpServer
from agents.models.sign_in import MAX_ISSUER_LENGTH
from agents.runs.connectors import outcome
from agents.tools.mcp_address import McpAddress
from agents.wording import Wording

PROBE_SECONDS = 10
DISCOVERY_SECONDS = 30

_PING = {"jsonrpc": "2.0", "id": 0, "method": "ping"}
_MCP_TYPES = ("application/json", "text/event-stream")
# The check itself then says what is wrong.
_UNREACHABLE = (httpx2.HTTPError, httpx2.InvalidURL, ValueError, OSError)
_NO_SIGN_IN = {"issuer": "", "network": "", "registers_clients": False}


async def address_to_check(server: McpServer, user: User) -> McpAddress:
    """Stores whether the server wants a sign-in. If it does, the check uses this admin's own."""
    await _notice(server)
    return await address_for(server, user.pk)


async def address_to_use(server: McpServer, user_id: int) -> McpAddress:
    """A server that was added by the API, or moved, may be used before anybody has checked it."""
    if server.state == McpServer.State.UNCHECKED and not server.needs_sign_in:
        with suppress(ToolError):  # Its listing then fails, and a check says why.
            await _notice(server)
    return await address_for(server, user_id)


async def _notice(server: McpServer) -> None:
    found = await _find_sign_in(server) if server.url else None
    if found and (found["issuer"] or server.needs_sign_in):
        await db.write(_store, server, found)


async def _find_sign_in(server: McpServer) -> dict[str, Any] | None:
    """Returns None if there is no telling, since an outage must not disconnect anybody."""
    headers = {name.lower(): value for name, value in server.address().secrets.items()}
    if "authorization" in headers:
        return _NO_SIGN_IN
    headers["accept"] = ", ".join(_MCP_TYPES)
    reply = None
    with anyio.move_on_after(PROBE_SECONDS), suppress(*_UNREACHABLE):
        network = await network_of(server.url)
        reply = await _ping(server.url, headers, network)
    if reply is None or reply.status_code != httpx2.codes.UNAUTHORIZED:
        return _NO_SIGN_IN if reply and _is_served(reply) else None
    with anyio.move_on_after(DISCOVERY_SECONDS):
        return await _discover(server.url, reply, network)
    raise _unusable(Wording("It took over {seconds} s.", seconds=DISCOVERY_SECONDS))


async def _ping(url: str, headers: dict[str, str], network: str) -> httpx2.Response:
    """Only a reply from within that network shows that the server is there. No body is read."""
    async with client_within(network) as client:
        request = client.build_request("POST", url, headers=headers, json=_PING, timeout=None)
        reply = await client.send(request, stream=True)
        await reply.aclose()
        # Many servers move /mcp to /mcp/ before they ask who is calling.
        moved = reply.next_request
        if moved and moved.method == "POST" and moved.url.netloc == request.url.netloc:
            reply = await client.send(moved, stream=True)
            await reply.aclose()
        return reply


def _is_served(reply: httpx2.Response) -> bool:
    """A maintenance page may be a success too."""
    return reply.is_success and reply.headers.get("content-type", "").lower().startswith(_MCP_TYPES)


async def _discover(url: str, refusal: httpx2.Response, network: str) -> dict[str, Any] | None:
    await load_sdk()
    from mcp.client.oauth import Challenge, OAuthError, OAuthSteps, StepContext

    from agents.connections.sdk import explain

    challenge = Challenge.from_response(refusal, url)
    is_announced = bool(challenge and challenge.resource_metadata_url)
    clients = partial(client_within, PUBLIC, network)
    context = StepContext(server_url=url, challenge=challenge, http_client_factory=clients)
    try:
        found = (await OAuthSteps().discover(context)).authorization_server
    except OAuthError as error:
        if error.reason == "insecure_server_url" and not is_announced:
            return None  # It more likely wants a key.
        raise _unusable(explain(error)) from None
    # Where nothing is published the SDK guesses, and its guess lacks what metadata must list.
    if not (is_announced or found.model_extra):
        return None
    if len(found.issuer) > MAX_ISSUER_LENGTH or storable(found.issuer) != found.issuer:
        raise _unusable(Wording("Its issuer's address is too long, or is not text."))
    registers = bool(found.registration_endpoint)
    return {"issuer": found.issuer, "network": network, "registers_clients": registers}


def _unusable(why: Wording) -> ToolError:
    return ToolError(Wording("It asks for a sign-in that cannot be used. {why}", why=why))


@transaction.atomic
def _store(server: McpServer, found: dict[str, Any]) -> None:
    row = McpServer.objects.filter(pk=server.pk, url=server.url)
    if not (stored := row.select_for_update().first()):
        return
    connections = Connection.objects.filter(server=server, ended_at=None)
    if stored.issuer != found["issuer"]:
        # What an admin gave for one issuer must never be sent to another.
        found = found | {"client_id": "", "encrypted_client_secret": "", "scopes": ""}
        connections.end()
    if found["issuer"] and stored.state == McpServer.State.UNCHECKED:
        found = found | outcome(McpServer.State.NEEDS_SIGN_IN)
    connections.update(network=found["network"])
    row.update(**found)
    server.refresh_from_db(fields=list(server.sign_in_settings()))
