import numpy as np
import polars as pl
import pytest

from sitekind.model.inputs import Inputs
from sitekind.model.session import Session
from sitekind.model.spec import Field
from sitekind.training.bags import Bag
from sitekind.training.counts import Counts
from sitekind.training.graphs import Graph
from sitekind.training.letters import Letters, hashes_in

FIELD = Field("text", "letters", 100)
TRAIN = pl.Series("text", ["the cat sat", "a catalogue of cats", "sat on the mat", "x", "猫が好き"])
NEW = pl.Series("text", ["the mat sat", "catamaran", "of cats, cats", "x", "猫が", "qq", ""])


@pytest.mark.parametrize("every", [1, 2], ids=["all keys", "half of the keys"])
@pytest.mark.parametrize(
    "levels",
    [
        lambda letters: [words := letters.words(), letters.pairs(words)],
        lambda letters: letters.ngrams([2, 3, 4, 5]),
        lambda letters: letters.ngrams([1, 3, 6]),
        lambda letters: letters.ngrams([3]),
    ],
    ids=["words", "2 to 5", "1, 3 and 6", "3"],
)
def test_the_graph_gives_the_product_of_the_vectors_and_the_weights(levels, every):
    train, new = (Counts.of(hashes_in(each, FIELD, levels), len(each)) for each in (TRAIN, NEW))
    bag = Bag.of(train.only(train.keys[::every]), levels)
    weights = np.random.default_rng(0).normal(size=(len(bag.keys), 3)).astype(np.float32)
    g = Graph([FIELD])
    scores, known = bag.summed(Letters(g, FIELD), TRAIN, weights, bag.keys[::3])
    session = Session(g.serialize({"scores": scores, "known": known}))
    found = session.over(Inputs([FIELD]).encode(NEW.to_frame()))
    assert found["scores"] == pytest.approx(bag.vectors(new).T @ weights, abs=0.08)
    assert (found["known"] == new.only(bag.keys[::3]).matrix.sum(axis=0)).all()
