"""Figures from true labels and a model's answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitekind import metrics

TOP = 5
_RESAMPLES = 400
_BINS = 10

Interval = tuple[float, float]
"""A 95% confidence interval."""


@dataclass(frozen=True)
class ClassScores:
    label: str
    rows: int
    precision: float | None
    """None if the label was never given."""
    recall: float | None
    """None if no row has the label."""
    f1: float


@dataclass(frozen=True)
class Confusion:
    label: str
    guess: str | None
    """None for an outlier."""
    rows: int


@dataclass(frozen=True)
class Band:
    """Some rows, picked by their confidence."""

    confidence: float
    share: float
    accuracy: float


@dataclass(frozen=True)
class LabelScores:
    """Of `best_guess`. An outlier counts as wrong."""

    rows: int
    accuracy: float
    accuracy_interval: Interval
    commonest_share: float
    """The accuracy of always giving the commonest label."""
    macro_f1: float
    macro_f1_interval: Interval
    top_k: dict[int, float]
    calibration_error: float | None
    answered: float
    """The share of rows that get a `label`."""
    precision: float | None
    """The share of those that are right."""
    outliers: int
    floor: float
    list_recall: float
    """How often the true label is among those above the floor."""
    list_length: float
    classes: list[ClassScores]
    """Weakest first."""
    confusions: list[Confusion]
    """The cells of the confusion matrix that are not empty, largest first."""
    reliability: list[Band]
    """Bins of equal width, each with its mean confidence."""
    coverage: list[Band]
    """The rows at or above each of a series of confidences."""


@dataclass(frozen=True)
class TagScores:
    """Of `tags`, pooled over all rows unless called macro."""

    rows: int
    precision: float | None
    recall: float | None
    micro_f1: float
    micro_f1_interval: Interval
    macro_f1: float
    beta: float
    f_beta: float
    precision_at_1: float | None
    """Over the rows that have a tag, as is the next."""
    recall_at_5: float | None
    mean_length: float
    outliers: int
    classes: list[ClassScores]
    """Weakest first."""


def score_labels(rows: pl.DataFrame, label_count: int, floor: float) -> LabelScores:
    """From the answers, with each row's `truth` and its `top_labels`."""
    truth = pl.col("truth")
    rows = rows.with_columns(right=truth.eq_missing(pl.col("best_guess")))
    cells = _cells(rows)
    known = rows.drop_nulls("confidence")
    classes = _classes(rows["truth"], rows["best_guess"], rows.filter("right")["truth"])
    figures = rows.select(
        commonest_share=truth.unique_counts().max() / pl.len(),
        answered=pl.col("label").is_not_null().mean(),
        precision=(pl.col("label") == truth).mean(),
        outliers=pl.col("outlier").sum(),
        list_recall=pl.col("labels").list.contains(truth).mean(),
        list_length=pl.col("labels").list.len().mean(),
    )
    confidence, right = known["confidence"].to_numpy(), known["right"].to_numpy()
    accuracy, macro_f1 = score_guesses(rows["truth"], rows["best_guess"])
    return LabelScores(
        rows=len(rows),
        accuracy=accuracy[0],
        accuracy_interval=accuracy[1],
        macro_f1=macro_f1[0],
        macro_f1_interval=macro_f1[1],
        top_k={
            k: rows.select(pl.col("top_labels").list.head(k).list.contains(truth).mean()).item()
            for k in (2, 3, TOP)
            if k < label_count
        },
        calibration_error=metrics.calibration_error(confidence, right) if len(known) else None,
        floor=floor,
        classes=classes,
        confusions=[Confusion(*cell) for cell in cells.rows()],
        reliability=_reliability(known),
        coverage=_coverage(known, len(rows)),
        **figures.row(0, named=True),
    )


def score_guesses(truth: pl.Series, guesses: pl.Series) -> list[tuple[float, Interval]]:
    """The accuracy and the macro-F1 of any model's guesses, each with its interval."""
    right = truth.eq_missing(guesses)
    macro_f1 = _macro_f1(_classes(truth, guesses, truth.filter(right)))
    cells = _cells(pl.DataFrame({"truth": truth, "best_guess": guesses}))
    return [
        (int(right.sum()) / len(right), metrics.share_interval(int(right.sum()), len(right))),
        (macro_f1, _macro_f1_interval(cells, macro_f1)),
    ]


