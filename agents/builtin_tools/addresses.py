"""Keeps a URL that a model or a member has chosen away from the server's own network."""

import ipaddress
import socket
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from django.conf import settings

from agents.builtin_tools import web
from agents.errors import ToolError

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")


class UnknownHost(ToolError):
    pass


class PrivateAddress(ToolError):
    pass


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        # These forms carry an IPv4 address, and reach whatever it does.
        translated = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None
        if inner := ip.ipv4_mapped or ip.sixtofour or translated:
            return is_public(str(inner))
        if ip not in _GLOBAL_UNICAST:
            return False
    return ip.is_global and not ip.is_multicast


async def look_up(host: str, port: int | None = None) -> list[str]:
    try:
        found = await anyio.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UnknownHost(f"The name {host} was not found.") from None
    return list(dict.fromkeys(entry[4][0] for entry in found))


async def checked_addresses(
    host: str, port: int, allowed: Collection[tuple[str, int]]
) -> list[str]:
    """Returns the only addresses to connect to, since a second look-up could give others."""
    addresses = await look_up(host, port)
    if (host, port) not in allowed and not all(
        is_public(address) or (address, port) in allowed for address in addresses
    ):
        raise PrivateAddress(f"Refused: {host} is a private address, which is not allowed.")
    return addresses


async def checked_for(url: httpx2.URL) -> list[str]:
    port = url.port or web.DEFAULT_PORTS[url.scheme]
    return await checked_addresses(url.raw_host.decode(), port, settings.FETCH_ALLOW)


@asynccontextmanager
async def request(method: str, url: httpx2.URL, **options: Any) -> AsyncIterator[httpx2.Response]:
    """Checks the URL's addresses, and asks the first that it reaches. It follows no redirect."""
    *earlier, last = await checked_for(url)
    async with AsyncExitStack() as stack:

        async def ask(address: str) -> httpx2.Response:
            pinned = web.request(
                method,
                url.copy_with(host=address),
                headers={"Host": url.netloc.decode()},
                extensions={"sni_hostname": url.raw_host.decode()},
                trust_env=False,  # A proxy would look the name up again, unchecked.
                **options,
            )
            return await stack.enter_async_context(pinned)

        response = None
        while earlier and response is None:
            with suppress(web.Unreachable):
                response = await ask(earlier.pop(0))
        yield response or await ask(last)
