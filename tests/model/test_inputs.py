import numpy as np
import polars as pl
import pytest

from sitekind.model.inputs import Inputs
from sitekind.model.spec import Field

TEXTS = ["ﬁne kůň 🐈 and more", None, "", "㌀㌀㌀", "a"]


@pytest.mark.parametrize(
    ("field", "column"),
    [
        (Field("x", "text", 7), pl.Series(TEXTS)),
        (Field("x", "letters", 7), pl.Series(TEXTS)),
        (Field("x", "category", values=["b", "a"]), pl.Series(TEXTS)),
        (Field("x", "tags", 2, ["b", "a"]), pl.Series([["a", "?", "b"], None, [], ["b"], ["a"]])),
        (Field("x", "number"), pl.Series([1.5, None, float("nan"), -2, 0])),
        (
            Field("x", "vector", values=["a", "b"]),
            pl.Series(
                [[1, 2], None, [0, float("nan")], [3, 4], [5, 6]],
                dtype=pl.Array(float, 2),
                strict=False,
            ),
        ),
    ],
    ids=lambda each: getattr(each, "kind", ""),
)
def test_long_and_short_tables_and_single_rows_are_encoded_alike(field, column):
    inputs = Inputs([Field("text", "text", 4), field])
    table = pl.DataFrame({"text": "a", "x": column})
    long, short = inputs.encode(pl.concat([table] * 200)), inputs.encode(table)
    every = np.arange(len(table))
    for found in (short[every], inputs.few(table.to_dicts())):
        np.testing.assert_array_equal(found["x"], long[every]["x"], strict=True)
    for at, row in enumerate(table.to_dicts()):
        np.testing.assert_array_equal(inputs.one(row)["x"], long[every[[at]]]["x"], strict=True)
