"""A person's way to the sign-in service and back. Any worker may serve either half."""

from collections.abc import Mapping
from typing import Any

import anyio
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from agents import broadcast, db
from agents.connections import load_sdk
from agents.errors import Refusal, not_found
from agents.models import Connection, McpServer
from agents.wording import Wording

BEGIN_SECONDS = 30


def return_path(server: McpServer, issuer_hash: str = "{issuer_hash}") -> str:
    """Each issuer sends people back to a path of its own, so that none can pose as another."""
    return f"/connections/{server.pk}/callback/{issuer_hash}"


async def redirect_uri(server: McpServer, origin: str) -> str:
    """Returns what an admin registers at the sign-in service."""
    await load_sdk()
    from mcp.client.oauth import issuer_hash

    return origin + return_path(server, issuer_hash(server.issuer))


async def begin(
    server: McpServer, user: User, *, origin: str, session_key: str, data: Mapping[str, Any]
) -> str:
    """Returns the address to send the browser to. Only this session of theirs can finish."""
    connection = await db.write(_connection_of, server, user)
    await load_sdk()
    from mcp.client.oauth import OAuthError

    from agents.connections import sdk

    why = Wording("It took over {seconds} s.", seconds=BEGIN_SECONDS)
    with anyio.move_on_after(BEGIN_SECONDS):
        try:
            request = await sdk.auth_for(connection).start_authorization(
                session_id=session_key,
                data=data,
                additional_scopes=connection.wanted_scopes.split(),
                redirect_uri=origin + return_path(server),
            )
        except OAuthError as error:
            why = sdk.explain(error)
        else:
            return request.url
    raise _failed(server, why)


async def finish(
    server: McpServer, user: User, *, callback_url: str, session_key: str
) -> Mapping[str, Any]:
    """Returns the data that `begin` was given. Coming back a second time changes nothing."""
    await load_sdk()
    from mcp.client.oauth import OAuthError

    from agents.connections import sdk

    theirs = Connection.objects.in_force().filter(server=server, user=user)
    if not (connection := await db.read(theirs.first)):
        raise _failed(server, sdk.EXPIRED)
    try:
        result = await sdk.app_for(connection).finish_authorization(
            callback_url, user_id=str(connection.pk), session_id=session_key
        )
    except OAuthError as error:
        raise _failed(server, sdk.explain(error)) from None
    if not result.repeated:
        await db.write(_note_connected, connection)
    return result.data


def _note_connected(connection: Connection) -> None:
    row = Connection.objects.filter(pk=connection.pk)
    row.update(connected_at=timezone.now(), has_expired=False, wanted_scopes="")
    broadcast.status_changed(connection.user_id)


@transaction.atomic
def _connection_of(server: McpServer, user: User) -> Connection:
    """The lock keeps an admin's change from coming between the copy and its saving."""
    stored = McpServer.objects.select_for_update().filter(pk=server.pk).exclude(issuer="").first()
    if not stored:
        raise not_found("connection")
    theirs = Connection.objects.filter(server=stored, user=user)
    theirs.lapsed().end()
    copied = {"url": stored.url, **stored.sign_in_settings()}
    return theirs.get_or_create(server=stored, user=user, ended_at=None, defaults=copied)[0]


def _failed(server: McpServer, why: Wording) -> Refusal:
    return Refusal(409, "sign_in_failed", "{name} was not connected. {why}", name=server, why=why)
