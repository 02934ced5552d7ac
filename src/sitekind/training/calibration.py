"""Making probabilities honest, and choosing when to answer. Both are done on val."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from onnx import TensorProto, helper
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax, logsumexp, softmax

from sitekind import metrics
from sitekind.model.batches import Arrays
from sitekind.model.decisions import rounded
from sitekind.model.folder import GRAPH_FILE, TOKENIZER_FILE
from sitekind.model.inputs import Inputs
from sitekind.model.runtime import Model
from sitekind.model.session import Session
from sitekind.model.spec import FAMILIAR, Head
from sitekind.scoring.report import Calibration
from sitekind.training.targets import Targets, targets
from sitekind.training.task import Draft

MIN_VAL_ROWS = 20
"""Fewer say too little to calibrate on."""
_MIN_TAG_ROWS = 10  # on val, for a tag to get a threshold of its own
_LEAST_TAG_THRESHOLD = 0.01
_MOST_CELLS = 2_000_000  # of the logits that a temperature is fitted on

Floats = NDArray[np.floating[Any]]


def fit_temperature(head: Head, logits: Floats, target: Floats) -> tuple[float, float]:
    """The divisor of the logits that gives the lowest loss, and that loss summed over the rows."""
    step = 1 + logits.size // _MOST_CELLS
    logits, target = logits[::step], target[::step]
    # As in Platt's method, labels are taken to be slightly unsure. Otherwise a small val on which
    # every answer is right would ask for total confidence.
    if head.kind == "multi":
        doubt = 1 / (target.size + 2)
        target = target * (1 - 2 * doubt) + doubt
    else:
        doubt = 1 / (len(target) + 2)
        possible = logits > -1e3  # which the unused outputs of a nested head are not
        target = target * (1 - doubt) + doubt * possible * target.mean(1, keepdims=True)

    def loss(exponent: float) -> float:
        scaled = logits / np.float32(2**exponent)
        if head.kind == "multi":
            return float((np.logaddexp(0, scaled) - scaled * target).sum(dtype=np.float64))
        return -float((log_softmax(scaled, axis=1) * target).sum(dtype=np.float64))

    temperature, lowest = _least(loss)
    return temperature, lowest * step


def _fit_confidence(logits: Floats, target: Floats) -> float:
    """The temperature with the lowest loss of the best guess alone, which users act on."""
    step = 1 + logits.size // _MOST_CELLS
    logits, doubt = logits[::step], 1 / (len(logits[::step]) + 2)
    right = np.take_along_axis(target[::step], logits.argmax(1)[:, None], 1)[:, 0]
    right = right * (1 - 2 * doubt) + doubt
    gaps = (logits - logits.max(1, keepdims=True)).astype(np.float64)
    np.put_along_axis(gaps, logits.argmax(1)[:, None], -np.inf, 1)

    def loss(exponent: float) -> float:
        odds = -logsumexp(gaps / 2**exponent, axis=1)
        return float((np.logaddexp(0, odds) - odds * right).sum())

    return _least(loss)[0]


def _least(loss: Callable[[float], float]) -> tuple[float, float]:
    """The temperature at which a loss over its logarithm is lowest, and that loss."""
    best = minimize_scalar(loss, bounds=(-4, 4), options={"xatol": 0.01})
    return float(2**best.x), float(best.fun)


def calibrate(
    draft: Draft, val: pl.DataFrame, precision: float, beta: float | None = None
) -> tuple[Model, dict[str, Calibration]]:
    """The finished model, and what calibration did for each head that had the rows for it.

    A single or nested head answers where `precision` of its answers on val are right. A multi head
    has the thresholds with the best F-`beta`, or without one gives what is more likely than not.
    """
    spec, g = draft.spec, draft.graph
    outputs = {head.name: value for head, value in zip(spec.heads, draft.logits, strict=True)}
    if draft.evidence:
        floats = (g("Cast", each, to=TensorProto.FLOAT) for each in draft.evidence)
        outputs[FAMILIAR] = g("Greater", g("Max", *floats), 0.0)
    logits, truths = {}, targets(spec, val)
    if len(val) >= MIN_VAL_ROWS:
        encoded = Inputs(spec.fields, draft.files.get(TOKENIZER_FILE)).encode(val)
        logits = Session(g.serialize(outputs)).over(encoded, parallel=True)

    heads, effects, scores = [], {}, {}
    for head in spec.heads:
        temperature, thresholds = 1.0, [0.0]
        if head.kind == "multi":
            thresholds = [1 / (1 + (beta or 1) ** 2)] * len(head.labels)
        rows = _judged(head, val, logits, truths)
        if len(rows) >= MIN_VAL_ROWS:
            raw, target = logits[head.name][rows], truths[head.name][rows]
            if head.kind == "single":
                temperature = _fit_confidence(raw, target)
            else:
                temperature = fit_temperature(head, raw, target)[0]
            before, after = (_outcomes(head, raw / each, target) for each in (1, temperature))
            errors = (metrics.calibration_error(*each) for each in (before, after) if len(each[0]))
            effects[head.name] = Calibration(temperature, next(errors, 0), next(errors, 0))
            if head.kind != "multi":
                thresholds = [_threshold(precision, *after)]
                scores[head.name] = {
                    "val_rows": len(after[1]),
                    "accuracy": round(float(after[1].sum() / max(1, len(after[1]))), 4),
                    "calibration_error": round(effects[head.name].error_after, 4),
                }
            elif beta and target.any():
                thresholds = _tag_thresholds(expit(raw / temperature), target > 0, beta)
        heads.append(replace(head, thresholds=thresholds))
        scaled = g("Mul", outputs[head.name], 1 / temperature)
        outputs[head.name] = g("Sigmoid" if head.kind == "multi" else "Softmax", scaled)
    outputs |= draft.extras
    kinds = [
        helper.make_tensor_value_info(name, TensorProto.BOOL, ["rows"])
        if name == FAMILIAR
        else helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", f"{name}_width"])
        for name in outputs
    ]
    files = {GRAPH_FILE: g.serialize(outputs, kinds), **draft.files}
    return Model(replace(spec, heads=heads, scores=scores), files), effects


def _judged(
    head: Head, val: pl.DataFrame, logits: Arrays, truths: Mapping[str, Targets]
) -> NDArray[np.intp]:
    """The rows that have a label and get an answer. A nested head's parent must be right."""
    if not logits:
        return np.arange(0)
    judged = logits.get(FAMILIAR, True) & val[head.name].is_not_null().to_numpy()
    if head.kind == "nested" and head.parent:
        judged &= logits[head.parent].argmax(1) == truths[head.parent][:].argmax(1)
    return np.flatnonzero(judged)


