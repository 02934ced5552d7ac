"""The `forest` family: a random forest on the words that say most about the label.

Words are selected by their information gain. Each tree grows on a bootstrap sample, and takes the
split with the least entropy among a few random features.
"""

import logging
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from sitekind.model.spec import Head
from sitekind.parallel import map_in_order
from sitekind.training.counts import Counts, best_keys
from sitekind.training.features import Features
from sitekind.training.graphs import Graph
from sitekind.training.letters import Letters, is_telling, words_in
from sitekind.training.options import TrainOptions
from sitekind.training.perfect import Lookup
from sitekind.training.targets import targets
from sitekind.training.task import Draft, Task

log = logging.getLogger(__name__)

_SELECTED_WORDS = 2_800
_ROWS_PER_SPLIT = 5_000  # past twice this many rows, the smallest node that is split grows
_LEAST_SHARE = 0.02  # of a leaf's rows, for a label to get a vote from it

Tree = dict[str, NDArray[Any]]


def fit(task: Task, options: TrainOptions) -> Draft:
    g, heads = Graph(task.spec.fields), task.spec.heads
    features = Features(g, task)
    truths = [sparse.csr_array(each.matrix) for each in targets(task.spec, task.train).values()]
    every_truth = sparse.hstack(truths, "csr")
    counts = [Counts.of([words_in(task.train[f.name], f)], len(task.train)) for f in task.texts]
    gains = [_information_gain(each, every_truth) for each in counts]
    counts = best_keys(counts, gains, options.vocabulary or _SELECTED_WORDS)
    rows = sparse.hstack(
        [*(each.matrix.sign().T for each in counts), features.of(task.train)], "csr"
    )
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    by_column = rows.tocsc()

    def grow(number: int) -> Tree:
        random = np.random.default_rng([options.seed, number])
        drawn = np.bincount(
            random.integers(len(task.train), size=len(task.train)), minlength=len(task.train)
        )
        # Trees take turns at the heads, and each gives every head the mean of a leaf's rows.
        turn = number % len(heads)
        classes = _one_label_each(truths[turn], random)
        if heads[turn].kind == "single" and (drawn * (classes >= 0)).any():
            drawn *= classes >= 0
        tree = DecisionTreeClassifier(
            criterion="entropy",
            max_features=min(options.split_features, rows.shape[1]),
            min_samples_split=max(2, len(drawn) // _ROWS_PER_SPLIT),
            random_state=int(random.integers(2**31)),
        ).fit(by_column, classes, drawn)
        if (number + 1) % 10 == 0:
            log.info("forest: tree %d of %d", number + 1, options.trees)
        return _as_attributes(number, tree.tree_, tree.apply(rows), drawn, every_truth)

    trees = list(map_in_order(grow, range(options.trees)))
    parts, evidence = [], list(features.evidence)
    for field, each in zip(task.texts, counts, strict=True):
        present, telling = _presence(g, Letters(g, field).words(), each)
        parts.append(present)
        evidence.append(telling)
    votes = g(
        "TreeEnsembleRegressor",
        g("Concat", *parts, *features.values, axis=1),
        n_targets=every_truth.shape[1],
        aggregate_function="AVERAGE",
        **{name: np.concatenate([tree[name] for tree in trees]) for name in trees[0]},
    )
    shares = g.several(len(heads), "Split", votes, [len(head.labels) for head in heads], axis=1)
    logits = [
        _logits(g, head, each, options.trees) for head, each in zip(heads, shares, strict=True)
    ]
    return Draft(task.spec, g, logits, evidence)


def _information_gain(counts: Counts, truth: sparse.csr_array) -> NDArray[np.float64]:
    """What the presence of each word tells of the labels."""
    together = (counts.matrix.sign() @ truth).tocoo()
    shares, with_word = truth.mean(axis=0), counts.rows_with
    expected = with_word[together.row] * shares[together.col]
    terms = together.data * np.log(np.maximum(together.data / expected, 1e-9))
    # By chance alone a word gains about half a nat for each label that it is seen with.
    return np.asarray(np.bincount(together.row, terms - 0.5, len(with_word)) + 1e-3 * with_word)


def _one_label_each(truth: sparse.csr_array, random: np.random.Generator) -> NDArray[np.intp]:
    """For each row a label drawn from its own, or -1 if it has none."""
    ends = np.append(0, truth.data.cumsum(dtype=np.float64))
    low, high = ends[truth.indptr[:-1]], ends[truth.indptr[1:]]
    drawn = ends.searchsorted(low + (high - low) * random.uniform(0.001, 0.999, len(low))) - 1
    return np.where(high > low, truth.indices.take(drawn, mode="clip"), -1)


def _as_attributes(
    number: int, tree: Any, leaves: NDArray[Any], drawn: NDArray[Any], truth: sparse.csr_array
) -> Tree:
    """A tree as ONNX's TreeEnsembleRegressor takes it."""
    size, is_leaf = tree.node_count, tree.children_left < 0
    shares = drawn / np.maximum(1, np.bincount(leaves, drawn, size))[leaves]
    votes = (
        sparse.csr_array((shares, (leaves, np.arange(len(leaves)))), (size, len(leaves))) @ truth
    ).tocoo()
    kept = votes.data >= min(_LEAST_SHARE, votes.data.max(initial=0))
    return {
        "nodes_treeids": np.full(size, number),
        "nodes_nodeids": np.arange(size),
        "nodes_modes": np.where(is_leaf, b"LEAF", b"BRANCH_LEQ"),
        "nodes_featureids": tree.feature.clip(0),
        "nodes_values": tree.threshold,
        "nodes_truenodeids": tree.children_left.clip(0),
        "nodes_falsenodeids": tree.children_right.clip(0),
        "target_treeids": np.full(kept.sum(), number),
        "target_nodeids": votes.row[kept],
        "target_ids": votes.col[kept],
        "target_weights": votes.data[kept],
    }


def _presence(g: Graph, words: str, counts: Counts) -> tuple[str, str]:
    """Which selected words each row has, and whether any is more than punctuation."""
    size = len(counts.keys)
    places = g("Transpose", Lookup(counts.keys, np.arange(size), default=size)(g, words))
    blank = g("ConstantOfShape", g("Concat", g("Shape", places, end=1), [size + 1], axis=0))
    ones = g("Expand", 1.0, g("Shape", places))
    present = g(
        "Slice",
        g("ScatterElements", blank, places, ones, axis=1, reduction="max"),
        [0],
        [size],
        [1],
    )
    telling = g.lookup(np.append(is_telling(counts.keys), False).astype(np.float32), places)
    return present, g("ReduceMax", telling, [1], keepdims=0)


def _logits(g: Graph, head: Head, shares: str, trees: int) -> str:
    """A label with no vote is taken to have a small part of one."""
    spare = 1 / trees / len(head.labels)
    logits = g("Log", g("Add", shares, spare))
    return (
        g("Sub", logits, g("Log", g("Sub", 1.001 + spare, shares)))
        if head.kind == "multi"
        else logits
    )
