"""One request at a time: guarded, capped, and through any proxy."""

import re
import ssl
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from sitekind.web.addresses import Addresses, public_socket, refuse_private
from sitekind.web.failures import NETWORK_ERRORS, Failure, failure_of
from sitekind.web.options import FetchOptions

_MOST_URL_LETTERS = 8_000
_UNREAD = re.compile(r"(?i)\s*(?:image|audio|video|font)/|\s*application/(?:pdf|zip)")


@dataclass(frozen=True)
class Response:
    url: URL
    status: int
    headers: Mapping[str, str]
    body: bytes
    """Unpacked, and cut at the size that was asked for."""
    is_rendered: bool = False


def web_url(text: str, base: URL | None = None) -> URL:
    """An http or https URL, without any password or fragment."""
    try:
        url = base.join(URL(text.strip())) if base else URL(text.strip())
        if url.scheme in ("http", "https") and url.host and len(text) <= _MOST_URL_LETTERS:
            return url.with_user(None).with_fragment(None)
    except ValueError:
        pass
    raise Failure("bad_url")


class Client:
    """It keeps no cookies, and reads no passwords from the environment but a proxy's."""

    def __init__(self, options: FetchOptions, stack: AsyncExitStack) -> None:
        self._options = options
        self._addresses = Addresses(options.resolver, 2 * options.concurrency)
        self._proxies = getproxies()
        stack.push_async_callback(self._addresses.close)
        certificates = ssl.create_default_context()

        def session(**more: Any) -> aiohttp.ClientSession:
            # An idle connection holds a file descriptor, and is of use only just after robots.txt.
            connector = aiohttp.TCPConnector(
                resolver=self._addresses, ssl=certificates, limit=0, keepalive_timeout=0.5, **more
            )
            made = aiohttp.ClientSession(
                connector=connector,
                headers={"User-Agent": options.user_agent, "Accept": "text/html,*/*;q=0.8"},
                cookie_jar=aiohttp.DummyCookieJar(),
                # A dead port must leave time for the other ways to reach a site.
                timeout=aiohttp.ClientTimeout(options.timeout, connect=options.timeout / 5),
                max_field_size=32_768,
                read_bufsize=65_536,
            )
            stack.push_async_callback(made.close)
            return made

        self._direct = session(socket_factory=None if options.allow_private else public_socket)
        self._proxied = session()  # which connects only to the user's proxy, wherever that is

    async def get(self, url: URL, most_bytes: int) -> Response:
        """Redirects are left to the caller."""
        try:
            proxy = self._proxy_for(url)
            if proxy and not self._options.allow_private:
                for address in await self._addresses.of(url.raw_host or ""):
                    refuse_private(address)
            session = self._proxied if proxy else self._direct
            async with session.get(url, allow_redirects=False, proxy=proxy) as response:
                body, headers = bytearray(), response.headers
                if not _UNREAD.match(headers.get("Content-Type", "")):
                    while len(body) < most_bytes and (block := await response.content.readany()):
                        body += block
                return Response(url, response.status, headers, bytes(body[:most_bytes]))
        except NETWORK_ERRORS as error:
            raise failure_of(error) from None

    def _proxy_for(self, url: URL) -> str | None:
        proxy = self._options.proxy
        if not proxy and (proxy := self._proxies.get(url.scheme) or self._proxies.get("all")):
            proxy = None if proxy_bypass(url.raw_host or "") else proxy
        return proxy if not proxy or "://" in proxy else f"http://{proxy}"
