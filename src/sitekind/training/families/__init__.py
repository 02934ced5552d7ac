"""The kinds of model. Each is one module, whose `fit` turns a `Task` into a `Draft`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Family:
    reads_words: bool
    """Whether domain names are cut into words for it."""
    grid: Mapping[str, Sequence[Any]]
    """What `tune` tries by default."""


FAMILIES = {
    "ngram": Family(
        False, {"regularisation": (0.3, 1, 3), "ngram_sizes": ((2, 3, 4, 5), (3, 4, 5, 6))}
    ),
    "cnn": Family(True, {"dimensions": (64, 128), "filters": (32, 64), "widths": ((3, 4, 5),)}),
    "forest": Family(True, {"vocabulary": (1_000, 2_800, 8_000), "split_features": (25, 50)}),
    "encoder": Family(True, {"learning_rate": (3e-5, 6e-5, 1e-4)}),
    "attention": Family(True, {"dimensions": (160, 256), "learning_rate": (0.005, 0.01)}),
}
