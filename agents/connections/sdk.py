"""The SDK's OAuth client, set up for one connection, and its errors in a person's words."""

from functools import partial

from mcp.client.oauth import (
    AuthContext,
    AuthorizationRequiredError,
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    UserAuth,
)

from agents import db
from agents.connections.network import PUBLIC, ForbiddenHost, client_within
from agents.connections.store import Store
from agents.errors import RunFailure
from agents.llm.events import storable
from agents.models import Connection, encryption
from agents.wording import Wording

CLIENT_NAME = "stopproject"
TOKEN_SECONDS = 20

NEEDS_CLIENT = Wording("An admin must first register this app there, and enter its client ID.")
EXPIRED = Wording("That sign-in has expired, or was begun by somebody else. Connect again.")
_WRONG_ISSUER = Wording("The reply did not come from the sign-in service that was asked.")
_REASONS = {
    "access_denied": Wording("Access was declined."),
    "wrong_session": Wording("That sign-in was begun in another browser. Connect again."),
    "insecure_server_url": Wording("A sign-in needs HTTPS, both at the server and at this app."),
    "pkce_not_advertised": Wording("Its sign-in service does not offer PKCE, which is required."),
    "resource_mismatch": Wording("Its metadata is for another address than its own."),
    "client_rejected": Wording("Its sign-in service refused this app's client ID or secret."),
    "unknown_state": EXPIRED,
    "expired": EXPIRED,
    "iss_missing": _WRONG_ISSUER,
    "iss_mismatch": _WRONG_ISSUER,
    "redirect_uri_mismatch": _WRONG_ISSUER,
}


def app_for(connection: Connection, *, has_ended: bool = False) -> OAuthApp:
    async def settings_now(context: AuthContext) -> ServerSettings:
        """The SDK asks before each request, so none is sent once the connection has ended."""
        in_force = Connection.objects.in_force().filter(pk=connection.pk)
        if current := connection if has_ended else await db.read(in_force.first):
            return _settings_of(current)
        raise AuthorizationRequiredError("The connection was removed", reason="disconnected")

    return OAuthApp(
        CLIENT_NAME,
        store=Store(connection.pk),
        server_settings=settings_now,
        http_client_factory=partial(client_within, PUBLIC, connection.network),
    )


def auth_for(connection: Connection, *, has_ended: bool = False) -> UserAuth:
    """The SDK's user is the connection, whose id outlives its person's."""
    return app_for(connection, has_ended=has_ended).auth(connection.url, user_id=str(connection.pk))


def explain(error: OAuthError) -> Wording:
    """A server's own description is left out, since it may quote a code or a token."""
    if isinstance(error, PreRegistrationRequiredError):
        return NEEDS_CLIENT
    if isinstance(error.__cause__, ForbiddenHost):
        return Wording(
            "It leads to {host}, which is in a private network that the server is not in.",
            host=storable(str(error.__cause__)),
        )
    # What follows the SDK's first sentence is advice for programmers.
    said = storable(str(error).partition(". ")[0][:300])
    return _REASONS.get(error.reason) or Wording("{said}.", said=said)


def _settings_of(connection: Connection) -> ServerSettings:
    try:
        secret = encryption.decrypt(connection.encrypted_client_secret)
    except RunFailure:
        raise OAuthError("An admin must enter the client secret again") from None
    client = RegisteredClient(
        issuer=connection.issuer, client_id=connection.client_id, client_secret=secret or None
    )
    return ServerSettings(
        # Whatever the server names later, people are sent to the issuer that an admin was shown.
        issuer=connection.issuer,
        client=client if connection.client_id else None,
        scopes=connection.scopes.split() or None,
        token_timeout=TOKEN_SECONDS,
    )
