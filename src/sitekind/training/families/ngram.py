"""The `ngram` family: a linear model on hashed words, word pairs and character n-grams.

Each text gives two TF-IDF vectors of unit length: one of its words and pairs, and one of its
n-grams. The graph looks each hash up, and adds up its row of one-byte weights.
"""

import logging
from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from onnx import TensorProto
from scipy import sparse

from sitekind.training.blend import as_logits, blended_weights
from sitekind.training.calibration import MIN_VAL_ROWS
from sitekind.training.counts import Counts, best_keys
from sitekind.training.features import Features
from sitekind.training.graphs import Graph
from sitekind.training.letters import Hashes, Letters, Uses, hashes_in, is_telling
from sitekind.training.options import TrainOptions
from sitekind.training.perfect import Lookup
from sitekind.training.svm import Matrix, Solver
from sitekind.training.targets import targets
from sitekind.training.task import Draft, Task

log = logging.getLogger(__name__)

_MOST_FEATURES = 1_000_000
_MOST_WEIGHTS = 24_000_000
_FEATURE_GAIN = 0.5
# Gibberish has a known n-gram here and there, and a new word of a known language has many. A text
# with no known word is familiar if it has this many known long n-grams for each letter.
_LONG, _KNOWN_PER_LETTER = 4, 0.4

Found = list[Uses]
"""The rows and hashes of a text's words, of its pairs, and of its n-grams of each size."""


@dataclass(frozen=True)
class _Bag:
    """The features of one of a text's two vectors."""

    keys: Hashes
    squares: NDArray[np.int8]
    """Of each feature's inverse document frequency, scaled to fill a byte."""

    @classmethod
    def of(cls, counts: Counts) -> "_Bag":
        rarity = np.log((1 + counts.matrix.shape[1]) / (1 + counts.rows_with)) + 1
        return cls(
            counts.keys, np.ceil(127 * (rarity / rarity.max(initial=1)) ** 2).astype(np.int8)
        )

    def vectors(self, counts: Counts) -> sparse.csr_array:
        matrix, squares = counts.only(self.keys).matrix, self.squares.astype(np.float32)
        matrix.data /= np.sqrt(squares @ matrix)[matrix.indices]
        matrix.data *= np.sqrt(squares).repeat(np.diff(matrix.indptr))
        return matrix

    def summed(
        self, g: Graph, hashes: list[str], weights: NDArray[np.float32], telling: Hashes
    ) -> tuple[str, str]:
        """The bag's part of the logits, and how many of the telling features each row has."""
        weights *= np.sqrt(self.squares, dtype=np.float32)[:, None]
        steps = np.abs(weights).max(0, initial=1e-9) / 127
        table = np.zeros((len(weights) + 1, len(steps) + 2), np.int8)
        table[1:, 0], table[1:, 2:] = self.squares, np.rint(weights / steps)
        table[1:, 1] = pl.Series(self.keys).is_in(pl.Series(telling).implode()).to_numpy()
        places = Lookup(self.keys, np.arange(1, len(table)))(g, g("Concat", *hashes, axis=0))
        # ONNX Runtime adds bytes far faster as a product with ones than with Cast and ReduceSum.
        ones = g("Expand", np.ones((1, 1), np.uint8), g("Shape", places, end=1))
        sums = g("MatMulInteger", ones, g("Flatten", g("Gather", table, places)))
        sums = g("Cast", g("Reshape", sums, [-1, table.shape[1]]), to=TensorProto.FLOAT)
        squares, known, scores = g.several(3, "Split", sums, [1, 1, len(steps)], axis=1)
        length = g("Sqrt", g("Max", squares, 1.0))
        return g("Div", g("Mul", scores, steps), length), g("Squeeze", known, [1])


def fit(task: Task, options: TrainOptions) -> Draft:
    return add_to(Graph(task.spec.fields), task, options)


