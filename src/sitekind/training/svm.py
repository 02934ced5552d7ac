"""Linear support vector machines, one for each label, solved side by side.

Unlike liblinear's, they take a teacher's probabilities for labels and a prior for each weight.
"""

import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

_MOST_STEPS = 100
_TOLERANCE = 1e-3  # of the loss, the gain below which a step is the last


class Matrix:
    """A sparse matrix that multiplies dense ones quickly."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.shape, self.entries = matrix.shape, matrix.nnz
        self._columns = torch.from_numpy(matrix.indices).int()
        self._starts = torch.from_numpy(matrix.indptr[:-1]).int()
        self._values = torch.from_numpy(matrix.data).float()

    def __matmul__(self, dense: Tensor) -> Tensor:
        return embedding_bag(
            self._columns, dense, self._starts, mode="sum", per_sample_weights=self._values
        )

    def counting(self, dense: Tensor) -> Tensor:
        """The product as if every entry were 1."""
        return embedding_bag(self._columns, dense, self._starts, mode="sum")


class Solver:
    """Minimises the squared hinge loss by preconditioned conjugate gradients."""

    def __init__(self, by_feature: sparse.csr_array) -> None:
        self.features, self.rows = Matrix(by_feature), Matrix(by_feature.T.tocsr())
        self.energy = torch.from_numpy(by_feature.power(2).sum(axis=1)).float()[:, None]

    def solve(self, yes: Tensor, no: Tensor, variance: Tensor) -> Tensor:
        """Weights as [feature, label].

        `yes` and `no` are how far each row should count as having and lacking each label.
        `variance` is how large each weight is expected to be.
        """

        def slopes(margins: Tensor) -> tuple[Tensor, Tensor]:
            short, over = (1 - margins).relu_(), (1 + margins).relu_()
            return no * over - yes * short, no * over.sign() + yes * short.sign()

        stiffness = 1 / variance
        scale = 1 / (stiffness + 0.1 * self.energy)
        weights, direction, last = (
            torch.zeros(self.features.shape[0], yes.shape[1]) for _ in range(3)
        )
        margins, last_size = torch.zeros_like(yes), torch.ones(yes.shape[1])
        for _ in range(_MOST_STEPS):
            gradient = (self.features @ slopes(margins)[0]).addcmul_(weights, stiffness)
            overlap = _dots(gradient, last)
            torch.mul(gradient, scale, out=last)
            size = _dots(gradient, last)
            direction.mul_(((size - overlap) / last_size).relu_()).sub_(last)
            last_size, descent = size + 1e-20, _dots(gradient, direction)

            # Along the direction the loss is piecewise quadratic, so Newton's method soon has it.
            moves, pull = self.rows @ direction, torch.mul(direction, stiffness, out=gradient)
            offset, curve = _dots(weights, pull), _dots(direction, pull) + 1e-20
            step = torch.zeros_like(size)
            for _ in range(2):
                slope, bend = slopes(margins + step * moves)
                step -= (_dots(slope, moves) + offset + step * curve) / (
                    _dots(bend * moves, moves) + curve
                )
            weights.addcmul_(direction, step)
            margins.addcmul_(moves, step)
            gain = -float(step @ descent) / 2
            loss = (
                float((yes * (1 - margins).relu_() ** 2 + no * (1 + margins).relu_() ** 2).sum())
                / 2
            )
            if gain <= _TOLERANCE * loss:
                break
        return weights


def _dots(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(0)
