from collections import Counter

import pytest

from sitekind.training.splits import split_of


@pytest.mark.parametrize(
    # SHA-256 begins ba7816bf for "abc", and e3b0c442 for nothing.
    ("key", "bucket"),
    [("abc", 0xBA7816BF % 100), (" ABC\n", 0xBA7816BF % 100), ("", 0xE3B0C442 % 100)],
)
def test_the_rule(key, bucket):
    assert split_of(key) == (["train"] * 80 + ["val"] * 10 + ["test"] * 10)[bucket]


def test_the_shares():
    counts = Counter(split_of(f"site{n}.com") for n in range(20_000))
    assert counts == pytest.approx({"train": 16_000, "val": 2000, "test": 2000}, rel=0.05)
