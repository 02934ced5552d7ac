"""Running the batch code of one machine on many, with Ray Data."""

import io
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from sitekind.errors import InputError, SitekindError
from sitekind.extras import needing_extra
from sitekind.tables.answered import answered
from sitekind.tables.parquet import Part, is_parquet, parquet_parts
from sitekind.tables.read import STDIN, Source

LOCAL = "local"
"""As an address, a new cluster on this machine."""

_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_BACKEND_LOG_LEVEL": "fatal"}
_KEPT_LOCAL = {
    # Whoever reaches a cluster's ports can run code on it. This keeps them on loopback.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Even with statistics off, Ray asks the clouds' metadata services where it is. With a proxy
    # that is no address, those requests fail before they connect.
    "http_proxy": "http://",
    "no_proxy": "localhost,127.0.0.1",
}

Work = Callable[[Any], Iterable[pl.DataFrame]]


def tables_on_ray(
    address: str,
    source: Source | None,
    load: Callable[[], Callable[[pl.DataFrame], pl.DataFrame]],
    given: str = "",
) -> Iterator[pl.DataFrame]:
    """As `answered`, for Parquet files. Each worker calls `load` once."""

    def start() -> Work:
        answer = load()
        return lambda part: answered(part.batches(), answer, given)

    return on_ray(address, parts_of([source]), start)


def parts_of(sources: Sequence[Source | None], rows: int | None = None) -> list[Part]:
    paths = [each.path for each in sources if each and each.path != STDIN and is_parquet(each.path)]
    if len(paths) < len(sources):
        raise InputError("With --ray, a table is a Parquet file, a folder of them, or a pattern.")
    return list(parquet_parts(paths, rows))


def on_ray(address: str, units: Sequence[Any], start: Callable[[], Work]) -> Iterator[pl.DataFrame]:
    """The batches of each unit, in order. A lost worker's unit is done again."""
    if Path(address).exists() and address not in (LOCAL, "auto"):
        raise InputError(f"--ray took {address} for its address. Put --ray after the paths.")
    is_local = address == LOCAL
    settings: dict[str, Any] = {
        "include_dashboard": False,
        "num_cpus": pl.thread_pool_size(),
        "num_gpus": 0,
    }
    with _environment(_QUIET | (_KEPT_LOCAL if is_local else {})):
        with needing_extra():
            import pyarrow  # noqa: F401
            import ray
            import ray.data

        try:
            quietly: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
            ray.init(address, **quietly, **(settings if is_local else {}))
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise InputError(f"Cannot reach Ray at {address}: {error}") from error
    try:
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        workers = max(1, min(len(units), int(ray.cluster_resources().get("CPU", 1))))
        numbers = ray.data.from_items(list(range(len(units))), override_num_blocks=len(units))
        results = numbers.map_batches(
            _Worker,
            fn_constructor_args=(start, units),
            batch_size=None,
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
            num_cpus=1,
            runtime_env={"env_vars": {"POLARS_MAX_THREADS": "1"}},
        )
        for row in results.iter_rows():
            if row["error"]:
                raise InputError(row["error"])
            yield pl.read_ipc(io.BytesIO(row["rows"]))
    finally:
        ray.shutdown()


@contextmanager
def _environment(changes: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            del os.environ[name]
        os.environ.update({name: before[name] for name in changes if name in before})


class _Worker:
    """Rows travel as Polars' own bytes, so that no type changes on the way."""

    def __init__(self, start: Callable[[], Work], units: Sequence[Any]) -> None:
        self._start, self._units = start, units
        self._work: Work | None = None

    def __call__(self, numbers: dict[str, Any]) -> Iterator[Any]:
        import pyarrow as pa

        def row(rows: bytes, error: str) -> Any:
            return pa.table({"rows": pa.array([rows], pa.large_binary()), "error": [error]})

        try:
            self._work = self._work or self._start()
            for number in numbers["item"]:
                for batch in self._work(self._units[number]):
                    yield row(batch.write_ipc(None, compression="lz4").getvalue(), "")
        except SitekindError as error:
            yield row(b"", str(error))
