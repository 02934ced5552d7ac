"""Which addresses may be connected to, and finding a host's."""

import asyncio
import errno
import socket
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

from aiohttp.abc import AbstractResolver, ResolveResult

from sitekind.web.failures import PRIVATE
from sitekind.web.options import Resolver

_WITH_IPV4_INSIDE = [ip_network(each) for each in ("::ffff:0:0/96", "64:ff9b::/96")]
_GLOBAL_IPV6 = ip_network("2000::/3")


def is_public(text: str) -> bool:
    """An IPv6 address that wraps an IPv4 one is judged by that."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if any(address in network for network in _WITH_IPV4_INSIDE):
            address = ip_address(address.packed[-4:])
        elif address not in _GLOBAL_IPV6:
            return False
        else:
            address = address.sixtofour or address
    return address.is_global and not address.is_multicast


def refuse_private(address: str) -> None:
    if not is_public(address):
        raise OSError(errno.EACCES, PRIVATE)


def public_socket(info: Any) -> socket.socket:
    """Every connection begins here with its final address, whatever DNS said a moment before."""
    family, kind, protocol, _, (address, *_) = info
    refuse_private(address)
    return socket.socket(family, kind, protocol)


class Addresses(AbstractResolver):
    """Looks hosts up in enough threads that slow ones hold no others up."""

    def __init__(self, resolver: Resolver | None, threads: int) -> None:
        self._resolver, self._pool = resolver or _of_system, ThreadPoolExecutor(threads)

    async def of(self, host: str) -> list[str]:
        try:
            return [str(ip_address(host))]
        except ValueError:
            found = await asyncio.get_running_loop().run_in_executor(
                self._pool, self._resolver, host
            )
        if not found:
            raise socket.gaierror(socket.EAI_NONAME, "no such host")
        return list(found)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self.of(host)
        ]

    async def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


def _of_system(host: str) -> list[str]:
    return [str(each[4][0]) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
