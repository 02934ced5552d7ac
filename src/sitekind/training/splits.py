"""Which rows are for learning, for choosing and for reporting."""

import hashlib
from typing import Literal

Split = Literal["train", "val", "test"]

RULE = "sha256(key)[:4] big-endian mod 100: train under 80, val under 90, else test"


def split_of(key: str) -> Split:
    """The split of a key. It depends on nothing else, so a row never changes sides."""
    digest = hashlib.sha256(key.strip().lower().encode()).digest()
    bucket = int.from_bytes(digest[:4], "big") % 100
    return "train" if bucket < 80 else "val" if bucket < 90 else "test"
