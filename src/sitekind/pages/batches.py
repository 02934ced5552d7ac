"""Many pages, from paths or a table, on every core."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import polars as pl

from sitekind.cluster import Work, on_ray, parts_of
from sitekind.errors import InputError
from sitekind.options import build
from sitekind.pages.classifier import PageClassifier
from sitekind.pages.files import files_in, is_table_path, pages_in, pages_of_unit, units_of
from sitekind.pages.jobs import Job, in_memory, page_jobs, table_batches, table_jobs
from sitekind.pages.page import Page, PageResult
from sitekind.parallel import map_in_order
from sitekind.tables.answered import beside
from sitekind.tables.memory import is_table
from sitekind.tables.read import STDIN, Source

_UNIT_ROWS = 5_000  # for one task of a cluster
_JOBS_AT_HOME = 12  # which are done sooner than other processes could start


_classifier_of_worker: PageClassifier


def classify_pages(pages: Any, **options: Any) -> pl.DataFrame:
    """Classify many pages: a row for each, in order. The options are `PageClassifier`'s.

    `pages` is a path or a list of them: HTML files, folders, WARC or WET archives, or tables. Or it
    is a table in memory, with any of the columns domain, url, title, description, text and html.
    """
    classifier = build(PageClassifier, options)
    if is_table(pages):
        jobs = table_jobs(iter([in_memory(pages)]), "The table")
        return pl.concat(_answers(((pl.DataFrame(), job) for _, job in jobs), classifier))
    paths = [pages] if isinstance(pages, str | os.PathLike) else list(pages)
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("Expected paths or a table. For pages in memory, pass {'html': pages}.")
    return pl.concat(classify_sources([Source(os.fspath(path)) for path in paths], classifier))


def classify_sources(
    sources: Sequence[Source], classifier: PageClassifier, ray: str | None = None
) -> Iterator[pl.DataFrame]:
    """Batches of answers, at least one. A table's own columns come before them.

    `ray` is the address of a cluster to do the work.
    """
    for source in sources:
        if source.path != STDIN and not os.path.lexists(source.path):
            raise InputError(f"There is no file or folder {source.label[:200]}.")
    tables = [each for each in sources if is_table_path(each.path)]
    if tables and len(tables) < len(sources):
        raise InputError(
            f"{tables[0].label} is a table, which cannot be mixed with pages. Run them apart."
        )
    if ray:
        return _on_ray(ray, sources, bool(tables), classifier)
    if tables:
        return _answers(table_jobs(table_batches(tables), tables[0].label), classifier)
    pages = (
        page
        for source in sources
        for path in files_in(str(source.path))
        for page in pages_in(path, source.encoding)
    )
    return _answers(page_jobs(pages), classifier)


def _on_ray(
    address: str, sources: Sequence[Source], are_tables: bool, classifier: PageClassifier
) -> Iterator[pl.DataFrame]:
    options = classifier.options()

    def start() -> Work:
        own = PageClassifier(**options)
        if are_tables:
            return lambda part: _answers(table_jobs(part.batches(), str(part.path)), own)
        return lambda files: _answers(page_jobs(pages_of_unit(files)), own)

    return on_ray(
        address, parts_of(sources, _UNIT_ROWS) if are_tables else units_of(sources), start
    )


def _answers(jobs: Iterator[Job], classifier: PageClassifier) -> Iterator[pl.DataFrame]:
    owns: deque[pl.DataFrame] = deque()

    def pages() -> Iterator[list[Page]]:
        for own, job in jobs:
            owns.append(own)
            yield job

    for results in _results(pages(), classifier):
        yield beside(owns.popleft(), classifier.as_frame(results))


def _results(jobs: Iterator[list[Page]], classifier: PageClassifier) -> Iterator[list[PageResult]]:
    """Parsing holds the GIL, so long runs go to other processes."""
    for job in islice(jobs, _JOBS_AT_HOME if pl.thread_pool_size() > 1 else None):
        yield _rows(job, classifier)
    if first := list(islice(jobs, 1)):
        from loky import ProcessPoolExecutor

        options = classifier.options()
        pool = partial(ProcessPoolExecutor, initializer=_start_worker, initargs=(options,))
        yield from map_in_order(_rows, chain(first, jobs), pool)


def _start_worker(options: dict[str, Any]) -> None:
    global _classifier_of_worker
    _classifier_of_worker = PageClassifier(**options)


def _rows(pages: list[Page], classifier: PageClassifier | None = None) -> list[PageResult]:
    return (classifier or _classifier_of_worker).classify_all(pages)
