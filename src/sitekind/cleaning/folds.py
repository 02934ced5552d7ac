"""Judging each row with a model that has not learned from it."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from sitekind.cleaning.rows import Labelled, has_text, read_labelled
from sitekind.errors import InputError
from sitekind.extras import needing_extra
from sitekind.model.decisions import rounded
from sitekind.model.spec import Field
from sitekind.options import build
from sitekind.texts.classifier import Classifier
from sitekind.texts.seen import identify
from sitekind.training.options import AUTO, TrainOptions

log = logging.getLogger("sitekind.training")

_VAL_SHARE, _LEAST_VAL, _MOST_VAL = 0.06, 60, 3_000
_ODD = 0.15  # of the guess's probability, below which a label is not learned from again
_SLICE_CELLS = 20_000_000


@dataclass(frozen=True)
class Judged:
    data: Labelled
    """The rows that could be judged: those with a text, in a class of two rows or more."""
    rows: pl.DataFrame
    """For each, its `label` and `fold`, the model's `guess` and its `confidence`, the label's
    own `probability` and `rank`, and the best other label, its `rival`, with `rival_probability`.
    An outlier has only the first two."""
    models: list[Classifier]
    """For each fold."""


def read_for_training(given: Any, options: Mapping[str, Any]) -> tuple[Labelled, TrainOptions]:
    settings = build(TrainOptions, options)
    if not settings.label:
        raise InputError("Name the column of labels, with --label. Tags cannot be audited.")
    if settings.teacher is not None:
        raise InputError("A teacher may have learned the very labels to check. Leave it out.")
    shown = [*settings.text, *filter(None, [settings.domain])]
    return read_labelled(given, settings.label, shown, _titles(settings)), settings


def identities(data: Labelled, options: TrainOptions) -> pl.DataFrame:
    """As `identify` gives them."""
    fields = [Field("", "letters", column=each) for each in options.text]
    fields += [Field("", "letters", column=d, part="name") for d in filter(None, [options.domain])]
    return identify(data.columns(_titles(options)), fields, options.group)


def trained(options: TrainOptions, *parts: tuple[Labelled, pl.Series | str]) -> Classifier:
    """A model of these rows as they are now labelled, each with its split."""
    with needing_extra():
        from sitekind.training.pipeline import train_on

    tables = (
        data.columns(_titles(options)).with_columns(
            data.labels.alias(str(options.label)), split=pl.lit(split)
        )
        for data, split in parts
    )
    table = pl.concat(tables, how="vertical_relaxed")
    return train_on(
        table, replace(options, min_class_rows=options.min_class_rows or 1, merge_labels=True)
    )


def out_of_fold(data: Labelled, options: TrainOptions, folds: int) -> Judged:
    """Rows of one text or group share a fold, so that none is judged by its twin."""
    with needing_extra():
        from sitekind.training.pipeline import showing_progress

    data = data.filter(data.labels.is_not_null() & has_text(data))
    sizes = data.marks.select(pl.len().over("label")).to_series()
    data = data.filter(sizes >= max(2, options.min_class_rows or 0))
    if data.labels.n_unique() < 2 or len(data) < 4 * folds:
        raise InputError(
            f"{data.called} has {len(data):,} rows with a text in {data.labels.n_unique():,} "
            f"classes of two rows or more. It takes {4 * folds} rows in two classes."
        )
    marks = identities(data, options)
    luck = marks["group"].fill_null(marks["content"]).fill_null(0).to_numpy()
    fold, share = luck % folds, np.clip(_VAL_SHARE * len(data), _LEAST_VAL, _MOST_VAL) / len(data)
    is_val = (luck // folds % 1_000 < 1_000 * share) & (share <= 0.2)
    split = pl.Series(np.where(is_val, "val", "train"))
    family = "ngram" if options.model == AUTO else options.model
    settings = replace(options, model=family, quiet=True, min_class_rows=1)

    # Wrong labels mislead the judges too, so a quick family learns again without the worst.
    is_learned = pl.repeat(True, len(data), eager=True)
    for turn in range(2 if family == "ngram" else 1):
        models, parts = [], []
        for number in range(folds):
            with showing_progress(not options.quiet):
                log.info("%sfold %d of %d", "again, " * turn, number + 1, folds)
            own = pl.Series(fold == number)
            learned = is_learned & ~own
            models.append(trained(settings, (data.filter(learned), split.filter(learned))))
            parts.append(_judge(models[-1], data.filter(own)).with_columns(fold=number))
        rows = pl.concat(parts).sort("row")
        is_odd = (pl.col("probability") < _ODD * pl.col("confidence")).fill_null(False)
        # Val stays whole, so that confidence stays calibrated, and a class keeps most of its rows.
        is_odd &= pl.lit(split == "train") & (is_odd.mean().over("label") < 0.5)
        is_learned = ~rows.select(is_odd).to_series()
    return Judged(data, rows, models)


def _titles(options: TrainOptions) -> list[str]:
    return [*options.columns, *filter(None, (options.group, options.tags))]


def _judge(model: Classifier, data: Labelled) -> pl.DataFrame:
    labels, table, parts = pl.Series(model.labels), data.columns(model.columns), []
    size = _SLICE_CELLS // len(labels)
    for start in range(0, max(1, len(data)), size):
        marks = data.marks.slice(start, size).select("row", "label")
        found = model.predict_proba(table.slice(start, size))
        place = marks["label"].cast(pl.Enum(labels), strict=False).to_physical()
        own = found[np.arange(len(found)), place.fill_null(0).to_numpy()]
        others = np.where(
            np.arange(len(labels)) == place.fill_null(0).to_numpy()[:, None], 0, found
        )
        answers = pl.DataFrame(
            {
                "rival": labels.gather(others.argmax(1)),
                "rival_probability": others.max(1),
                "guess": labels.gather(found.argmax(1)),
                "confidence": rounded(found.max(1)),
                "probability": own.astype(np.float64),
                "rank": 1 + (found > own[:, None]).sum(1),
            }
        )
        # A label that only this fold has was not learned, which says nothing against it.
        is_judged = pl.col("confidence").is_not_nan() & place.is_not_null()
        parts.append(marks.hstack(answers.select(pl.when(is_judged).then(pl.all()))))
    return pl.concat(parts)
