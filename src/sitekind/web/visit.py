"""From what a person typed to the page that says most about the site."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import NamedTuple

from yarl import URL

from sitekind.domains.parse import SPACE, parse_name
from sitekind.extras import needing_extra
from sitekind.pages.extract import PageText
from sitekind.pages.page import page_texts
from sitekind.pages.warc import response_page
from sitekind.web.client import Client, Response, web_url
from sitekind.web.doors import door_of
from sitekind.web.failures import Code, Failure
from sitekind.web.manners import Gates, PoliteClient
from sitekind.web.options import FetchOptions

_MOST_DOORS = 4
_PORT = re.compile(r"[^/@:]+(:\d{1,5})(?:/|$)")
# After these, another way to the same site would be rude or no use.
_FINAL_CODES, _FINAL_STATUSES = ("robots", "rate_limited", "proxy"), (401, 403, 429, 451, 503)
_SAYS_LITTLE = ("dns", "connection")


class Visit(NamedTuple):
    """What is kept of a site."""

    url: str | None = None
    http_status: int | None = None
    texts: PageText | None = None
    error: str | None = None
    retryable: bool | None = None


class Found(NamedTuple):
    response: Response
    texts: PageText


def ways_to(given: str) -> list[URL]:
    """A full URL as it is. For a name, HTTPS and then HTTP, each without and with `www.`."""
    if "://" in given:
        return [web_url(given.strip(SPACE))]
    domain, _, suffix, _ = parse_name(given)
    if not domain or not suffix:
        return []
    hosts = [domain, f"www.{domain}"]
    if given.strip(SPACE).lower().startswith("www."):
        hosts.reverse()
    elif domain.count(".") > suffix.count(".") + 1:
        del hosts[1]
    port = found[1] if (found := _PORT.match(given.strip(SPACE))) else ""
    return [web_url(f"{scheme}://{host}{port}/") for scheme in ("https", "http") for host in hosts]


class Visitor:
    @classmethod
    async def start(cls, options: FetchOptions, stack: AsyncExitStack) -> "Visitor":
        visitor = cls(options, PoliteClient(Client(options, stack), options, stack))
        if options.render:
            with needing_extra():
                from sitekind.web.browser import renderer

            visitor._render = await renderer(visitor._client, options, stack)
        return visitor

    def __init__(self, options: FetchOptions, client: PoliteClient) -> None:
        self._options, self._client = options, client
        self._render: Callable[[Response], Awaitable[Response]] | None = None
        self._gates, self._slots = Gates(options.per_host), asyncio.Semaphore(options.concurrency)

    async def visit(self, given: str | None) -> tuple[Visit, Response | None]:
        """The clock starts when it is this site's turn."""
        best: list[Found] = []
        try:
            if not (ways := ways_to(given or "")):
                return Visit(error=parse_name(given).error, retryable=False), None
            async with self._gates[ways[0]], self._slots, asyncio.timeout(self._options.timeout):
                await self._reach(ways, given, best)
                await self._go_in(given, best)
            failure = None
        except TimeoutError:
            failure = Failure("timeout")
        except Failure as error:
            failure = error
        if not best:
            assert failure is not None
            return Visit(error=failure.code, retryable=failure.retryable), None
        response, texts = best[-1]
        if response.status >= 400:
            code: Code = "rate_limited" if response.status == 429 else "http_error"
            failure = Failure(code, response.status in (408, 429) or response.status >= 500)
        error_code = failure.code if failure else texts.error
        retryable = failure.retryable if failure else False if texts.error else None
        return Visit(str(response.url), response.status, texts, error_code, retryable), response

    async def _reach(self, ways: list[URL], given: str | None, best: list[Found]) -> None:
        """Put the first good response in `best`, or else the first of any kind."""
        failures, unknown = [], set()
        for url in (way for way in ways if way.host not in unknown):
            try:
                response = await self._client.get(url)
            except Failure as failure:
                if failure.code in _FINAL_CODES:
                    raise
                unknown |= {url.host} if failure.code == "dns" and not failure.retryable else set()
                failures.append(failure)
                continue
            if response.status < 400 or not best:
                best.append(_read(response, given))
            if response.status < 400 or response.status in _FINAL_STATUSES:
                return
        if not best:
            # Having no address says least about a site, and refusing to connect next to least.
            raise min(failures, key=lambda each: (each.code == "dns", each.code in _SAYS_LITTLE))

    async def _go_in(self, given: str | None, best: list[Found]) -> None:
        """Add to `best` each page behind the last. If a redirect fails, so does the visit."""
        taken: set[str] = set()
        for _ in range(_MOST_DOORS + 1):
            door = door_of(*best[-1])
            if door is None or (door.kind in taken and door.kind in ("welcome", "script")):
                return
            taken.add(door.kind)
            if door.kind == "refresh":
                best.append(_read(await self._client.get(door.urls[0]), given))
                continue
            behind = []
            if door.kind == "script" and self._render:
                behind.append(await self._render(best[-1].response))
            for url in door.urls:
                try:
                    behind.append(await self._client.get(url))
                except Failure as failure:
                    if failure.retryable:  # or else a passing fault would be kept as the answer
                        raise
            pages = [_read(each, given) for each in behind if each.status < 400]
            fullest = max([best[-1], *pages], key=_worth)
            if fullest is best[-1]:
                return
            best.append(fullest)
        raise Failure("too_many_redirects")


def _read(response: Response, given: str | None) -> Found:
    page = response_page(
        given, response.body, response.headers.get("Content-Type"), response.status
    )
    return Found(response, page_texts(page, parse_name(given).domain))


def _worth(found: Found) -> int:
    title, description, outline, text, _ = found.texts
    return len(title) + len(description) + len(outline) + len(text)
