"""Puts one person's token on the requests of their session. It never begins a sign-in."""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

import httpx2
from mcp.client.oauth import AuthorizationRequiredError, OAuthError

from agents import db
from agents.connections import sdk
from agents.connections.notes import needs_permission, not_connected
from agents.errors import ToolError
from agents.llm.events import storable
from agents.models import Connection
from agents.models.sign_in import MAX_SCOPES_LENGTH
from agents.tools.mcp_address import NeedsSignIn, SignIn
from agents.wording import Wording

TOKENS_REMEMBERED = 4
_CANCEL = b'"method":"notifications/cancelled"'
_OPENING_BYTES = 60


# The SDK hands an OAuthError to the one call that met it. Any other would end the whole session.
class _Unauthorized(NeedsSignIn, OAuthError):
    pass


class _Failed(ToolError, OAuthError):
    pass


class Authorizer(SignIn):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection.pk)
        self._server = str(connection.server_id)
        self._auth = sdk.auth_for(connection)
        # A refusal that comes late says nothing about a newer sign-in.
        self._row = Connection.objects.filter(
            pk=connection.pk, connected_at=connection.connected_at
        )

    async def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        if self.tokens and _CANCEL in (await request.aread())[:_OPENING_BYTES]:
            # The SDK sends notifications in turn, so one that awaited a refresh would hold up Stop.
            request.headers["Authorization"] = f"Bearer {self.tokens[0]}"
            yield request
            return
        try:
            async with aclosing(self._auth.async_auth_flow(request)) as flow:
                request = await anext(flow)
                with suppress(StopAsyncIteration):
                    while True:
                        self._remember_token(request)
                        request = await flow.asend((yield request))
        except AuthorizationRequiredError as error:
            raise _Unauthorized(await self._note_refusal(error)) from None
        except OAuthError as error:
            message = Wording(
                "The sign-in to {name} could not be renewed. {why}",
                name=self._server,
                why=sdk.explain(error),
            )
            raise _Failed(message) from None

    def _remember_token(self, request: httpx2.Request) -> None:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token and token not in self.tokens:
            self.tokens = (token, *self.tokens[: TOKENS_REMEMBERED - 1])

    async def _note_refusal(self, error: AuthorizationRequiredError) -> Wording:
        is_for_scope = error.reason == "insufficient_scope"
        with suppress(*db.OUTAGE):
            if not is_for_scope:
                await db.write(self._row.update, has_expired=True)
            elif error.challenge:
                wanted = storable(" ".join(error.challenge.scopes)[:MAX_SCOPES_LENGTH])
                await db.write(self._row.update, wanted_scopes=wanted)
        return needs_permission(self._server) if is_for_scope else not_connected(self._server)
