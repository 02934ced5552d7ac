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
