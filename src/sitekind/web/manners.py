"""Getting a URL as a site would want: robots.txt, a few requests at once, and Retry-After."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from email.utils import mktime_tz, parsedate_tz
from typing import Any
from weakref import WeakValueDictionary

from protego import Protego
from yarl import URL

from sitekind.pages.extract import MAX_BYTES
from sitekind.web.client import Client, Response, web_url
from sitekind.web.failures import Failure
from sitekind.web.options import ROBOT, FetchOptions
from sitekind.web.tasks import Tasks

MAX_REDIRECTS = 10

_REDIRECTS = (301, 302, 303, 307, 308)
_ROBOTS_BYTES, _ROBOTS_REDIRECTS = 512 << 10, 5  # the least that RFC 9309 allows
_ROBOTS_SECONDS = 3_600
_REMEMBERED = 1_000  # hosts


class Gates:
    """A semaphore for each host that is in use."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._gates: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    def __getitem__(self, url: URL) -> asyncio.Semaphore:
        return self._gates.setdefault(_host(url), asyncio.Semaphore(self._size))


class PoliteClient:
    def __init__(self, client: Client, options: FetchOptions, stack: AsyncExitStack) -> None:
        self._tasks = Tasks(stack)
        self._client, self._gates = client, Gates(options.per_host)
        self._longest_wait = options.timeout / 2
        self._robots: OrderedDict[URL, tuple[float, asyncio.Task[Protego | Failure]]] = (
            OrderedDict()
        )
        self._held_until: OrderedDict[str, float] = OrderedDict()

    async def get(self, url: URL) -> Response:
        """The response at the end of any redirects. Each must be allowed."""
        return await _followed(url, self._allowed, MAX_REDIRECTS)

    async def _allowed(self, url: URL) -> Response:
        origin, now = url.origin(), time.monotonic()
        since, task = self._robots.get(origin, (now, None))
        if task is None or now - since > _ROBOTS_SECONDS:
            since, task = now, self._tasks.start(self._rules(origin))
        _remember(self._robots, origin, (since, task))
        rules = await asyncio.shield(task)  # other rows may be waiting for it
        if isinstance(rules, Failure):
            raise Failure(rules.code, rules.retryable)
        if not rules.can_fetch(str(url), ROBOT):
            raise Failure("robots")
        return await self._patient(url, MAX_BYTES + 1)

    async def _rules(self, origin: URL) -> Protego | Failure:
        """By RFC 9309, a missing file allows all, and one that cannot be reached allows nothing."""
        try:
            response = await _followed(
                origin / "robots.txt",
                lambda url: self._patient(url, _ROBOTS_BYTES),
                _ROBOTS_REDIRECTS,
            )
        except Failure as failure:
            if failure.code in ("too_many_redirects", "bad_url"):
                return Protego.parse("")
            return Failure(failure.code, failure.retryable)
        if response.status >= 500 or response.status == 429:
            return Failure("rate_limited" if response.status == 429 else "robots_unreachable")
        return Protego.parse(response.body.decode("utf-8-sig", "replace") * (response.status < 300))

    async def _patient(self, url: URL, most_bytes: int) -> Response:
        """A host that asks for a pause gets one from every row, and then one more try."""
        for _ in range(2):
            async with self._gates[url]:
                wait = self._held_until.get(_host(url), 0) - time.monotonic()
                if wait > self._longest_wait:
                    raise Failure("rate_limited")
                if wait > 0:
                    await asyncio.sleep(wait)
                response = await self._client.get(url, most_bytes)
            if (pause := _pause_of(response)) is None:
                break
            _remember(self._held_until, _host(url), time.monotonic() + pause)
        return response


async def _followed(url: URL, get: Callable[[URL], Awaitable[Response]], most: int) -> Response:
    for _ in range(1 + most):
        response = await get(url)
        if response.status not in _REDIRECTS or not (target := response.headers.get("Location")):
            return response
        url = web_url(target, url)
    raise Failure("too_many_redirects")


def _pause_of(response: Response) -> float | None:
    """The seconds of Retry-After, which is a number or a date."""
    asked = response.headers.get("Retry-After", "").strip()
    if response.status not in (429, 503):
        return None
    try:
        return mktime_tz(date) - time.time() if (date := parsedate_tz(asked)) else float(int(asked))
    except (ValueError, OverflowError):
        return None


def _host(url: URL) -> str:
    return (url.raw_host or "").removeprefix("www.")


def _remember(recent: OrderedDict[Any, Any], key: Any, value: Any) -> None:
    recent[key] = value
    recent.move_to_end(key)
    if len(recent) > _REMEMBERED:
        recent.popitem(last=False)
