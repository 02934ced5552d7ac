"""Scores over confidences and outcomes, for any model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Confidences = NDArray[np.floating[Any]]
Outcomes = NDArray[np.bool_]

NEVER = 2.0
"""A threshold that no probability reaches."""


def threshold_at(precision: float, confidence: Confidences, right: Outcomes) -> float:
    """The lowest confidence from which on at least `precision` of the answers are right."""
    order = np.argsort(-confidence, kind="stable")
    ranked = confidence[order]
    precise = right[order].cumsum() >= precision * np.arange(1, len(order) + 1)
    # A threshold lets in all the answers that tie with it.
    precise &= np.diff(ranked, append=-1) != 0
    return float(ranked[precise][-1]) if precise.any() else NEVER


def coverage_at(precision: float, confidence: Confidences, right: Outcomes) -> float:
    """The largest share of rows, taken in order of confidence, of which `precision` are right."""
    return float((confidence >= threshold_at(precision, confidence, right)).mean())


def calibration_error(confidence: Confidences, right: Outcomes, bins: int = 15) -> float:
    """The mean gap between confidence and accuracy (ECE), over bins of equal width."""
    places = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, confidence - right)).sum() / len(confidence))


def share_interval(hits: int, count: int) -> tuple[float, float]:
    """Wilson's 95% confidence interval for the share `hits / count`."""
    square = 1.96**2
    margin = (square * hits * (1 - hits / count) + square**2 / 4) ** 0.5
    low, high = ((hits + square / 2 + side * margin) / (count + square) for side in (-1, 1))
    return max(0, low), min(1, high)


def f_score(hits: Any, given: Any, true: Any, beta: float = 1) -> Any:
    """F-beta from counts or arrays of them: labels rightly given, all given, and all true."""
    return (1 + beta**2) * hits / np.maximum(beta**2 * true + given, 1e-9)


def best_f_threshold(
    probabilities: Confidences, true: Outcomes, all_true: int, beta: float
) -> float:
    """The threshold with the highest F-beta, midway between two of the probabilities.

    `all_true` also counts the true labels that are not among these.
    """
    order = np.argsort(-probabilities, kind="stable")
    ranked = np.append(probabilities[order], 0)
    scores = f_score(true[order].cumsum(), np.arange(1, len(order) + 1), all_true, beta)
    best = int((scores * (np.diff(ranked) != 0)).argmax())
    return float(ranked[best : best + 2].mean())
