"""Running a page's scripts in a Chromium that has no network of its own."""

import asyncio
import os
import shutil
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from playwright.async_api import Error, Route, async_playwright

from sitekind.errors import MissingExtraError
from sitekind.pages.extract import MAX_BYTES
from sitekind.web.client import Response, web_url
from sitekind.web.failures import Failure
from sitekind.web.manners import PoliteClient
from sitekind.web.options import FetchOptions

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_TABS, _MOST_REQUESTS = 4, 80
_SERVED = ("document", "script", "xhr", "fetch")
# Pages get only what `PoliteClient` fetches. All else goes to a proxy that cannot be found.
_FLAGS = [
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
]


def chromium() -> str | None:
    return os.environ.get("SITEKIND_CHROMIUM") or next(
        filter(None, map(shutil.which, _PROGRAMS)), None
    )


async def renderer(
    client: PoliteClient, options: FetchOptions, stack: AsyncExitStack
) -> Callable[[Response], Awaitable[Response]]:
    """A function from a script shell to the page that it builds."""
    driver = await stack.enter_async_context(async_playwright())
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # for whom the sandbox cannot start
    try:
        browser = await driver.chromium.launch(
            executable_path=chromium(), args=_FLAGS, chromium_sandbox=not is_root
        )
    except Error as error:
        raise MissingExtraError(
            "--render needs Chromium. Install it, or name its program in SITEKIND_CHROMIUM. "
            f"({error.message.splitlines()[0]})"
        ) from error
    stack.push_async_callback(browser.close)
    tabs = asyncio.Semaphore(_TABS)

    async def render(shell: Response) -> Response:
        count = 0

        async def serve(route: Route) -> None:
            nonlocal count
            request = route.request
            with suppress(Error):  # the tab may have closed
                try:
                    if request.method != "GET" or request.resource_type not in _SERVED:
                        raise Failure("render")
                    if (count := count + 1) > _MOST_REQUESTS:
                        raise Failure("render")
                    found = shell if count == 1 else await client.get(web_url(request.url))
                except Failure:
                    await route.abort()
                    return
                kind = found.headers.get("Content-Type", "text/html")
                await route.fulfill(status=found.status, content_type=kind, body=found.body)

        try:
            async with (
                tabs,
                await browser.new_context(
                    user_agent=options.user_agent, service_workers="block", accept_downloads=False
                ) as context,
            ):
                await context.route("**/*", serve)
                tab = await context.new_page()
                await tab.goto(str(shell.url), wait_until="commit")
                with suppress(Error):  # some pages never stop asking
                    await tab.wait_for_load_state("networkidle", timeout=options.timeout * 300)
                html = await tab.evaluate(
                    f"document.documentElement.outerHTML.slice(0, {MAX_BYTES})"
                )
                url = web_url(tab.url) if tab.url.startswith("http") else None
        except Error as error:
            raise Failure("render") from error
        if url is None or not isinstance(html, str):  # it left for a page that was refused
            return shell
        headers = {"Content-Type": "text/html; charset=utf-8"}
        return replace(
            shell, url=url, headers=headers, body=html.encode(errors="replace"), is_rendered=True
        )

    return render
