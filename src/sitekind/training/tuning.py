"""Searching a grid of options."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import product
from typing import Any

import polars as pl

from sitekind.errors import InputError
from sitekind.scoring.evaluation import read_truths
from sitekind.tables.layout import Named
from sitekind.tables.memory import as_table
from sitekind.texts.classifier import Classifier
from sitekind.texts.fields import columns_of, with_titles
from sitekind.texts.seen import Seen, identify
from sitekind.training import pipeline
from sitekind.training.calibration import MIN_VAL_ROWS
from sitekind.training.dataset import Dataset
from sitekind.training.families import FAMILIES
from sitekind.training.options import AUTO, TrainOptions

log = logging.getLogger(__name__)

MAX_COMBINATIONS = 1_000


@dataclass(frozen=True)
class Tuning:
    table: pl.DataFrame
    """A row for each combination, best first, with its `score` and its training `seconds`."""
    best: Classifier
    """Only this one was scored on the test rows."""


def search(
    table: Any, options: TrainOptions, grid: Mapping[str, Sequence[Any]], benchmark: Any
) -> Tuning:
    trials = _trials(options, grid)
    with pipeline.showing_progress(not options.quiet):
        data, teacher = pipeline.read(table, options)
        judged, called = data.part("val"), "val"
        if benchmark is not None:
            data, judged = _with_benchmark(data, benchmark, options)
            called = "the benchmark"
        elif len(judged[0]) < MIN_VAL_ROWS:
            raise InputError(
                f"Val has {len(judged[0])} rows, too few to compare models on. Give a --benchmark "
                "file, or more rows."
            )
        data = pipeline.with_teacher(data, teacher, options)
        rows, best, highest = [], None, -1.0
        for number, (values, trial) in enumerate(trials, 1):
            log.info("trying %d of %d: %s", number, len(trials), values)
            start = time.monotonic()
            fitted = pipeline.fit(data, trial)
            seconds = round(time.monotonic() - start, 1)
            merit = float(pipeline.merits(fitted.classifier, *judged).mean())
            rows.append({**values, "score": round(merit, 4), "seconds": seconds})
            if merit > highest:
                best, highest = fitted, merit
        assert best is not None
        choice = f"the best of {len(trials)} by {pipeline.measure_of(data)} on {called}"
        ranked = pl.DataFrame(rows, infer_schema_length=None).sort(
            "score", descending=True, maintain_order=True
        )
        return Tuning(ranked, pipeline.finish(data, best, choice))


def _trials(
    options: TrainOptions, grid: Mapping[str, Sequence[Any]]
) -> list[tuple[dict[str, Any], TrainOptions]]:
    """Each combination as it is shown, and as options. Any bad one fails before training starts."""
    if options.model == AUTO:
        raise InputError(f"Tuning needs a family: --model {', '.join(FAMILIES)}.")
    defaults = {
        each.name: each.default for each in fields(options) if not each.metadata.get("of_table")
    }
    usual = FAMILIES[options.model].grid
    grid = grid or {name: usual[name] for name in usual if getattr(options, name) == defaults[name]}
    for name, values in grid.items():
        if name not in defaults or name == "quiet":
            raise InputError(f'"{name}" is not an option of a model, so it cannot be in the grid.')
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise InputError(f"The grid needs a list of values for {name}, not {values!r}.")
    if math.prod(map(len, grid.values())) > MAX_COMBINATIONS:
        raise InputError(f"The grid has over {MAX_COMBINATIONS:,} combinations.")
    trials = [
        replace(options, **dict(zip(grid, values, strict=True)))
        for values in product(*grid.values())
    ]
    return [({name: _shown(getattr(trial, name)) for name in grid}, trial) for trial in trials]


def _shown(value: Any) -> Any:
    return ",".join(map(str, value)) if isinstance(value, tuple) else value


def _with_benchmark(
    data: Dataset, given: Any, options: TrainOptions
) -> tuple[Dataset, tuple[pl.DataFrame, pl.DataFrame]]:
    """The dataset without the benchmark's rows, which are often a reviewed sample of it."""
    titles = columns_of(data.fields)
    named = [*titles, *(head.column for head in data.heads), *filter(None, [options.group])]
    whole, called = as_table(given, Named(named))
    table = with_titles(whole, titles, called, optional=options.group)
    marks = identify(table, data.fields, options.group).with_columns(
        **{
            head.name: read_truths(whole, head, head.column, options.tag_separator, called)
            for head in data.heads
        }
    )
    usable = marks["content"].is_not_null() & marks[data.heads[-1].name].is_not_null()
    if not usable.any():
        raise InputError(f"{called} has no row with both a text and a label.")
    data = data.without(Seen.of(marks).has(data.marks), "benchmark")
    if data.part("train")[0].is_empty():
        raise InputError(f"Every train row is also in {called}, which leaves none to learn from.")
    return replace(data, inherited=Seen.of(marks, True)), (
        table.filter(usable),
        marks.filter(usable),
    )
