"""How likely each label is to be wrong, from any model's out-of-fold probabilities.

A row's true class follows the model's probabilities, corrected for how its classes resemble each
other. Its label is that class or else a slip, which depends on the class and not on the text. The
corrections and the slips are fitted to the given labels alone.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

_MOST_PAIRED = 200  # classes. With more, few pairs have the rows to show a pattern
_STEPS = 100
_STIFFNESS = {"gains": 0.5, "pairs": 0.3, "shifts": 0.05, "slips": 0.5, "lean": 0.1, "rate": 0.1}
_HABIT_STIFFNESS = 4.0
_USUAL_RATE = -2.5  # in log odds
# Vague classes explain the labels as well as slips do. This breaks the tie toward clear classes.
_CLARITY = 0.05
_LEAST = 1e-6


class Noise(nn.Module):
    def __init__(self, probabilities: NDArray[np.float32], labels: NDArray[np.intp]) -> None:
        """Fit to rows' probabilities, as [row, class], and the places of their labels."""
        super().__init__()
        count = probabilities.shape[1]
        is_paired = count <= _MOST_PAIRED
        self.sizes = torch.from_numpy(np.bincount(labels, minlength=count)).log1p()
        self.gains = nn.Parameter(torch.zeros(2))
        self.pairs = nn.Parameter(torch.zeros(count * is_paired, count))
        self.shifts, self.slips = (nn.Parameter(torch.zeros(count)) for _ in range(2))
        self.lean = nn.Parameter(torch.zeros(()))  # of slips, toward the large classes
        self.rate = nn.Parameter(torch.zeros(()))
        self.habits = nn.Parameter(
            _habits(probabilities.argmax(1), labels, count) if is_paired else torch.zeros(1, count)
        )
        optimizer = torch.optim.LBFGS(
            self.parameters(), max_iter=_STEPS, history_size=30, line_search_fn="strong_wolfe"
        )
        inputs = _inputs(probabilities, labels)

        def loss_of() -> Tensor:
            optimizer.zero_grad()
            classes, joint = self(*inputs)
            fit = joint.sum(1).log().sum() + _CLARITY * (classes.exp() * classes).sum()
            # Most pairs of classes have no habit, and a few have a strong one.
            habits = _HABIT_STIFFNESS * self.habits.square().log1p().sum()
            away = (each * getattr(self, name).square().sum() for name, each in _STIFFNESS.items())
            loss: Tensor = sum(away, habits - fit) / 100
            loss.backward()
            return loss

        optimizer.step(loss_of)

    def forward(self, logs: Tensor, roots: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The log probability of each true class, and its probability together with the label."""
        logits = (1 + self.gains[0]) * logs + 4 * self.gains[1] * roots + self.shifts
        classes = (logits + roots[:, : len(self.pairs)] @ self.pairs).log_softmax(1)
        slips = (self.slips + self.lean * self.sizes).log_softmax(0) + self.rate + _USUAL_RATE
        odds = (slips + self.habits).clamp(-30, 30).exp()
        odds = odds / odds.sum(1, keepdim=True).clamp(min=1)  # most of a class's labels are right
        is_label = labels[:, None] == torch.arange(len(self.sizes))
        return classes, classes.exp() * (odds.T[labels] + is_label) / (1 + odds.sum(1))

    @torch.no_grad()
    def truths(
        self, probabilities: NDArray[np.float32], labels: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        """The probability of each true class, in view of the label too."""
        joint = self(*_inputs(probabilities, labels))[1].double()
        return np.asarray(joint / joint.sum(1, keepdim=True))


def _habits(guesses: NDArray[np.intp], labels: NDArray[np.intp], count: int) -> Tensor:
    """As [true class, label], how much commoner than usual each slip is if the guesses are true.

    From any other start, the fit takes a habit for a likeness between the two classes.
    """
    seen = np.bincount(guesses * count + labels, minlength=count**2).reshape(count, count)
    usual = (seen.diagonal()[:, None] + 1) * np.exp(_USUAL_RATE) / count
    return torch.from_numpy(np.log((seen + 1) / (usual + 1)) * (1 - np.eye(count))).float()


def _inputs(
    probabilities: NDArray[np.float32], labels: NDArray[np.intp]
) -> tuple[Tensor, Tensor, Tensor]:
    given = torch.from_numpy(probabilities).clamp(min=_LEAST)
    return given.log(), given.sqrt(), torch.tensor(labels)
