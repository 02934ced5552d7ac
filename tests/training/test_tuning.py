import polars as pl
import pytest

import sitekind
from sitekind import InputError

OPTIONS = {"text": "text", "label": "kind", "model": "forest", "trees": 5, "quiet": True}


def test_the_best_combination_comes_first_and_is_kept(notes):
    tuning = sitekind.tune(
        notes(600), grid={"vocabulary": [2, 50], "split_features": [5, 9]}, **OPTIONS
    )
    assert tuning.table.columns == ["vocabulary", "split_features", "score", "seconds"]
    assert tuning.table["vocabulary"].to_list() == [50, 50, 2, 2]
    assert tuning.best.model.spec.options["vocabulary"] == 50
    assert tuning.best.report.label.accuracy > 0.9


def test_the_default_grid_is_the_cnns_and_leaves_a_given_option_alone(notes):
    table = sitekind.tune(
        notes(300), text="text", label="kind", filters=4, epochs=1, quiet=True
    ).table
    assert table.select("dimensions", "widths").sort("dimensions").rows() == [
        (64, "3,4,5"),
        (128, "3,4,5"),
    ]
    assert "filters" not in table


def test_a_benchmark_is_what_is_scored_and_is_never_trained_on(notes):
    table = notes(600).unique("text", maintain_order=True)
    wrong = table[:50].with_columns(
        pl.col("kind").replace({"food": "pets", "pets": "cars", "cars": "food"})
    )
    tuning = sitekind.tune(table, grid={"vocabulary": [50]}, benchmark=wrong, **OPTIONS)
    assert tuning.table["score"][0] < 0.1
    assert tuning.best.report.left_out == {"benchmark": 50}
    with pytest.raises(InputError, match="50 that it was tuned"):
        tuning.best.evaluate(wrong)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"label": ["a"]}, "cannot be in the grid"),
        ({"trees": 3}, "list of values"),
        ({"trees": [3, 0]}, "from 1 to"),
    ],
)
def test_a_bad_grid_is_refused(notes, grid, message):
    with pytest.raises(InputError, match=message):
        sitekind.tune(notes(300), grid=grid, **OPTIONS)
