"""The weights of a linear classifier, blended from several models of the same features.

They are a linear SVM, a more heavily regularised one, an SVM whose features are scaled by their
naive Bayes ratios (Wang and Manning's NBSVM), complement naive Bayes, and an SVM that leans on the
features that the second found useful. The first two are best with many classes, the next two with
few rows, and the last where a few words decide. Val sets the proportions.

An SVM's margin grows in step with a label's probability, and not with its logarithm. So the scores
of a single head become logits through log(softplus(score)), which keeps their order.
"""

import logging

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn.functional import pad, softplus

from sitekind.model.spec import Head
from sitekind.training import heads
from sitekind.training.graphs import Graph
from sitekind.training.svm import Matrix, Solver
from sitekind.training.targets import Targets

log = logging.getLogger(__name__)

_LABELS_AT_ONCE = 16  # so that their weights stay in cache
# The later models help least with many rows and classes, where they cost most. Work is counted in
# the matrix's entries times the labels.
_FEW_LABELS, _MANY_LABELS = 8, 128
_MOST_WORK_FOR_FIVE, _MOST_WORK_FOR_TWO = 2e8, 1e9
_MOST_VAL_CELLS = 1_000_000
# The usual value of a gain on the logits, of a shift of the scores and of each model's share, and
# how far val may move each.
_USUAL = np.array([1.0, 0.0, 1.2, 0.8, 1.2, 0.25, 0.4])
_SPREAD = np.array([1.0, 3.0, 1.0, 1.0, 1.0, 0.3, 1.0])
_LOWEST_SCORE = -60.0


def blended_weights(
    solver: Solver,
    head: Head,
    truth: Targets,
    val: tuple[Matrix, Targets] | None,
    text_features: int,
    variance: float,
) -> tuple[Tensor, float]:
    """Weights as [feature, label], and the gain for `as_logits`.

    The features of texts come first, and the last feature is always 1.
    """
    members = _members(solver, head, truth, text_features, variance)
    settings, spread = (each[: 2 + len(members)] for each in (_USUAL, _SPREAD))
    if val is not None:
        rows = slice(None, None, 1 + val[0].shape[0] * len(head.labels) // _MOST_VAL_CELLS)
        margins = torch.stack([(val[0] @ each)[rows] for each in members])
        target, usual = torch.from_numpy(val[1][rows]), settings

        def loss_and_slope(values: np.ndarray) -> tuple[float, np.ndarray]:
            tried = torch.tensor(values, dtype=torch.float32, requires_grad=True)
            logits = torch.tensordot(tried[2:], margins, 1) + tried[1]
            if head.kind == "single":
                logits = softplus(logits.clamp(min=_LOWEST_SCORE)).log() * tried[0]
            loss, away = heads.loss(head, logits, target), (values - usual) / spread
            slope = torch.autograd.grad(loss, tried)[0].numpy() + away / spread
            return loss.item() + away @ away / 2, slope

        bounds = [(0.1, None), (None, None), (0.1, None)] + [(0, None)] * (len(members) - 1)
        settings = minimize(loss_and_slope, usual, jac=True, bounds=bounds, tol=1e-5).x
    weights = torch.tensordot(torch.tensor(settings[2:]).float(), members, 1)
    weights[-1] += settings[1]
    return weights, float(settings[0])


def as_logits(g: Graph, head: Head, scores: str, gain: float) -> str:
    """A head's logits, from the sums of its weights."""
    if head.kind != "single":
        return scores
    return g("Mul", g("Log", g("Softplus", g("Max", scores, _LOWEST_SCORE))), gain)


def _members(solver: Solver, head: Head, truth: Targets, texts: int, variance: float) -> Tensor:
    """The weights of each model, as [model, feature, label]."""
    count, features = len(head.labels), solver.features
    work = features.entries * count
    all_five = count <= _FEW_LABELS or (count <= _MANY_LABELS and work <= _MOST_WORK_FOR_FIVE)
    members = torch.zeros(
        5 if all_five else 1 + (work <= _MOST_WORK_FOR_TWO), features.shape[0], count
    )
    labelled = torch.ones(features.shape[1], 1)
    if head.kind == "single":
        labelled = torch.from_numpy(truth.matrix.sum(axis=1)).float()[:, None]
    for start in range(0, count, _LABELS_AT_ONCE):
        if start and start % (8 * _LABELS_AT_ONCE) == 0:
            log.info("ngram: label %d of %d", start, count)
        some = slice(start, start + _LABELS_AT_ONCE)
        yes = torch.from_numpy(truth[:, some])
        no = (labelled - yes).relu_()
        members[0, :, some] = solver.solve(yes, no, torch.tensor(variance))
        if len(members) > 1:
            members[1, :, some] = solver.solve(yes, no, torch.tensor(variance / 6))
        if all_five:
            priors = _priors(solver, _bayes_ratios(solver, yes, no, texts).square_())
            members[2, :, some] = solver.solve(yes, no, priors * variance)
            anywhere, elsewhere = ((features @ each)[:texts] + 0.1 for each in (labelled, no))
            ratios = anywhere / anywhere.sum() / (elsewhere / elsewhere.sum(0))
            members[3, :texts, some] = ratios.log_()
            priors = _priors(solver, members[1, :texts, some].norm(dim=1, keepdim=True) ** 1.5)
            members[4, :, some] = solver.solve(yes, no, priors * variance / 3)
    return members


def _bayes_ratios(solver: Solver, yes: Tensor, no: Tensor, texts: int) -> Tensor:
    """The log of how much likelier a feature is with a label than without, smoothed toward 0."""
    pro, con = (solver.features.counting(each)[:texts] for each in (yes, no))
    share = ((pro.sum(0) + 1) / (pro.sum(0) + con.sum(0) + 2)).clamp(max=0.999)
    return ((pro / share + 2) / (con / (1 - share) + 2)).log_()


def _priors(solver: Solver, sizes: Tensor) -> Tensor:
    """For the features of texts, variances of mean 1 in step with these sizes. The rest get 1."""
    sizes, energy = sizes + 1e-6, solver.energy[: len(sizes)]
    scaled = sizes * (energy.sum() / (sizes * energy).sum(0))
    return pad(scaled, (0, 0, 0, len(solver.energy) - len(sizes)), value=1)
