import numpy as np
import pytest

from sitekind.model.session import Session
from sitekind.model.spec import Field
from sitekind.training.graphs import Graph
from sitekind.training.perfect import LEFT_OUT, Lookup, settle

EDGES = [0, 1, -1, 2**30, -(2**30), 2**31 - 1, -(2**31)]


def searched(lookup, hashes):
    g = Graph([Field("hashes", "letters", 1)])
    session = Session(g.serialize({"found": lookup(g, "hashes")}))
    return session({"hashes": hashes[None]})["found"][0]


@pytest.mark.parametrize("bits", [-1, 0x7FFF, -0x8000], ids=["any", "only low", "only high"])
@pytest.mark.parametrize("count", [0, 1, 50, 200_000])
def test_a_graph_finds_every_key_and_nothing_else(count, bits):
    rng = np.random.default_rng(count)
    drawn = rng.integers(-(2**31), 2**31, 2 * count) & bits
    hashes = np.unique(np.append(drawn, EDGES)).astype(np.int32)
    keys = np.append(rng.permutation(hashes)[:count], hashes[:0] if count < 50 else np.int32(EDGES))
    found = searched(Lookup(keys, keys % 1_000, default=-7), hashes)
    assert (found == np.where(np.isin(hashes, keys), hashes % 1_000, -7)).all()


def test_evenly_spaced_keys_all_fit():
    for shift in range(12):
        keys = np.arange(5_000, dtype=np.int32) << shift
        assert (searched(Lookup(keys, keys + 1), keys) == keys + 1).all()


def test_a_bucket_that_cannot_fit_loses_only_its_last_keys():
    def slots_of(places, numbers):
        return (places + numbers) % 4

    numbers, slots = settle(np.zeros(3, int), 1, slots_of, np.array([False, True, True, False]))
    assert slots.tolist() == [1, 2, LEFT_OUT]
    assert numbers[0] % 4 == 1
