"""Making probabilities honest, and choosing when to answer. Both are done on val."""

from dataclasses import replace

import numpy as np
import polars as pl
import torch
from torch import Tensor

from sitekind import metrics
from sitekind.model.decisions import rounded
from sitekind.model.runtime import Model
from sitekind.model.spec import Head
from sitekind.training import heads


def fit_temperature(head: Head, logits: Tensor, target: Tensor) -> float:
    """The divisor of the logits that gives the lowest loss, to within 1%."""
    temperatures = torch.logspace(-2, 2, 281, base=2)
    losses = torch.stack([heads.loss(head, logits / each, target) for each in temperatures])
    return float(temperatures[losses.argmin()])


def with_thresholds(model: Model, val: pl.DataFrame, precision: float) -> Model:
    """The model with thresholds at which `precision` of its answers on `val` are right.

    A nested head is judged on the rows that have its label and whose parent was guessed right.
    A multi head gives every label that is more likely than not.
    """
    outputs = model.predict_proba(val)
    targets = {name: target.numpy() for name, target in heads.targets(model.spec, val).items()}
    chosen, scores = [], {}
    for head in model.spec.heads:
        if head.kind == "multi":
            chosen.append(replace(head, thresholds=[0.5] * len(head.labels)))
            continue
        output, target = rounded(outputs[head.name]), targets[head.name]
        judged = np.asarray(target.any(1))
        if head.parent:
            judged &= outputs[head.parent].argmax(1) == targets[head.parent].argmax(1)
            judged &= output.argmax(1) > 0
        confidence, right = output.max(1)[judged], (output.argmax(1) == target.argmax(1))[judged]
        chosen.append(
            replace(head, thresholds=[metrics.threshold_at(precision, confidence, right)])
        )
        if judged.any():
            scores[head.name] = {
                "val_rows": len(right),
                "accuracy": round(float(right.mean()), 4),
                "answered": round(metrics.coverage_at(precision, confidence, right), 4),
                "calibration_error": round(metrics.calibration_error(confidence, right), 4),
            }
    return Model(replace(model.spec, heads=chosen, scores=scores), model.graph)
