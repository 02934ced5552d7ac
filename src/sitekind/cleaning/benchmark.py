"""The fixed rows on which the loop is scored."""

from dataclasses import replace
from typing import Any

import polars as pl

from sitekind.cleaning.decisions import Decision, decided, typed_into
from sitekind.cleaning.models import identities, read_for_training
from sitekind.cleaning.rows import Labelled, has_text
from sitekind.cleaning.sheet import read_sheet, sheet_of
from sitekind.errors import InputError
from sitekind.tables.layout import Named, has_column
from sitekind.tables.memory import as_table
from sitekind.texts.labels import folded
from sitekind.training import splits
from sitekind.training.options import TrainOptions

_LEAST_BENCHMARK = 20


def draw_benchmark(table: Any, count: int, **options: Any) -> pl.DataFrame:
    """A random sample as a sheet for review. The options are `TrainOptions`'.

    It has no suggestions, which would lean the reviewer toward the model.
    """
    data, settings = read_for_training(table, options)
    data = data.filter(data.labels.is_not_null() & has_text(data))
    data = data.filter(folded(data.marks["text"]).is_first_distinct())
    if not _LEAST_BENCHMARK <= count <= len(data) // 2:
        raise InputError(
            f"A benchmark takes from {_LEAST_BENCHMARK} rows to half of the table's {len(data):,}."
        )
    order = pl.int_range(len(data), eager=True).sample(count, shuffle=True, seed=settings.seed)
    return sheet_of(data.take(order))


def read_benchmark(
    source: Labelled, options: TrainOptions, given: Any, decisions: dict[str, Decision]
) -> tuple[Labelled, dict[str, Decision], str]:
    """The rows to score on, any decisions that are typed into their sheet, and what they are."""
    typed: dict[str, Decision] = {}
    if given is None:
        rows = source.filter(splits.assign(identities(source, options)["key"], None) == "test")
        about = (
            "of the test split, as the table has them. A reviewed --benchmark is a truer measure"
        )
    elif _is_sheet(given):
        sheet = read_sheet(given)
        typed, keys = {each.key: each for each in typed_into(sheet)}, set(sheet["key"])
        if waiting := len(keys - decisions.keys() - typed.keys()):
            raise InputError(
                f"{waiting:,} rows of the benchmark have no decision. Finish its review, and give "
                "the file of decisions with --decisions."
            )
        own = source.keys()
        drawn = own.is_in(list(keys)) & own.is_first_distinct()
        rows, about = decided(source.filter(drawn), decisions | typed)[0], "of the drawn benchmark"
    else:
        columns = {name: getattr(options, name) for name in ("text", "domain", "label")}
        rows, about = read_for_training(given, columns)[0], "of the benchmark"
        missing = [title for title in (options.group, options.tags) if title]
        absent = [t for t in missing if not has_column(t, rows.table.columns)]
        rows = replace(
            rows, table=rows.table.with_columns(pl.lit(None, pl.String).alias(t) for t in absent)
        )
    rows = rows.filter(rows.labels.is_not_null() & has_text(rows))
    if len(rows) < _LEAST_BENCHMARK:
        raise InputError(
            f"There are {len(rows)} rows to score on, and it takes {_LEAST_BENCHMARK}. Give a "
            "larger --benchmark, or draw one from this table."
        )
    return rows, typed, f"The scores are on {len(rows):,} rows {about}."


def _is_sheet(given: Any) -> bool:
    titles = as_table(given, Named(["key", "decision"]))[0].columns
    return all(has_column(name, titles) for name in ("key", "decision"))
