"""Pages and tables of pages, cut into jobs for one process each."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from sitekind.columns import as_text
from sitekind.errors import InputError
from sitekind.pages.page import Page
from sitekind.tables.layout import Named
from sitekind.tables.memory import by_column
from sitekind.tables.read import Source, open_batches

_TEXTS = ("html", "title", "description", "text")
_NAMES = ("domain", "url")
_COLUMNS = Named([*_NAMES, *_TEXTS])
_JOB_PAGES, _JOB_BYTES = 100, 8 << 20
Job = tuple[pl.DataFrame, list[Page]]
"""Some pages, and the columns of their table if they come from one."""


def table_batches(tables: Sequence[Source]) -> Iterator[pl.DataFrame]:
    schema = None
    for source in tables:
        with open_batches(source, _COLUMNS) as batches:
            for batch in batches:
                if batch.schema != (schema := schema or batch.schema):
                    raise InputError(
                        f"{source.label} has other columns than {tables[0].label}. Run them apart."
                    )
                yield batch


def in_memory(given: Any) -> pl.DataFrame:
    """A table whose cells stay as they are, since HTML may be bytes or text."""
    given = by_column(given)
    if not hasattr(given, "items"):
        return given.collect() if isinstance(given, pl.LazyFrame) else pl.DataFrame(given)
    return pl.DataFrame(
        [pl.Series(str(title), list(cells), pl.Object) for title, cells in given.items()]
    )


def page_jobs(pages: Iterable[Page]) -> Iterator[Job]:
    return ((pl.DataFrame(), job) for job in _in_jobs(pages))


def table_jobs(batches: Iterator[pl.DataFrame], label: str) -> Iterator[Job]:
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
