"""Counted evidence for tags: each word, word pair and known tag votes for those that it came with.

A network of a few hundred dimensions blurs rare tags, and these counts keep them sharp. They say
little of names, whose words are mostly new, so val sets their weight.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from sitekind.model.spec import KNOWN_TAGS, Spec
from sitekind.training.concepts import Concepts
from sitekind.training.counts import Counts, best_keys
from sitekind.training.graphs import Graph
from sitekind.training.letters import Letters, hashes_in
from sitekind.training.network import Examples, autocast
from sitekind.training.perfect import Lookup
from sitekind.training.words import FIRST_WORD, WordFields

_VOTES = 8  # of each voter
_MOST_PAIRS = 100_000
_NAME_ROWS = 3  # a tag's name counts as this many rows with the tag
_LENDERS, _NEIGHBOURS, _LENT_ROWS = 12_000, 16, 30
_UNSURE_ROWS = 1.5  # added to a voter's own, so that one row makes no certainty
_FLOOR, _USUAL_WEIGHT = 0.02, 4
_LEAST_VAL_ROWS, _MOST_VAL_CELLS, _CANDIDATES = 200, 8_000_000, 60

Tally = tuple[sparse.csr_array, NDArray[Any]]
"""How many rows each voter shares with each tag, and how many it has in all."""


def with_votes(
    g: Graph, logits: str, spec: Spec, words: WordFields, concepts: Concepts, tags: sparse.csr_array
) -> str:
    """The tags' logits, mixed with their votes. `tags` has those of the train rows."""
    val = words.task.val
    if len(val) < _LEAST_VAL_ROWS:
        return logits
    votes, usual = _add_votes(g, words, concepts, tags), np.log(tags.mean(axis=0) + 1e-5)
    val = val.gather_every(1 + len(val) * len(usual) // _MOST_VAL_CELLS)
    examples, parts = Examples(spec, g, [logits, votes], val), []
    for rows in examples.lengths.argsort().split(128):
        (own, voted), truths = examples[rows]
        best = (own + _USUAL_WEIGHT * voted).topk(min(_CANDIDATES, len(usual))).indices
        cells = (own, voted, torch.from_numpy(usual).expand_as(own), truths["tags"])
        parts.append(torch.stack([each.gather(1, best).flatten() for each in cells], 1))
    found = torch.cat(parts).numpy()
    is_right = found[:, 3] > 0.5
    if is_right.all() or not is_right.any():
        return logits
    mix = LogisticRegression().fit(found[:, :3], is_right)
    of_own, of_votes, of_usual = mix.coef_[0].tolist()
    if of_votes <= 0:
        return logits
    shifts = of_usual * usual + mix.intercept_
    return g("Add", g("Add", g("Mul", logits, max(0.0, of_own)), g("Mul", votes, of_votes)), shifts)


def fourth_root(g: Graph, shares: str) -> str:
    """It stands in for a logarithm, ranks tags better on val, and takes a third of the time."""
    return g("Sqrt", g("Sqrt", shares))


def _add_votes(g: Graph, words: WordFields, concepts: Concepts, tags: sparse.csr_array) -> str:
    """As [row, tag], the fourth root of the sum of a tag's squared votes."""
    task, count = words.task, tags.shape[1]
    found = (
        hashes_in(task.train[field.name], field, lambda each: [each.pairs(each.words())])[0]
        for field in task.texts
    )
    pairs = Counts.of(list(found), len(task.train))
    repeated = int((pairs.rows_with > 1).sum())
    (pairs,) = best_keys([pairs], [pairs.rows_with], min(_MOST_PAIRS, repeated))
    sizes, others = tags.sum(axis=0), tags.T @ tags
    together, rows = zip(
        (sparse.csr_array((1, count)), np.zeros(1)),  # for padding and all that is unknown
        (others - sparse.diags_array(others.diagonal()), sizes),
        _of_words(words, concepts, tags),
        (pairs.matrix.sign() @ tags, pairs.rows_with),
        strict=True,
    )
    places, shares = _strongest((sparse.vstack(together, "csr"), np.concatenate(rows)), tags)

    keys = np.append(concepts.keys, pairs.keys)
    lookup = Lookup(keys, 1 + count + np.arange(len(keys)))
    voters = [g("Cast", KNOWN_TAGS, to=TensorProto.INT32)]
    for field in task.texts:
        letters = Letters(g, field)
        hashes = g("Concat", each := letters.words(), letters.pairs(each), axis=0)
        voters.append(g("Transpose", lookup(g, hashes)))
    chosen = g("Concat", *voters, axis=1)
    blank = g("Expand", _FLOOR**2, g("Concat", g("Shape", chosen, end=1), [count], axis=0))
    cast = (g("Flatten", g("Gather", table, chosen)) for table in (places, shares**2))
    return fourth_root(g, g("ScatterElements", blank, *cast, axis=1, reduction="add"))


def _of_words(words: WordFields, concepts: Concepts, tags: sparse.csr_array) -> Tally:
    """Common words lend their rows to those of like meaning."""
    having = words.counts.only(concepts.keys).matrix.sign()
    named = concepts.spelled[:, : tags.shape[1]]
    named = named * (_NAME_ROWS / np.maximum(1, named.sum(axis=0)) ** 2)
    together, rows = having @ tags + named, having.sum(axis=1) + named.sum(axis=1)

    lenders, vectors = np.argsort(-rows, kind="stable")[:_LENDERS], concepts.words[FIRST_WORD:]
    most, lent = min(_NEIGHBOURS, len(lenders)), vectors[lenders].T
    with autocast("cpu"):
        best = [(part @ lent).float().topk(most) for part in vectors.split(256)]
    cosines, nearest = (torch.cat(each).numpy() for each in zip(*best, strict=True))
    own, nearest = np.arange(len(rows)).repeat(most), lenders[nearest.ravel()]
    weights = 2 * cosines.ravel().clip(0) ** 6 * _LENT_ROWS / rows[nearest].clip(_LENT_ROWS)
    loans = sparse.csr_array((weights * (nearest != own), (own, nearest)), (len(rows),) * 2)
    return together + loans @ together, rows + loans @ rows


def _strongest(tally: Tally, tags: sparse.csr_array) -> tuple[NDArray[Any], NDArray[Any]]:
    """As [voter, vote], the tags that a voter makes likelier than usual, and by how much."""
    (together, rows), usual = tally, tags.mean(axis=0)
    cells = together.tocoo()
    shares = cells.data / (rows[cells.row] + _UNSURE_ROWS) - usual[cells.col]
    voter, tag, shares = (each[shares > _FLOOR / 2] for each in (cells.row, cells.col, shares))
    order = np.lexsort((-shares, voter))
    rank = np.arange(len(order)) - np.searchsorted(voter[order], voter[order])
    kept, rank = order[rank < _VOTES], rank[rank < _VOTES]
    places, values = (np.zeros((len(rows), _VOTES), kind) for kind in (np.int32, np.float32))
    places[voter[kept], rank], values[voter[kept], rank] = tag[kept], shares[kept]
    return places, values
