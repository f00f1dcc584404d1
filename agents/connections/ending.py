"""Disconnecting. A connection ends at once, and its tokens are then revoked and deleted.

What is left to do is itself in the database, so any worker carries on after a crash.
"""

import logging
from contextlib import suppress
from datetime import timedelta

import anyio
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agents import db
from agents.connections import load_sdk
from agents.errors import not_found
from agents.models import AuditEntry, Connection, McpServer, SignInRecord
from stopproject.logs import about

logger = logging.getLogger(__name__)

REVOKED_AT_ONCE = 8
# A claim lasts longer than the SDK may wait for a refresh under way, and then for the server.
CLAIM = timedelta(minutes=2)


async def disconnect(user: User, server_id: str) -> bool:
    """Returns whether the server confirmed that it has revoked the tokens."""
    theirs = Connection.objects.filter(user=user, server=server_id, ended_at=None)
    connection, now = await db.read(theirs.first), timezone.now()
    if not connection or not await db.write(
        theirs.filter(pk=connection.pk).update, ended_at=now, claimed_at=now
    ):
        raise not_found("connection")
    return await _revoke(connection)


@transaction.atomic
def disconnect_everybody(server: McpServer, by: User) -> int:
    """Returns how many people were connected."""
    count = server.connections.signed_in().count()
    if server.connections.end():
        AuditEntry.record(by, AuditEntry.Action.DISCONNECT_ALL, server)
    return count


async def revoke_lapsed() -> None:
    is_free = Q(claimed_at=None) | Q(claimed_at__lt=timezone.now() - CLAIM)
    unclaimed = Connection.objects.lapsed().filter(is_free)

    async def claim(connection: Connection) -> None:
        now = timezone.now()
        row = Connection.objects.filter(is_free, pk=connection.pk)
        with suppress(*db.OUTAGE):
            if await db.write(row.update, ended_at=now, claimed_at=now):
                await _revoke(connection)

    outages = db.outages.count
    # After an outage the same rows would come again and again, so they wait for the next call.
    while outages == db.outages.count:
        if not (batch := await db.read(list, unclaimed[:REVOKED_AT_ONCE])):
            return
        async with anyio.create_task_group() as tasks:
            for connection in batch:
                tasks.start_soon(claim, connection)


async def delete_expired_records() -> None:
    expired = SignInRecord.objects.filter(expires_at__lt=timezone.now())
    if await db.read(expired.exists):
        await db.write(expired.delete)


async def _revoke(connection: Connection) -> bool:
    await load_sdk()
    from mcp.client.oauth import OAuthError

    from agents.connections import sdk

    is_revoked = False
    with suppress(OAuthError):  # The tokens go, whatever the server says.
        is_revoked = await sdk.auth_for(connection, has_ended=True).delete_tokens()
    await db.write(Connection.objects.filter(pk=connection.pk).delete)
    fields = {"server": connection.server_id, "user": connection.user_id, "revoked": is_revoked}
    logger.info("connection removed", extra=about("connection_removed", **fields))
    return is_revoked
