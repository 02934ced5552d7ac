import numpy as np
import pytest

from sitekind.model.session import Session
from sitekind.model.spec import Field
from sitekind.training.graphs import Graph
from sitekind.training.perfect import LEFT_OUT, Lookup, settle

EDGES = [0, 1, -1, 2**30, -(2**30), 2**31 - 1, -(2**31)]


@pytest.mark.parametrize("count", [0, 1, 50, 200_000])
def test_a_graph_finds_every_key_and_nothing_else(count):
    rng = np.random.default_rng(count)
    hashes = np.unique(np.append(rng.integers(-(2**31), 2**31, 2 * count), EDGES)).astype(np.int32)
    keys = np.append(rng.permutation(hashes)[:count], hashes[:0] if count < 50 else np.int32(EDGES))
    values = keys % 1_000
    g = Graph([Field("hashes", "letters", 1)])
    graph = g.serialize({"found": Lookup(keys, values, default=-7)(g, "hashes")})
    found = Session(graph)({"hashes": hashes[None]})["found"][0]
    assert (found == np.where(np.isin(hashes, keys), hashes % 1_000, -7)).all()


def test_a_bucket_that_cannot_fit_loses_only_its_last_keys():
    def slots_of(places, numbers):
        return (places + numbers) % 4

    numbers, slots = settle(np.zeros(3, int), 1, slots_of, np.array([False, True, True, False]))
    assert slots.tolist() == [1, 2, LEFT_OUT]
    assert numbers[0] % 4 == 1
