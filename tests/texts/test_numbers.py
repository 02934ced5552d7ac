import polars as pl
import pytest

from sitekind import InputError
from sitekind.texts.numbers import as_numbers, is_numeric


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-2", "", "0.25"],
        ["1,234.50", "-2", "N/A", ".25"],
        ["1.234,5", "−2", None, "0,25"],
        ["1 234,50 €", "-2 €", "-", "0,25 €"],
        ["$1'234.5", " -2e0", "nan", "0.25%"],
        [1234.5, -2.0, float("nan"), 0.25],
    ],
)
def test_numbers_are_read_as_people_write_them(cells):
    assert is_numeric(pl.Series(cells))
    assert as_numbers(pl.Series(cells)).to_list() == [1234.5, -2, None, 0.25]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "tow"], '"tow" in the column age is not a number'),
        (["1", "1,234"], "thousands or decimals"),
    ],
)
def test_what_cannot_be_read_is_named(cells, message):
    with pytest.raises(InputError, match=message):
        as_numbers(pl.Series("age", cells))


def test_words_among_numbers_make_a_category():
    assert not is_numeric(pl.Series(["1", "2", "3+", "none of these"]))
