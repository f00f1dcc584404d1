"""The address at which one person reaches an MCP server."""

from dataclasses import replace
from datetime import datetime
from uuid import UUID
from weakref import WeakValueDictionary

from agents import db
from agents.connections import load_sdk
from agents.connections.notes import not_connected
from agents.models import Connection, McpServer
from agents.tools.mcp_address import McpAddress, NeedsSignIn, SignIn

# An open session keeps its entry alive. A new sign-in may be to another account, so it gets a new
# entry, and with that a new session.
_in_use: WeakValueDictionary[tuple[UUID, datetime | None], SignIn] = WeakValueDictionary()


async def address_for(server: McpServer, user_id: int) -> McpAddress:
    """Raises NeedsSignIn if the server wants a sign-in that this person does not have."""
    if not server.needs_sign_in:
        return server.address()
    theirs = Connection.objects.signed_in().filter(server=server, url=server.url, user=user_id)
    if not (connection := await db.read(theirs.first)):
        raise NeedsSignIn(not_connected(server.pk))
    await load_sdk()
    from agents.connections.authorizer import Authorizer

    key = (connection.pk, connection.connected_at)
    sign_in = _in_use[key] = _in_use.get(key) or Authorizer(connection)
    return replace(server.address(), sign_in=sign_in)
