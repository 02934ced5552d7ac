import numpy as np
import pytest

from sitekind import metrics

CONFIDENCE = np.array([0.9, 0.8, 0.7, 0.6, 0.6, 0.2])
RIGHT = np.array([True, False, True, True, False, False])


@pytest.mark.parametrize(
    ("precision", "threshold", "coverage"), [(1, 0.9, 1 / 6), (0.65, 0.7, 3 / 6), (0.6, 0.6, 5 / 6)]
)
def test_a_threshold_is_the_lowest_that_is_precise_with_its_ties(precision, threshold, coverage):
    assert metrics.threshold_at(precision, CONFIDENCE, RIGHT) == threshold
    assert metrics.coverage_at(precision, CONFIDENCE, RIGHT) == coverage


def test_nothing_is_answered_when_nothing_is_precise():
    assert metrics.coverage_at(0.9, CONFIDENCE, ~RIGHT) == 0


def test_calibration_error_weighs_each_bin_by_its_rows():
    confidence = np.array([1.0, 0.5, 0.5, 0.1])
    right = np.array([True, True, False, True])
    assert metrics.calibration_error(confidence, right) == pytest.approx(0.9 / 4)
