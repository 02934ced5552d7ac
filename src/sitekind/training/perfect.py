"""Perfect hash tables, which a graph searches with plain lookups and holds in little memory.

One hash picks a bucket. The bucket's displacement, added to a second hash, gives the slot.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from sitekind.training.graphs import Graph

Item = TypeVar("Item")


def settle(
    buckets: Mapping[int, dict[int, Item]], bucket_count: int, free: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], dict[int, Item]]:
    """The displacements, and the item in each slot. A bucket that cannot fit loses its last."""
    displacements, slots = np.zeros(bucket_count, np.int64), {}
    for bucket, items in sorted(buckets.items(), key=lambda each: -len(each[1])):
        while (shift := _fitting_shift(list(items), free)) is None:
            items.popitem()
        displacements[bucket] = shift
        for place, item in items.items():
            slot = (place + shift) % len(free)
            free[slot], slots[slot] = False, item
    return displacements, slots


def _fitting_shift(places: list[int], free: NDArray[np.bool_]) -> int | None:
    """A displacement that moves all these places to free slots."""
    # An odd stride visits every displacement, and leaves a crowded stretch at once.
    for start in range(0, len(free), 256):
        shifts = np.arange(start, start + 256) * 40503 % len(free)
        fits = free[(shifts[:, None] + places) % len(free)].all(1)
        if fits.any():
            return int(shifts[fits.argmax()])
    return None


class Lookup:
    """An int32 for each of some distinct int32 keys, and 0 for any other hash."""

    def __init__(self, keys: NDArray[np.int32], values: NDArray[Any]) -> None:
        bits = max(17, int(1.3 * len(keys)).bit_length())
        self._shift, bucket_count = 32 - bits, 1 << (bits - 2)
        # The low bits pick the bucket and the high bits the place. Together they are the whole key.
        buckets: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for at, key in enumerate(keys.view(np.uint32).tolist()):
            buckets[key % bucket_count][key >> self._shift] = at
        displacements, slots = settle(buckets, bucket_count, np.ones(1 << bits, bool))
        self._displacements = displacements.astype(np.int32)
        self._keys, self._values = np.zeros((2, 1 << bits), np.int32)
        taken, chosen = list(slots), list(slots.values())
        self._keys[taken], self._values[taken] = keys[chosen], values[chosen]

    def __call__(self, g: Graph, hashes: str) -> str:
        """For a flat tensor."""
        unsigned = g("Cast", hashes, to=TensorProto.UINT32)
        place = g("BitShift", unsigned, np.uint32(self._shift), direction="RIGHT")
        bucket = g("BitwiseAnd", hashes, np.int32(len(self._displacements) - 1))
        slot = g(
            "Add",
            g("Cast", place, to=TensorProto.INT32),
            g("GatherElements", self._displacements, bucket),
        )
        slot = g("BitwiseAnd", slot, np.int32(len(self._keys) - 1))
        is_there = g(
            "Cast", g("Equal", g("GatherElements", self._keys, slot), hashes), to=TensorProto.INT32
        )
        return g("Mul", g("GatherElements", self._values, slot), is_there)
