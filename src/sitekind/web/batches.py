"""Names in, answers from their live pages out."""

import asyncio
import threading
from collections import deque
from collections.abc import Coroutine, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager
from typing import Any

import polars as pl

from sitekind.columns import as_column
from sitekind.options import apart, build
from sitekind.pages.classifier import PageClassifier
from sitekind.pages.page import Page
from sitekind.web.options import FetchOptions
from sitekind.web.state import State
from sitekind.web.tasks import Tasks
from sitekind.web.visit import Visit, Visitor

_ROWS = 200  # in a batch of answers
_AHEAD = 100  # rows for each site at once, that may be done while a slow one is waited for
_SCHEMA = {"url": pl.String, "http_status": pl.Int32, "error": pl.String, "retryable": pl.Boolean}

Batch = tuple[pl.DataFrame, pl.Series]
"""A table's own columns, and the names to fetch."""


def fetch(names: Iterable[Any], **options: Any) -> pl.DataFrame:
    """Download and classify homepages: a row for each name or URL, in order.

    The options are `FetchOptions`' and `PageClassifier`'s. It also works inside an event loop, but
    blocks that, which `fetch_async` does not.
    """
    return _fetch(names, options, threading.Event())


async def fetch_async(names: Iterable[Any], **options: Any) -> pl.DataFrame:
    """`fetch`, to be awaited. Cancelling it stops the downloads."""
    stop = threading.Event()
    try:
        return await asyncio.to_thread(_fetch, names, options, stop)
    finally:
        stop.set()


def _fetch(names: Iterable[Any], options: dict[str, Any], stop: threading.Event) -> pl.DataFrame:
    asked, others = apart(FetchOptions, options)
    classifier = build(PageClassifier, others)
    batch = pl.DataFrame(), as_column([names] if isinstance(names, str) else names)
    with closing(fetch_batches([batch], classifier, asked, stop)) as found:
        return pl.concat(answers for _, answers in found)


def fetch_batches(
    batches: Iterable[Batch],
    classifier: PageClassifier,
    options: FetchOptions,
    stop: threading.Event | None = None,
) -> Generator[tuple[pl.DataFrame, pl.DataFrame], None, None]:
    """Slices of the own columns, each with its answers. There is at least one."""
    with ExitStack() as stack:
        state = State(options, stack)
        loop, resources = stack.enter_context(_loop_in_thread())

        def start(work: Coroutine[Any, Any, Any]) -> Future[Any]:
            return asyncio.run_coroutine_threadsafe(work, loop)

        async def visit(given: str | None) -> Visit:
            if (found := state.find(given)) is None:
                found, response = await visitor.visit(given)
                state.keep(given, found, response)
            return found

        async def visit_all(names: list[str | None]) -> list[Visit]:
            return await asyncio.gather(*(visits.start(visit(each)) for each in names))

        def finish() -> tuple[pl.DataFrame, pl.DataFrame]:
            own, names, future = running.popleft()
            while not wait([future], 0.2).done:
                if stop and stop.is_set():
                    raise asyncio.CancelledError
            return own, _answers(names, future.result(), classifier)

        visitor: Visitor = start(Visitor.start(options, resources)).result()
        visits = Tasks(resources)
        running: deque[tuple[pl.DataFrame, list[str | None], Future[list[Visit]]]] = deque()
        for own, column in batches:
            for at in range(0, max(1, len(column)), _ROWS):
                names = column.slice(at, _ROWS).to_list()
                running.append((own.slice(at, _ROWS), names, start(visit_all(names))))
                if len(running) > 1 + _AHEAD * options.concurrency // _ROWS:
                    yield finish()
        while running:
            yield finish()


def _answers(
    names: list[str | None], visits: list[Visit], classifier: PageClassifier
) -> pl.DataFrame:
    pages = [Page(n, url=n, http_status=v.http_status) for n, v in zip(names, visits, strict=True)]
    results = classifier.classify_all(pages, [visit.texts for visit in visits])
    fetched = {name: [getattr(visit, name) for visit in visits] for name in _SCHEMA}
    answers = classifier.as_frame(results)
    after = answers.columns.index("error")
    return pl.DataFrame(
        [*answers[:, :after], *pl.DataFrame(fetched, _SCHEMA), *answers[:, after + 1 :]]
    )


@contextmanager
def _loop_in_thread() -> Iterator[tuple[asyncio.AbstractEventLoop, AsyncExitStack]]:
    """Downloads go on while the caller reads, classifies and writes. Leaving closes the stack."""
    ready: Future[tuple[asyncio.AbstractEventLoop, AsyncExitStack]] = Future()
    done = asyncio.Event()

    async def live() -> None:
        async with AsyncExitStack() as resources:
            ready.set_result((asyncio.get_running_loop(), resources))
            await done.wait()

    thread = threading.Thread(target=lambda: asyncio.run(live()), daemon=True)
    thread.start()
    try:
        yield ready.result()
    finally:
        ready.result()[0].call_soon_threadsafe(done.set)
        thread.join()