def add_to(g: Graph, task: Task, options: TrainOptions) -> Draft:
    """Train the model, and put it into a graph that may hold another."""
    sizes = sorted(set(options.ngram_sizes))
    features = Features(g, task)
    widths = [len(head.labels) for head in task.spec.heads]

    def hashes_of(letters: Letters) -> list[str]:
        return [words := letters.words(), letters.pairs(words), *letters.ngrams(sizes)]

    def find(table: pl.DataFrame) -> list[Found]:
        return [hashes_in(table[field.name], field, hashes_of) for field in task.texts]

    def matrix(table: pl.DataFrame, counts: list[Counts]) -> sparse.csr_array:
        texts = (bag.vectors(each) for bag, each in zip(bags, counts, strict=True))
        ones = sparse.csr_array(np.ones((1, len(table)), np.float32))
        return sparse.vstack([*texts, (features.of(table).T * _FEATURE_GAIN).tocsr(), ones], "csr")

    found = find(task.train)
    counts = _counts(found, len(task.train))
    most = options.vocabulary or min(_MOST_FEATURES, _MOST_WEIGHTS // sum(widths))
    counts = best_keys(counts, [each.rows_with for each in counts], most)
    bags = [_Bag.of(each) for each in counts]
    ends = np.cumsum([len(bag.keys) for bag in bags])
    log.info("ngram: %s features", f"{ends[-1]:,}")

    solver, by_head = Solver(matrix(task.train, counts)), []
    val = None
    if len(task.val) >= MIN_VAL_ROWS:
        val = Matrix(matrix(task.val, _counts(find(task.val), len(task.val))).T.tocsr())
    truths, val_truths = targets(task.spec, task.train), targets(task.spec, task.val)
    for head in task.spec.heads:
        judge = (val, val_truths[head.name]) if val else None
        variance = 1 / options.regularisation
        by_head.append(blended_weights(solver, head, truths[head.name], judge, ends[-1], variance))
    weights, gains = zip(*by_head, strict=True)
    *tables, rest = np.split(torch.cat(weights, 1).numpy(), ends)

    parts = [g("MatMul", value, rest[:-1] * _FEATURE_GAIN) for value in features.values]
    evidence = list(features.evidence)
    for at, (field, (words, _, *ngrams)) in enumerate(zip(task.texts, found, strict=True)):
        hashes = hashes_of(letters := Letters(g, field))
        spelled = np.unique(words[1])
        by_words, known = bags[2 * at].summed(
            g, hashes[:2], tables[2 * at], spelled[is_telling(spelled)]
        )
        shortest, needed = (
            (0, 0.0) if _has_names(*words) else (min(_LONG, sizes[-1]), _KNOWN_PER_LETTER)
        )
        long = np.concatenate(
            [each for (_, each), n in zip(ngrams, sizes, strict=True) if n >= shortest]
        )
        by_ngrams, partly = bags[2 * at + 1].summed(g, hashes[2:], tables[2 * at + 1], long)
        length = g("Cast", g("ReduceSum", letters.filled, [0], keepdims=0), to=TensorProto.FLOAT)
        evidence += [known, g("Sub", partly, g("Mul", length, needed))]
        parts += [by_words, by_ngrams]
    scores = g.several(len(widths), "Split", g("Sum", *parts, rest[-1]), widths, axis=1)
    logits = [as_logits(g, *each) for each in zip(task.spec.heads, scores, gains, strict=True)]
    return Draft(task.spec, g, logits, evidence)


def _counts(texts: list[Found], row_count: int) -> list[Counts]:
    """Those of each text's two bags."""
    bags = (part for found in texts for part in (found[:2], found[2:]))
    return [Counts.of(part, row_count) for part in bags]


def _has_names(rows: NDArray[np.int32], words: Hashes) -> bool:
    """Whether many rows share no word with any other. Then a new word alone is nothing unusual."""
    _, kinds, uses = np.unique(words, return_inverse=True, return_counts=True)
    with_words, with_shared = (len(np.unique(each)) for each in (rows, rows[uses[kinds] > 1]))
    return with_words >= 1_000 and with_shared < 0.95 * with_words
