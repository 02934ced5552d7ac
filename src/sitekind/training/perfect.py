"""Perfect hash tables, which a graph searches twice as fast as ONNX's own `LabelEncoder`.

A key picks a bucket. Each bucket has a number, found by trial, that sends all of its keys to slots
of their own.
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
_BUCKETS, _SLOTS = 0.4, 1.25  # for each key
_FOR_BUCKETS = np.int32(0x61C88647)  # 2**32 over the golden ratio, negated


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
        bucket_count, size = (int(share * len(keys)) + 64 for share in (_BUCKETS, _SLOTS))
        buckets = _scattered(keys, _FOR_BUCKETS, bucket_count)

        def slots_of(places: NDArray[np.intp], numbers: Numbers) -> Numbers:
            return _scattered(keys[places], numbers, size)

        while True:
            self._numbers, slots = settle(buckets, bucket_count, slots_of, np.ones(size, bool))
            if LEFT_OUT not in slots:
                break
            size *= 2  # evenly spaced keys leave no small buckets to fill the last gaps
        self._keys, self._values = np.zeros((2, size), np.int32)
        self._keys[slots], self._values[slots] = keys, values[firsts] - default
        self._default = default

    def __call__(self, g: Graph, hashes: str) -> str:
        flat = g("Reshape", hashes, [-1])

        def scattered(number: Any, size: int) -> str:
            mixed = g("Cast", g("Mul", g("Add", flat, number), number), to=TensorProto.FLOAT)
            return g("Cast", g("Mul", g("Abs", mixed), _scale(size)), to=TensorProto.INT32)

        bucket = scattered(_FOR_BUCKETS, len(self._numbers))
        slot = scattered(g("GatherElements", self._numbers, bucket), len(self._keys))
        is_there = g("Equal", g("GatherElements", self._keys, slot), flat)
        found = g("GatherElements", self._values, slot)
        found = g("Mul", found, g("Cast", is_there, to=TensorProto.INT32))
        if self._default:
            found = g("Add", found, np.int32(self._default))
        return g("Reshape", found, g("Shape", hashes), allowzero=1)


def _scattered(keys: Numbers, numbers: Numbers | np.int32, size: int) -> Numbers:
    """A place under `size` for each key, as the graph finds it."""
    mixed = ((keys + numbers) * numbers).astype(np.float32)
    return np.asarray(np.abs(mixed) * _scale(size), np.int32)


def _scale(size: int) -> np.float32:
    """Scaling fits a table of any size, as Mod would, and is far quicker."""
    return np.float32((size - 1) / 2**31)
