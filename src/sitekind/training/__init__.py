"""Making model folders. Beyond this file and `options`, it needs the `train` extra."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sitekind.extras import needing_extra
from sitekind.options import build

if TYPE_CHECKING:
    from sitekind.texts.classifier import Classifier
    from sitekind.training.tuning import Tuning


def train(table: Any, **options: Any) -> "Classifier":
    """Train, calibrate and score a classifier. The options are `TrainOptions`'.

    `table` is a path, a Polars, pandas or Arrow table, a mapping of columns or a list of rows.
    """
    from sitekind.training.options import TrainOptions

    asked = build(TrainOptions, options)
    with needing_extra():
        from sitekind.training.pipeline import train_on

        return train_on(table, asked)


def tune(
    table: Any,
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    benchmark: Any = None,
    **options: Any,
) -> "Tuning":
    """Train with each combination of the grid's values, and keep the best.

    They are scored on val, or on a `benchmark` table. The options are `TrainOptions`'.
    """
    from sitekind.training.options import TrainOptions

    asked = build(TrainOptions, {"model": "cnn", **options})
    with needing_extra():
        from sitekind.training.tuning import search

        return search(table, asked, grid or {}, benchmark)
