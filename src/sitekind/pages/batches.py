"""Many pages, from paths or a table, on every core."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import polars as pl

from sitekind.cluster import Work, on_ray, parts_of
from sitekind.columns import as_text
from sitekind.errors import InputError
from sitekind.names.classifier import OPTIONS
from sitekind.options import build
from sitekind.pages.classifier import PageClassifier
from sitekind.pages.files import files_in, is_table_path, pages_in, pages_of_unit, units_of
from sitekind.pages.page import Page, PageResult
from sitekind.parallel import map_in_order
from sitekind.tables.answered import beside
from sitekind.tables.layout import Named
from sitekind.tables.memory import by_column, is_table
from sitekind.tables.read import STDIN, Source, open_batches

_TEXTS = ("html", "title", "description", "text")
_NAMES = ("domain", "url")
_COLUMNS = Named([*_NAMES, *_TEXTS])
_JOB_PAGES, _JOB_BYTES = 100, 8 << 20
_UNIT_ROWS = 5_000  # for one task of a cluster
_JOBS_AT_HOME = 12  # which are done sooner than other processes could start

Job = tuple[pl.DataFrame, list[Page]]
"""Some pages, and the columns of their table if they come from one."""

_classifier_of_worker: PageClassifier


def classify_pages(pages: Any, **options: Any) -> pl.DataFrame:
    """Classify many pages: a row for each, in order. The options are `PageClassifier`'s.

    `pages` is a path or a list of them: HTML files, folders, WARC or WET archives, or tables. Or it
    is a table in memory, with any of the columns domain, url, title, description, text and html.
    """
    classifier = build(PageClassifier, options)
    if is_table(pages):
        jobs = _table_jobs(iter([_in_memory(pages)]), "The table")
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
        return _answers(_table_jobs(_table_batches(tables), tables[0].label), classifier)
    pages = (
        page
        for source in sources
        for path in files_in(str(source.path))
        for page in pages_in(path, source.encoding)
    )
    return _answers(((pl.DataFrame(), job) for job in _in_jobs(pages)), classifier)


def _on_ray(
    address: str, sources: Sequence[Source], are_tables: bool, classifier: PageClassifier
) -> Iterator[pl.DataFrame]:
    options = {name: getattr(classifier, name) for name in OPTIONS}

    def start() -> Work:
        own = PageClassifier(**options)
        if are_tables:
            return lambda part: _answers(_table_jobs(part.batches(), str(part.path)), own)
        return lambda files: _answers(
            ((pl.DataFrame(), job) for job in _in_jobs(pages_of_unit(files))), own
        )

    return on_ray(
        address, parts_of(sources, _UNIT_ROWS) if are_tables else units_of(sources), start
    )


def _table_batches(tables: Sequence[Source]) -> Iterator[pl.DataFrame]:
    schema = None
    for source in tables:
        with open_batches(source, _COLUMNS) as batches:
            for batch in batches:
                if batch.schema != (schema := schema or batch.schema):
                    raise InputError(
                        f"{source.label} has other columns than {tables[0].label}. Run them apart."
                    )
                yield batch


def _in_memory(given: Any) -> pl.DataFrame:
    """A table whose cells stay as they are, since HTML may be bytes or text."""
    given = by_column(given)
    if not hasattr(given, "items"):
        return given.collect() if isinstance(given, pl.LazyFrame) else pl.DataFrame(given)
    return pl.DataFrame(
        [pl.Series(str(title), list(cells), pl.Object) for title, cells in given.items()]
    )


def _table_jobs(batches: Iterator[pl.DataFrame], label: str) -> Iterator[Job]:
    for batch in batches:
        titles = {
            title.strip().casefold(): title for title in batch.columns if _COLUMNS.fits(title)
        }
        if not titles:
            raise InputError(
                f"{label} has none of the columns {', '.join(_COLUMNS.columns)}. "
                f"Its columns are: {', '.join(batch.columns)}."
            )
        pages = (
            _page_of(dict(zip(titles, row, strict=True)))
            for row in batch.select(titles.values()).iter_rows()
        )
        start = 0
        for job in _in_jobs(pages):
            yield batch.slice(start, len(job)), job
            start += len(job)


def _page_of(row: dict[str, Any]) -> Page:
    name = next(filter(None, (as_text(row.get(title)) for title in _NAMES)), None)
    texts: dict[str, Any] = {
        title: as_text(row[title]) or "" for title in _TEXTS[1:] if title in row
    }
    html = row.get("html")
    return Page(name, html if isinstance(html, bytes) else as_text(html), name, **texts)


def _in_jobs(pages: Iterable[Page]) -> Iterator[list[Page]]:
    """Lists of a size that is worth sending to another process. There is at least one."""
    job: list[Page] = []
    size = 0
    for page in pages:
        if len(job) == _JOB_PAGES or size > _JOB_BYTES:
            yield job
            job, size = [], 0
        job.append(page)
        size += len(page.html or "")
    yield job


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

        options = {name: getattr(classifier, name) for name in OPTIONS}
        pool = partial(ProcessPoolExecutor, initializer=_start_worker, initargs=(options,))
        yield from map_in_order(_rows, chain(first, jobs), pool)


def _start_worker(options: dict[str, Any]) -> None:
    global _classifier_of_worker
    _classifier_of_worker = PageClassifier(**options)


def _rows(pages: list[Page], classifier: PageClassifier | None = None) -> list[PageResult]:
    return (classifier or _classifier_of_worker).classify_all(pages)
