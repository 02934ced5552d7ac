"""Perfect hash tables, which a graph searches twice as fast as ONNX's own `LabelEncoder`.

A key's low bits pick a bucket. Each bucket has a number, found by trial, that sends all of its keys
to slots of their own.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from sitekind.training.graphs import Graph

Numbers = NDArray[np.int32]
LEFT_OUT = -1

_TRIALS = 2_000
_MOST_IN_A_BUCKET = 3  # on average
_SLOTS_PER_KEY = 1.25


def settle(
    buckets: NDArray[Any],
    bucket_count: int,
    slots_of: Callable[[NDArray[np.intp], Numbers], NDArray[Any]],
    free: NDArray[np.bool_],
) -> tuple[Numbers, NDArray[np.intp]]:
    """Each bucket's number and each key's slot. A bucket that cannot fit loses its last key.

    `buckets` has each key's. `slots_of` takes keys' places in it, and their buckets' numbers.
    """
    rng = np.random.default_rng(0)
    numbers, slots = np.zeros(bucket_count, np.int32), np.full(len(buckets), LEFT_OUT)
    order, sizes = buckets.argsort(kind="stable"), np.bincount(buckets, minlength=1)
    starts, claims = sizes.cumsum() - sizes, np.zeros(len(free), np.intp)
    waiting = np.zeros((sizes.max(), 0), np.intp)  # keys, as [rank in its bucket, bucket]
    for size in range(sizes.max(), 0, -1):
        waiting = np.hstack([waiting[:size], order[starts[sizes == size] + np.c_[:size]]])
        for _ in range(_TRIALS):
            if not waiting.size:
                break
            tried = rng.integers(-(2**31), 2**31, waiting.shape[1], np.int32)
            wanted = slots_of(waiting, tried)
            claims[wanted] = waiting  # of the keys that want one slot, one is left there
            fits = (free[wanted] & (claims[wanted] == waiting)).all(0)
            keys, taken = waiting[:, fits], wanted[:, fits]
            numbers[buckets[keys[0]]], slots[keys], free[taken] = tried[fits], taken, False
            waiting = waiting[:, ~fits]
    return numbers, slots


class Lookup:
    """An int32 for each of some int32 keys, and `default` for any other hash."""

    def __init__(self, keys: Numbers, values: NDArray[Any], default: int = 0) -> None:
        keys, firsts = np.unique(keys, return_index=True)
        bucket_count = 1 << (len(keys) // _MOST_IN_A_BUCKET).bit_length()
        size = int(_SLOTS_PER_KEY * len(keys)) + 64
        self._default, self._scale = default, np.float32((size - 1) / 2**31)

        def slots_of(places: NDArray[np.intp], numbers: Numbers) -> Numbers:
            mixed = (keys[places] + numbers) * numbers
            return np.asarray(np.abs(mixed.astype(np.float32)) * self._scale, np.int32)

        free = np.ones(size, bool)
        self._numbers, slots = settle(keys & (bucket_count - 1), bucket_count, slots_of, free)
        assert LEFT_OUT not in slots
        self._keys, self._values = np.zeros((2, size), np.int32)
        self._keys[slots], self._values[slots] = keys, values[firsts] - default

    def __call__(self, g: Graph, hashes: str) -> str:
        flat = g("Reshape", hashes, [-1])
        bucket = g("BitwiseAnd", flat, np.int32(len(self._numbers) - 1))
        number = g("GatherElements", self._numbers, bucket)
        mixed = g("Cast", g("Mul", g("Add", flat, number), number), to=TensorProto.FLOAT)
        # Scaling fits a table of any size, as Mod would, and is far quicker.
        slot = g("Cast", g("Mul", g("Abs", mixed), self._scale), to=TensorProto.INT32)
        is_there = g("Equal", g("GatherElements", self._keys, slot), flat)
        found = g("GatherElements", self._values, slot)
        found = g("Mul", found, g("Cast", is_there, to=TensorProto.INT32))
        if self._default:
            found = g("Add", found, np.int32(self._default))
        return g("Reshape", found, g("Shape", hashes), allowzero=1)
