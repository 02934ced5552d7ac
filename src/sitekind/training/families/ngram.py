"""The `ngram` family: a linear model on hashed words, word pairs and character n-grams.

Each text gives two TF-IDF vectors of unit length: one of its words and pairs, and one of its
n-grams. The graph looks each hash up, and adds up rows of one-byte weights.
"""

import logging
from itertools import cycle

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from onnx import TensorProto
from scipy import sparse

from sitekind.training.bags import Bag
from sitekind.training.blend import as_logits, blended_weights
from sitekind.training.calibration import MIN_VAL_ROWS
from sitekind.training.counts import Counts, best_keys
from sitekind.training.features import Features
from sitekind.training.graphs import Graph
from sitekind.training.letters import Hashes, Letters, Uses, hashes_in, is_telling
from sitekind.training.options import TrainOptions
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


def fit(task: Task, options: TrainOptions) -> Draft:
    return add_to(Graph(task.spec.fields), task, options)


def add_to(g: Graph, task: Task, options: TrainOptions) -> Draft:
    """Train the model, and put it into a graph that may hold another."""
    sizes = sorted(set(options.ngram_sizes))
    features = Features(g, task)
    widths = [len(head.labels) for head in task.spec.heads]

    def words_of(letters: Letters) -> list[str]:
        return [words := letters.words(), letters.pairs(words)]

    def ngrams_of(letters: Letters) -> list[str]:
        return letters.ngrams(sizes)

    def find(table: pl.DataFrame) -> list[Found]:
        return [
            hashes_in(table[field.name], field, lambda each: words_of(each) + ngrams_of(each))
            for field in task.texts
        ]

    def matrix(table: pl.DataFrame, counts: list[Counts]) -> sparse.csr_array:
        texts = (bag.vectors(each) for bag, each in zip(bags, counts, strict=True))
        ones = sparse.csr_array(np.ones((1, len(table)), np.float32))
        return sparse.vstack([*texts, (features.of(table).T * _FEATURE_GAIN).tocsr(), ones], "csr")

    found = find(task.train)
    counts = _counts(found, len(task.train))
    most = options.vocabulary or min(_MOST_FEATURES, _MOST_WEIGHTS // sum(widths))
    counts = best_keys(counts, [each.rows_with for each in counts], most)
    bags = list(map(Bag.of, counts, cycle([words_of, ngrams_of])))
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
        letters, texts = Letters(g, field), task.train[field.name]
        spelled = np.unique(words[1])
        by_words, known = bags[2 * at].summed(
            letters, texts, tables[2 * at], spelled[is_telling(spelled)]
        )
        shortest, needed = (
            (0, 0.0) if _has_names(*words) else (min(_LONG, sizes[-1]), _KNOWN_PER_LETTER)
        )
        long = np.concatenate(
            [each for (_, each), n in zip(ngrams, sizes, strict=True) if n >= shortest]
        )
        by_ngrams, partly = bags[2 * at + 1].summed(letters, texts, tables[2 * at + 1], long)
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
