"""Where a request came from, and where a link leads."""

from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

Address = IPv4Address | IPv6Address


def client_of(request: HttpRequest) -> str | None:
    """Returns the client's address, or None if it may be a proxy's, which a whole team shares."""
    address = _parse(request.META.get("REMOTE_ADDR", ""))
    if address and not _is_proxy(address) and (settings.PUBLIC_URL or address.is_loopback):
        return None
    # Each proxy appends its peer. What is left of the first stranger is the client's own word.
    hops = request.headers.get("X-Forwarded-For", "").split(",")
    while address and _is_proxy(address):
        address = _parse(hops.pop()) if hops else None
    if isinstance(address, IPv6Address):
        return str(IPv6Network((int(address), 64), strict=False))  # A subscriber has a /64.
    return str(address) if address else None


def link_path(route: str, secret: str) -> str:
    """The secret is in the query, since Django logs the path of a request that fails."""
    return f"{reverse(route)}?secret={secret}"


def link_to_show(request: HttpRequest, route: str, secret: str) -> str:
    """Returns a link for the admin who asked. It may use their Host header, so never mail it."""
    return origin_of(request) + link_path(route, secret)


def origin_of(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}"


def _is_proxy(address: Address) -> bool:
    return any(address in network for network in settings.TRUSTED_PROXIES)


def _parse(text: str) -> Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
