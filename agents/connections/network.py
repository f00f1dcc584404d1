"""Keeps the addresses that a server's metadata names out of networks that the server is not in.

The SDK judges an address as it is written. A name can lead anywhere, so each is looked up here, and
the request goes to the very address that was judged.
"""

from contextlib import suppress
from ipaddress import ip_address

import httpx2

from agents.builtin_tools.addresses import UnknownHost, is_public, look_up
from agents.llm.certificates import tls_context

PUBLIC = "public"


class ForbiddenHost(httpx2.ConnectError):
    """A host lies outside the networks that are allowed. The message is that host."""


OutOfBounds = ForbiddenHost  # The name that it was released under.


def kind_of(address: str) -> str:
    if is_public(address):
        return PUBLIC
    ip = ip_address(address)
    ip = getattr(ip, "ipv4_mapped", None) or ip
    if ip.is_loopback or ip.is_unspecified:
        return "loopback"
    return "link_local" if ip.is_link_local else "private"


async def network_of(url: str) -> str:
    """A name with any public address is public, or whoever owns it could choose to be trusted."""
    kinds = [kind_of(address) for address in await _addresses_of(httpx2.URL(url))]
    return PUBLIC if PUBLIC in kinds else kinds[0]


def client_within(*networks: str) -> httpx2.AsyncClient:
    # No proxy is used, since it would look the name up again, unchecked.
    return httpx2.AsyncClient(
        transport=_Fenced(networks), trust_env=False, headers={"User-Agent": "stopproject"}
    )


class _Fenced(httpx2.AsyncBaseTransport):
    def __init__(self, networks: tuple[str, ...]) -> None:
        self._networks = networks
        self._transport = httpx2.AsyncHTTPTransport(verify=tls_context())

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        allowed = [a for a in await _addresses_of(request.url) if kind_of(a) in self._networks]
        if not allowed:
            raise ForbiddenHost(request.url.host)
        for address in allowed[:-1]:
            with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                return await self._send_to(address, request)
        return await self._send_to(allowed[-1], request)

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _send_to(self, address: str, request: httpx2.Request) -> httpx2.Response:
        pinned = httpx2.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
        )
        return await self._transport.handle_async_request(pinned)


async def _addresses_of(url: httpx2.URL) -> list[str]:
    try:
        return await look_up(url.raw_host.decode())
    except UnknownHost:
        raise httpx2.ConnectError(f"The name {url.host} was not found.") from None
