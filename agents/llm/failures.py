"""Turns whatever went wrong during a request into plain words that never hold a secret."""

import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2

from agents.errors import RunFailure
from agents.llm.endpoint import Endpoint
from agents.llm.refusals import ProviderFailure
from agents.wording import Wording, edited

# Of each piece of somebody else's text in a message.
MAX_MESSAGE_LENGTH = 380


@contextmanager
def explained(endpoint: Endpoint) -> Iterator[None]:
    try:
        yield
    except (RunFailure, httpx2.HTTPError, httpx2.InvalidURL) as error:
        failure = _explain(error, endpoint)
        failure.message = edited(failure.message, lambda text: _fit_to_show(text, endpoint))
        failure.args, failure.__cause__ = (failure.message,), None
        raise failure from None  # Without its cause, which may quote the key.


def _fit_to_show(text: str, endpoint: Endpoint) -> str:
    for secret in (endpoint.api_key, *" ".join(endpoint.headers.values()).split()):
        text = _without(secret, text)
    return text[:MAX_MESSAGE_LENGTH]


def _explain(error: BaseException, endpoint: Endpoint) -> RunFailure:
    causes = list(_causes_of(error))
    host = urlsplit(endpoint.base_url).netloc.rpartition("@")[2]

    def is_due_to(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    if worded := [cause for cause in causes if isinstance(cause, RunFailure)]:
        return worded[0]
    if is_due_to(ssl.SSLCertVerificationError):
        return ProviderFailure(
            "provider_untrusted",
            "The certificate of {host} is not trusted. For a private CA, set SSL_CERT_FILE.",
            host=host,
        )
    if is_due_to(ssl.SSLError) and is_due_to(httpx2.ConnectError):
        return ProviderFailure(
            "provider_untrusted",
            "TLS to {host} failed. Should the address start with http://?",
            host=host,
        )
    if is_due_to(httpx2.SSEError):
        return ProviderFailure(
            "provider_error", "The model's server sent an unusable stream. {error}", error=error
        )
    if is_due_to(
        httpx2.ConnectError,
        httpx2.ConnectTimeout,
        httpx2.ProxyError,
        httpx2.InvalidURL,
        httpx2.UnsupportedProtocol,
    ):
        why = (
            Wording("the proxy refused")
            if is_due_to(httpx2.ProxyError)
            else Wording("no connection within {seconds:g} s", seconds=endpoint.timeouts.connect)
            if is_due_to(httpx2.ConnectTimeout)
            else Wording("the name was not found")
            if is_due_to(socket.gaierror)
            else Wording("nothing answers there")
        )
        message = Wording(
            "The model's server at {host} could not be reached: {why}.", host=host, why=why
        )
        return ProviderFailure("provider_unreachable", message, is_transient=True)
    if is_due_to(httpx2.TimeoutException):
        return ProviderFailure("provider_timeout", "The model's server took too long to respond.")
    message = Wording("The connection to the model's server was lost.")
    return ProviderFailure("provider_disconnected", message, is_transient=True)


def _causes_of(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        wrapped = next((arg for arg in error.args if isinstance(arg, BaseException)), None)
        error = error.__cause__ or wrapped


def _without(secret: str, message: str) -> str:
    """Servers also quote a key with its middle starred out."""
    if len(secret) < 4:
        return message
    if len(secret) < 8:  # As a whole word only, or it would match inside ordinary ones.
        return re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "[key]", message)

    def hide(word: re.Match[str]) -> str:
        is_masked = re.search(r"\*|\.\.\.|…", word[0])
        is_part = secret[:6] in word[0] or word[0].rstrip(".").endswith(secret[-4:])
        return "[key]" if is_masked and is_part else word[0]

    return re.sub(r"[\w*.…-]+", hide, message.replace(secret, "[key]"))
