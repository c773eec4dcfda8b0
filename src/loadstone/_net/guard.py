"""Keeps a crawl away from private addresses that the user did not name."""

import asyncio
import ipaddress
import socket
from typing import Any

from loadstone._errors import Failed

# IPv6 ranges whose last 32 bits are an IPv4 address: mapped, compatible and NAT64.
_WRAPPERS = tuple(map(ipaddress.IPv6Network, ("::ffff:0:0/96", "::/96", "64:ff9b::/96")))


class PrivateAddress(OSError):
    """An OSError, so that the client goes on to the host's other addresses."""


def refusal(host: str) -> Failed:
    return Failed(
        "private-address",
        f"{host} is a private, loopback or link-local address. "
        "To reach it, name it as a source or with --scope, and leave out --public-only.",
    )


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.is_site_local:
            return False
        wrapped = any(ip in wrapper for wrapper in _WRAPPERS)
        ip = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if wrapped else ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast


def public_socket(info: tuple[Any, Any, int, str, tuple[Any, ...]]) -> socket.socket:
    """Make a socket for a resolved address. Checking here leaves DNS no time to change its answer."""
    family, kind, protocol, _, address = info
    if not is_public(address[0]):
        raise PrivateAddress(f"{address[0]} is not a public address")
    return socket.socket(family, kind, protocol)


async def check_before_proxy(host: str) -> None:
    """A proxy makes the connection itself, so the name is checked beforehand."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        found = []  # behind a proxy, public names often don't resolve here
    if host.rstrip(".").rpartition(".")[2] == "localhost" or not all(
        is_public(str(info[4][0])) for info in found
    ):
        raise refusal(host)
