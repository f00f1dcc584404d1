"""The exchange with an OpenID Connect provider, by allauth. Heavy, so imported on first use."""

# mypy: disable-error-code="import-untyped"
import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from allauth.core.context import request_context
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured, PermissionDenied
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _
from requests.exceptions import SSLError

from agents.errors import Refusal
from agents.people.identities import Identity
from stopproject.logs import about

logger = logging.getLogger(__name__)

NAME_CLAIMS = ("preferred_username", "email", "upn", "nickname", "name")
# The network's failures, and what allauth raises on an answer of the wrong shape.
_FAILURES = (
    *(OSError, OAuth2Error, ImproperlyConfigured),
    *(ValueError, LookupError, TypeError, AttributeError),
)


class Adapter(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def get_provider(self) -> "IdentityProvider":
        return IdentityProvider(self.request)

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return settings.PUBLIC_URL + reverse("oidc_callback")


class IdentityProvider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = Adapter

    def __init__(self, request: HttpRequest) -> None:
        app = SocialApp(
            provider=self.id,
            provider_id=settings.OIDC_ISSUER,
            name=settings.OIDC_NAME,
            client_id=settings.OIDC_CLIENT_ID,
            secret=settings.OIDC_CLIENT_SECRET,
            settings={"server_url": settings.OIDC_ISSUER, "oauth_pkce_enabled": True},
        )
        super().__init__(request, app)


Provider = IdentityProvider  # The name that it was released under.


def begin(request: HttpRequest, purpose: dict[str, Any]) -> str:
    """Returns where to send the browser. `purpose` waits in the session for its return."""
    nonce = secrets.token_urlsafe(16)
    with _exchange(request):
        response = IdentityProvider(request).redirect(
            request, "login", data=purpose, nonce=nonce, auth_params={"nonce": nonce}
        )
        if not response.url.startswith(("https://", "http://")):
            raise ValueError("not a web address")
        return str(response.url)


def finish(request: HttpRequest) -> tuple[Identity, dict[str, Any]]:
    """Returns who the provider says this is, and the purpose that `begin` was given."""
    provider = IdentityProvider(request)
    try:
        state = provider.unstash_redirect_state(request, request.GET.get("state", ""))
    except PermissionDenied:
        message = _("This sign-in took too long, or began in another browser. Try again.")
        raise Refusal(400, "sign_in_expired", message) from None
    if "error" in request.GET or not request.GET.get("code"):
        message = _("%(provider)s did not sign you in.") % {"provider": settings.OIDC_NAME}
        raise Refusal(403, "sign_in_denied", message)
    with _exchange(request):
        app, adapter = provider.app, provider.get_oauth2_adapter(request)
        client = adapter.get_client(request, app)
        answer = adapter.get_access_token_data(request, app, client, state["pkce_code_verifier"])
        login = adapter.complete_login(request, app, adapter.parse_token(answer), response=answer)
        # allauth makes neither check below, and would do without an ID token.
        claims = login.account.extra_data["id_token"]
        if claims["nonce"] != state["nonce"] or str(claims["sub"]) != login.account.uid:
            raise OAuth2Error("the ID token is of another sign-in")
    addresses = login.email_addresses or provider.extract_email_addresses(claims)
    email = next((address.email for address in addresses if address.verified), "")
    name = _name_in(login.account.extra_data["userinfo"], claims)
    return Identity(login.account.uid, name, email), state["data"]


def _name_in(*sources: dict[str, Any]) -> str:
    """Entra ID gives a username in the ID token alone, and others in the user info alone."""
    names = (source.get(claim) for claim in NAME_CLAIMS for source in sources)
    return next((name for name in names if isinstance(name, str) and name.strip()), "")


@contextmanager
def _exchange(request: HttpRequest) -> Iterator[None]:
    try:
        with request_context(request):
            yield
    except _FAILURES as error:
        # Only the errors' types are logged, since their words may quote a token.
        cause = type(error.__cause__).__name__ if error.__cause__ else "-"
        logger.warning(
            "oidc failed", extra=about("oidc_failed", error=type(error).__name__, cause=cause)
        )
        if isinstance(error, SSLError):
            logger.warning(
                "oidc's TLS failed: for a private CA, set SSL_CERT_FILE",
                extra=about("oidc_tls_failed"),
            )
        message = _("%(provider)s could not be reached, or its answer was not valid. Try again.")
        raise Refusal(502, "provider_failed", message % {"provider": settings.OIDC_NAME}) from None
