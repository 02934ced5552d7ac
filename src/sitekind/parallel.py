"""Using every core. ONNX Runtime and Polars release the GIL, so threads mostly do."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

Job = TypeVar("Job")
Result = TypeVar("Result")
Rows = TypeVar("Rows", pl.Series, pl.DataFrame)


def map_in_order(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    pool_of: Callable[[int], Executor] = ThreadPoolExecutor,
) -> Iterator[Result]:
    """Like `map`, on every core, taking jobs only a little ahead of the results."""
    workers = pl.thread_pool_size()  # which follows CPU affinity, quotas and POLARS_MAX_THREADS
    with pool_of(workers) as pool:
        running: deque[Future[Result]] = deque()
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def map_slices(work: Callable[[Rows], pl.DataFrame], rows: Rows, size: int) -> pl.DataFrame:
    """`work` on all the rows, at most `size` at a time, on every core."""
    if len(rows) <= size:
        return work(rows)
    return pl.concat(map_in_order(work, (rows.slice(at, size) for at in range(0, len(rows), size))))