def _outcomes(head: Head, logits: Floats, target: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The confidence of each answer that the head could give, and whether it is right."""
    if head.kind == "multi":  # the many tags that are plainly absent would hide any error
        probabilities = expit(logits)
        return probabilities[probabilities > 0.1], target[probabilities > 0.1] > 0
    rows = np.flatnonzero(logits.argmax(1) > (0 if head.kind == "nested" else -1))
    return rounded(softmax(logits, axis=1).max(1))[rows], target[rows, logits.argmax(1)[rows]] > 0


def _threshold(precision: float, confidence: Floats, right: NDArray[np.bool_]) -> float:
    found = metrics.threshold_at(precision, confidence, right)
    if right.sum() >= precision * len(right):  # its least sure row is no reason to set a high one
        return min(found, precision, 0.5)
    # A calibrated confidence of `precision` keeps the promise by itself, unless val refutes it.
    above = right[confidence >= precision]
    refuted = len(above) and metrics.share_interval(int(above.sum()), len(above))[1] < precision
    return found if refuted else min(found, precision)


def _tag_thresholds(probabilities: Floats, true: NDArray[np.bool_], beta: float) -> list[float]:
    def best(probabilities: Floats, true: NDArray[np.bool_]) -> float:
        # Most pairs of a row and a tag are out of the question, and need no sorting.
        possible = probabilities > _LEAST_TAG_THRESHOLD
        if not true[possible].any():
            return 1 / (1 + beta**2)
        found = metrics.best_f_threshold(
            probabilities[possible], true[possible], int(true.sum()), beta
        )
        return max(found, _LEAST_TAG_THRESHOLD)

    shared = best(probabilities, true)
    return [
        best(each, has) if has.sum() >= _MIN_TAG_ROWS else shared
        for each, has in zip(probabilities.T, true.T, strict=True)
    ]
