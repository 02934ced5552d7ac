"""Training a model on a labelled table as it now stands."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from sitekind.cleaning.rows import Labelled, read_labelled
from sitekind.errors import InputError
from sitekind.extras import needing_extra
from sitekind.model.spec import Field
from sitekind.options import build
from sitekind.texts.classifier import Classifier
from sitekind.texts.seen import identify
from sitekind.training.options import TrainOptions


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


def _titles(options: TrainOptions) -> list[str]:
    return [*options.columns, *filter(None, (options.group, options.tags))]