def score_tags(rows: pl.DataFrame, beta: float) -> TagScores:
    """From the answers, with each row's `truth` and its `top_tags`."""
    truth = pl.col("truth")
    rows = rows.with_columns(hits=truth.list.set_intersection("tags"))
    counts = rows.select(pl.col("hits", "tags", "truth").list.len().cast(pl.Int64))
    hits, given, true = counts.sum().row(0)
    kinds = counts.group_by(counts.columns).len().sort(counts.columns).to_numpy()
    resampled = _resampled(kinds[:, -1]) @ kinds[:, :-1]
    classes = _classes(*(rows[name].explode() for name in ("truth", "tags", "hits")))
    ranked = rows.filter(truth.list.len() > 0).select(
        precision_at_1=truth.list.set_intersection(pl.col("top_tags").list.head(1))
        .list.len()
        .mean(),
        recall_at_5=(truth.list.set_intersection("top_tags").list.len() / truth.list.len()).mean(),
    )
    return TagScores(
        rows=len(rows),
        precision=hits / given if given else None,
        recall=hits / true if true else None,
        micro_f1=float(metrics.f_score(hits, given, true)),
        micro_f1_interval=_interval(metrics.f_score(*resampled.T)),
        macro_f1=_macro_f1(classes),
        beta=beta,
        f_beta=float(metrics.f_score(hits, given, true, beta)),
        mean_length=given / len(rows),
        outliers=int(rows["outlier"].sum()),
        classes=classes,
        **ranked.row(0, named=True),
    )


def _cells(rows: pl.DataFrame) -> pl.DataFrame:
    counted = rows.group_by("truth", "best_guess").len()
    return counted.sort("len", "truth", "best_guess", descending=[True, False, False])


def _classes(*columns: pl.Series) -> list[ClassScores]:
    true, given, hits = (dict(column.drop_nulls().value_counts().rows()) for column in columns)
    classes = []
    for label in true | given:
        right, said, rows = hits.get(label, 0), given.get(label, 0), true.get(label, 0)
        precision, recall = right / said if said else None, right / rows if rows else None
        f1 = float(metrics.f_score(right, said, rows))
        classes.append(ClassScores(label, rows, precision, recall, f1))
    return sorted(classes, key=lambda each: (not each.rows, each.f1, -each.rows, each.label))


def _macro_f1(classes: list[ClassScores]) -> float:
    """Over the labels that are true of some row, or given to one."""
    return float(np.mean([each.f1 for each in classes] or [0]))


def _macro_f1_interval(cells: pl.DataFrame, macro_f1: float) -> Interval:
    # Number 0 is for outliers, which have no guess.
    numbers = pl.concat([cells["truth"], cells["best_guess"]]).rank("dense").fill_null(0).to_numpy()
    truth, guess = numbers.astype(np.intp).reshape(2, -1)
    scores = []
    for counts in _resampled(cells["len"].to_numpy()):
        hits, given, true = (
            np.bincount(places, weights, numbers.max() + 1)[1:]
            for places, weights in (
                (truth, counts * (truth == guess)),
                (guess, counts),
                (truth, counts),
            )
        )
        scores.append(metrics.f_score(hits, given, true)[given + true > 0].mean())
    # A resample loses rare classes, which moves all its scores the same way.
    return _interval(np.clip(scores - np.mean(scores) + macro_f1, 0, 1))


def _resampled(counts: NDArray[Any]) -> NDArray[np.int64]:
    """Bootstrap samples of rows, as counts of each kind of row."""
    return np.random.default_rng(0).multinomial(counts.sum(), counts / counts.sum(), _RESAMPLES)


def _interval(samples: NDArray[Any]) -> Interval:
    low, high = np.quantile(samples, [0.025, 0.975])
    return float(low), float(high)


def _reliability(rows: pl.DataFrame) -> list[Band]:
    place = (pl.col("confidence") * _BINS).floor().clip(0, _BINS - 1).alias("bin")
    bins = rows.group_by(place).agg(
        pl.col("confidence").mean().round(4), pl.len() / len(rows), pl.col("right").mean()
    )
    return [Band(*row[1:]) for row in bins.sort("bin").rows()]


def _coverage(known: pl.DataFrame, count: int) -> list[Band]:
    ties = known.group_by("confidence").agg(pl.len(), pl.col("right").sum())
    curve = ties.sort("confidence", descending=True).select(
        "confidence",
        share=pl.col("len").cum_sum() / count,
        accuracy=pl.col("right").cum_sum() / pl.col("len").cum_sum(),
    )
    kept = curve.filter((pl.col("share") * 50).ceil().is_last_distinct())
    return [Band(*row) for row in kept.rows()]
