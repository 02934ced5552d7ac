"""Judging each row with a model that has not learned from it."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitekind.cleaning.models import identities, trained
from sitekind.cleaning.rows import Labelled, has_text
from sitekind.errors import InputError
from sitekind.extras import needing_extra
from sitekind.model.batches import Rows
from sitekind.model.decisions import rounded
from sitekind.texts.classifier import Classifier
from sitekind.training.options import AUTO, TrainOptions

log = logging.getLogger("sitekind.training")

_VAL_SHARE, _LEAST_VAL, _MOST_VAL = 0.06, 60, 3_000
_DOUBTFUL = 0.5  # the doubt, at first look, from which the judges do not learn from a row
_LEAST_FOR_LOOK = 200  # rows. Half of fewer teach too little to judge the rest by
_SLICE_CELLS, _FITTED_CELLS = 5_000_000, 1_000_000


@dataclass(frozen=True)
class Judged:
    data: Labelled
    """The rows that could be judged: those with a text, in a class of two rows or more."""
    rows: pl.DataFrame
    """For each, its `label` and `fold`, the model's `guess` and its `confidence`, the label's
    own `probability` and `rank`, and the best other label, its `rival`, with `rival_probability`.
    `doubt` is how likely the label is to be wrong, and `support` how likely the guess is to be
    true, both in view of the label. An outlier has only the first two."""
    models: list[Classifier]
    """For each fold."""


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
    share = np.clip(_VAL_SHARE * len(data), _LEAST_VAL, _MOST_VAL) / len(data)
    is_val = (luck // (2 * folds) % 1_000 < 1_000 * share) & (share <= 0.2)
    split = pl.Series(np.where(is_val, "val", "train"))
    family = "ngram" if options.model == AUTO else options.model
    settings = replace(options, model=family, quiet=True, min_class_rows=1)

    def can_learn(fold: NDArray[Any]) -> bool:
        rests = (pl.Series((fold != each) & ~is_val) for each in np.unique(fold))
        return all(data.labels.filter(rest).n_unique() > 1 for rest in rests)

    if not can_learn(luck % folds):
        raise InputError(
            f"{data.called} has too few different {'groups' if options.group else 'texts'} in "
            "its classes. Without one of the folds, fewer than two classes are left to learn from."
        )

    def judged(fold: NDArray[Any], count: int, is_learned: pl.Series, title: str) -> Judged:
        models = []
        for number in range(count):
            with showing_progress(not options.quiet):
                log.info("%s %d of %d", title, number + 1, count)
            learned = is_learned & pl.Series(fold != number)
            models.append(trained(settings, (data.filter(learned), split.filter(learned))))
        return Judged(data, _judge(models, data, fold), models)

    is_learned, half = pl.repeat(True, len(data), eager=True), luck // folds % 2
    if family == "ngram" and len(data) >= _LEAST_FOR_LOOK and can_learn(half):
        # Wrong labels mislead the judges too, so a quick family first looks for the worst.
        rows = judged(half, 2, is_learned, "first look, half").rows
        is_odd = (pl.col("doubt") >= _DOUBTFUL).fill_null(False)
        # Val stays whole, so that confidence stays calibrated, and a class keeps most of its rows.
        is_odd &= pl.lit(split == "train") & (is_odd.mean().over("label") < 0.5)
        is_learned = ~rows.select(is_odd).to_series()
    return judged(luck % folds, folds, is_learned, "fold")


def _judge(models: list[Classifier], data: Labelled, fold: NDArray[Any]) -> pl.DataFrame:
    from sitekind.cleaning.noise import Noise

    labels = data.labels.unique().sort()
    places = data.labels.cast(pl.Enum(labels)).to_physical().to_numpy().astype(np.intp)

    def answers(rows: Rows) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """These rows' probabilities, and which of the rows can be judged by them."""
        found = np.zeros((len(rows), len(labels)), np.float32)
        is_judged = np.zeros(len(rows), bool)
        for number, model in enumerate(models):
            own = np.flatnonzero(fold[rows] == number)
            known = pl.Series(model.labels).cast(pl.Enum(labels)).to_physical().to_numpy()
            given = model.predict_proba(data.columns(model.columns)[rows[own]])
            found[np.ix_(own, known)] = np.nan_to_num(given)
            # A label that only this fold has was not learned, which says nothing against it.
            is_judged[own] = ~np.isnan(given[:, 0]) & np.isin(places[rows[own]], known)
        return found, is_judged

    everyone, cells = np.arange(len(data)), len(data) * len(labels)
    sample = np.random.default_rng(0).permutation(everyone)[: _FITTED_CELLS // len(labels)]
    found, is_judged = answers(sample)
    noise, parts = Noise(found[is_judged], places[sample][is_judged]), []
    for rows in np.array_split(everyone, 1 + cells // _SLICE_CELLS):
        (found, is_judged), place = answers(rows), places[rows]
        at, guess, truths = np.arange(len(rows)), found.argmax(1), noise.truths(found, place)
        own = found[at, place]
        others = np.where(np.arange(len(labels)) == place[:, None], 0, found)
        columns = {
            "rival": labels.gather(others.argmax(1)),
            "rival_probability": others.max(1),
            "guess": labels.gather(guess),
            "confidence": rounded(found.max(1)),
            "probability": own.astype(np.float64),
            "rank": 1 + (found > own[:, None]).sum(1),
            "doubt": 1 - truths[at, place],
            "support": truths[at, guess],
        }
        parts.append(pl.DataFrame(columns).select(pl.when(pl.Series(is_judged)).then(pl.all())))
    return data.marks.select("row", "label", fold=pl.Series(fold)).hstack(pl.concat(parts))
