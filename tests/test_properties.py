"""Seeded random inputs, against rules that must hold for any input."""

import random

import pytest

import sitekind
from sitekind.domains.parse import parse_name

PIECES = [
    *"cat law www . . .com .co.uk .cz - _ / // :// : @ ? # < > \" ' , ; * xn-- ě ß İ 猫 🐈 。 %2e".split(),
    *[" ", "\t", "\n", "\0", "\u200b", "\u202e", "https", "127.0.0.1", "[::1]", "8080", "a" * 70],
]
TAGS = "<p> </p> <b> <table> <td> <script> </script> <title> <!-- --> <meta <a href= &amp; &#0; bread law".split()


def mixtures(pieces, seed, count, most):
    rng = random.Random(seed)
    return ["".join(rng.choices(pieces, k=rng.randint(0, most))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(3))
def test_any_names_get_one_row_each_the_same_in_bulk_as_alone(seed):
    names = [text + ".com" * (at % 2) for at, text in enumerate(mixtures(PIECES, seed, 1500, 5))]
    rows = sitekind.classify_names(names, explain=True)
    assert rows["input"].to_list() == names
    assert rows["domain", "error"].rows() == [(p.domain, p.error) for p in map(parse_name, names)]
    assert 100 < rows["domain"].count() < 1400
    for name, spans in rows["input", "explanation"].rows():
        assert all(0 <= span["start"] < span["end"] <= len(name) for span in spans)


@pytest.mark.parametrize("seed", range(3))
def test_any_page_gets_a_status_or_an_error(seed):
    pages = [each.encode() for each in mixtures([*TAGS, *PIECES], seed, 300, 40)]
    rows = sitekind.classify_pages({"html": pages})
    assert len(rows) == len(pages)
    assert (rows["status"].is_null() == rows["error"].is_not_null()).all()
