import polars as pl

from recipes.names import labels, rows
from sitekind.names.taxonomy import RISKS, entries
from sitekind.training.splits import split_of


def test_the_recipe_and_the_package_have_one_taxonomy():
    expected = [(entry.topic, entry.subtopic) for entry in entries().values()]
    assert labels.SUBTOPICS.select("topic", "subtopic").rows() == expected
    assert tuple(labels.RISKS) == RISKS


def test_categories_give_subtopics_and_risks():
    expected = [
        ("food_drink", "Recreation/Food/Drink/Beer/Brewers", "brewery", ["alcohol"]),
        ("finance", "Services > Banks & Credit Unions > Bank", "bank", []),
        ("sports", "Sports/Croquet", "sports", []),
        ("gambling", "gambling", None, ["gambling"]),
        (None, "Shopping/Tobacco/Cigars", None, ["tobacco"]),
        ("health", "Health/Addictions/Substance_Abuse/Tobacco", "addiction", []),
    ]
    given = pl.DataFrame([row[:2] for row in expected], ["topic", "category"], orient="row")
    assert labels.label(given).rows() == expected


def test_no_made_up_name_is_a_held_out_site():
    names = rows.as_name(pl.Series([f"Joe's Café {n}, Inc." for n in range(100)]))
    sides = [split_of(f"joescafe{n}.com") for n in range(100)]
    taken = sides.index("train")
    listed = pl.DataFrame({"name": [f"joescafe-{taken}"], "split": ["test"]})
    kept = rows.trainable(pl.DataFrame({"name": names, "suffix": "com"}), listed)
    assert kept["name"].to_list() == [
        f"joes-cafe-{n}" for n, side in enumerate(sides) if side == "train" and n != taken
    ]
