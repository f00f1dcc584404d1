"""A real SDK server that needs OAuth, with the SDK's authorization server, on a loopback thread.

It is strict: a refresh token works once, and a second use revokes its whole grant.
"""

import secrets
import socket
import threading
import time
from html import escape
from urllib.parse import urlencode

import anyio
import httpx
import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, RedirectResponse

from tests.support.client import TLS
from tests.support.waiting import PATIENCE, eventually

CONSENT = """<!doctype html><html lang="en"><title>Notes</title><form method="post">
<input type="hidden" name="request" value="{request}"><label>Account <input name="account"></label>
<button>Allow</button></form>"""


class Authority:
    def __init__(self, url):
        self.url = url
        self.clients, self.requests, self.codes, self.access, self.refresh = {}, {}, {}, {}, {}
        self.spent, self.issued, self.revoked = {}, [], []
        self.lifetime = 3600
        self.refreshes = 0
        # While it is cleared, a refresh is carried out and its reply is held back.
        self.may_reply = threading.Event()
        self.may_reply.set()

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        self.requests[key := secrets.token_hex()] = client, params
        return f"{self.url}/consent?request={key}"

    async def consent(self, request):
        if request.method == "GET":
            return HTMLResponse(CONSENT.format(request=escape(request.query_params["request"])))
        form = await request.form()
        client, params = self.requests.pop(form["request"])
        reply = {"state": params.state, "iss": self.url}
        if form["account"]:
            reply["code"] = code = secrets.token_hex()
            self.codes[code] = AuthorizationCode(
                **params.model_dump(exclude={"state"}),
                code=code,
                client_id=client.client_id,
                expires_at=time.time() + 60,
                subject=form["account"],
            )
        else:
            reply["error"] = "access_denied"
        return RedirectResponse(f"{params.redirect_uri}?{urlencode(reply)}", 303)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        return self._issue(authorization_code)

    async def load_refresh_token(self, client, refresh_token):
        if reused := self.spent.get(refresh_token):
            self.forget(reused.subject)
        return self.refresh.get(refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        self.spent[refresh_token.token] = self.refresh.pop(refresh_token.token)
        tokens = self._issue(refresh_token)
        self.refreshes += 1
        await anyio.to_thread.run_sync(self.may_reply.wait, PATIENCE)
        return tokens

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.forget(token.subject)
        self.revoked.append(token.subject)

    def forget(self, account):
        self.access = {k: v for k, v in self.access.items() if v.subject != account}
        self.refresh = {k: v for k, v in self.refresh.items() if v.subject != account}

    def _issue(self, grant):
        terms = grant.model_dump(include={"client_id", "scopes", "resource", "subject"})
        access, refresh = f"access-{secrets.token_hex()}", f"refresh-{secrets.token_hex()}"
        self.access[access] = AccessToken(token=access, **terms)
        self.refresh[refresh] = RefreshToken(token=refresh, **terms)
        self.issued += [access, refresh]
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=self.lifetime)


class OAuthServer:
    def __init__(self, *, registers=True, revokes=True):
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.origin = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.url = f"{self.origin}/mcp"
        self.authority = Authority(self.origin)
        # Each request's method and path.
        self.seen = []
        # What answers at a path in place of the SDK.
        self.replies = {}
        # With this, it speaks only the protocol that has sessions and notifications of a cancel.
        self.is_older = False
        self.open_streams = 0
        self.holding = 0
        self._app = self._build(registers, revokes)
        config = uvicorn.Config(
            self._serve,
            interface="asgi3",
            log_config=None,
            ws="none",
            timeout_graceful_shutdown=0,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[self._socket]], daemon=True)
        self._thread.start()
        eventually(lambda: self._server.started)

    def close(self):
        self.authority.may_reply.set()
        self._server.should_exit = True
        self._thread.join(PATIENCE)

    def register(self, redirect_uri, client_id="team", secret="very-secret-client"):
        self.authority.clients[client_id] = OAuthClientInformationFull(
            client_id=client_id,
            client_secret=secret,
            redirect_uris=[redirect_uri],
            scope="read write",
            token_endpoint_auth_method="client_secret_post",
        )

    def allow(self, authorization_url, account):
        """Plays the person at the consent page, and returns where that sends their browser."""
        with httpx.Client(verify=TLS, trust_env=False) as browser:
            consent = httpx.URL(browser.get(authorization_url).headers["Location"])
            form = {"request": consent.params["request"], "account": account}
            return httpx.URL(browser.post(consent, data=form).headers["Location"])

    def _build(self, registers, revokes):
        settings = AuthSettings(
            issuer_url=self.origin,
            resource_server_url=self.url,
            validate_token_resource=True,
            required_scopes=["read"],
            client_registration_options=ClientRegistrationOptions(enabled=registers),
            revocation_options=RevocationOptions(enabled=revokes),
        )
        server = MCPServer(
            "notes", auth=settings, auth_server_provider=self.authority, log_level=None
        )
        server.custom_route("/consent", ["GET", "POST"])(self.authority.consent)

        @server.tool()
        def whoami() -> str:
            return f"{get_access_token().subject} with {get_access_token().token}"

        @server.tool()
        async def hold() -> str:
            self.holding += 1
            await anyio.sleep_forever()

        return server.streamable_http_app()

    async def _serve(self, scope, receive, send):
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        self.seen.append((scope["method"], scope["path"]))
        headers = Headers(scope=scope)
        app = self.replies.get(headers.get("mcp-method")) or self.replies.get(scope["path"])
        if self.is_older and headers.get("mcp-method") == "server/discover":
            app = HTMLResponse("Unknown", 400) if "authorization" in headers else app
        is_stream = self.seen[-1] == ("GET", "/mcp")
        self.open_streams += is_stream
        try:
            return await (app or self._app)(scope, receive, send)
        finally:
            self.open_streams -= is_stream
