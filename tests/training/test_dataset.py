"""Tables and labels as people have them, and how they are split."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sitekind
from sitekind import InputError
from sitekind.training.splits import split_of


def train(table, **options):
    usual = {"text": "text", "label": "kind", "model": "ngram", "quiet": True}
    return sitekind.train(table, **usual | options)


def with_kinds(table, *kinds):
    return table.with_columns(table["kind"].clone().scatter(range(len(kinds)), kinds))


@pytest.mark.parametrize(
    "form",
    [
        pl.DataFrame.lazy,
        pl.DataFrame.to_dicts,
        lambda t: pd.DataFrame(t.to_dicts()),
        pa.table,
        lambda t: t.to_dict(as_series=False),
    ],
)
def test_any_kind_of_table_gives_the_same_model(notes, form):
    table = with_kinds(notes(200), None)
    assert train(form(table), tags="about").model.files == train(table, tags="about").model.files


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop("kind"), 'no column "kind". Its columns are: text, both'),
        (lambda t: t.clear(), "has no rows"),
        (lambda t: t.with_columns(kind=pl.lit("food")), 'only the class "food"'),
        (lambda t: t.with_columns(kind=pl.lit(" ")), "kind is empty"),
        (lambda t: t.with_columns(text=pl.lit("")), "no text"),
        (lambda t: t.with_columns(kind="both"), "Is it the right column"),
        (lambda t: with_kinds(t, "fod"), 'only one row has the class "fod"'),
        (lambda t: with_kinds(t, "Food"), 'case or spaces: "food" and "Food"'),
        (lambda t: with_kinds(t, "food "), 'case or spaces: "food" and "food "'),
        (lambda t: t.with_columns(split=pl.Series(["train", "tset"] * 100)), '"tset"'),
        (lambda t: t.with_columns(split=pl.lit("test")), "train split has 0 rows"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(notes, change, message):
    with pytest.raises(InputError, match=message):
        train(change(notes(200)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"modle": "cnn"}, 'Did you mean "model"'),
        ({"model": "svm"}, 'no family "svm"'),
        ({"filters": 8}, "--filters is for --model cnn, not ngram"),
        ({"model": "cnn", "widths": [3, 0]}, "--widths takes a whole number from 1"),
        ({"model": "cnn", "filters": "many"}, "--filters takes a whole number"),
        ({"model": "cnn", "device": "cuda:99"}, 'no device "cuda:99"'),
        ({"precision": 90}, "from 0 to 1"),
        ({"seed": -1}, "seed"),
        ({"feature": "Kind"}, "named twice"),
        ({"label": None}, "--label or --tags"),
        ({"unlabelled": ["a"]}, "need a --teacher"),
    ],
)
def test_a_bad_option_is_refused_with_the_cause(notes, options, message):
    with pytest.raises(InputError, match=message):
        train(notes(200), **options)


def test_the_errors_about_labels_each_have_a_way_out(notes):
    table = with_kinds(notes(200), "Food ", "fod", None, "")
    model = train(table, merge_labels=True, min_class_rows=2)
    assert model.labels == ["cars", "food", "pets"]
    assert model.report.left_out == {"no_label": 2, "rare": 1}


def test_an_accent_is_one_label_however_it_is_encoded(notes):
    table = with_kinds(
        notes(200).with_columns(pl.col("kind").replace("food", "café")), "cafe\u0301"
    )
    assert train(table).labels == ["café", "cars", "pets"]


def test_a_long_tail_of_classes_trains_with_a_note():
    rows = [{"text": f"item{n} copy {m}", "kind": f"c{n}"} for n in range(30) for m in range(9)]
    model = train([*rows, {"text": "odd one", "kind": "lone"}])
    assert any("only one row" in note for note in model.report.notes)


@pytest.mark.parametrize("family", ["auto", "forest", "cnn"])
def test_a_tiny_table_trains_and_says_what_is_unknown(family):
    texts = ["good film", "really good", "bad film", "really bad"]
    model = train({"text": texts, "kind": [1.0, 1.0, 0.0, 0.0]}, model=family)
    assert model.predict(["good", "bad"])["label"].to_list() == ["1", "0"]
    assert "could not be calibrated" in str(model.report)


def test_a_tiny_table_learns_a_class_that_the_rule_holds_out():
    held_out = [text for n in range(99) if split_of(text := f"kitten {n}") != "train"][:2]
    model = train(
        {"text": [*held_out, "soup a", "soup b", "soup c"], "kind": ["pets"] * 2 + ["food"] * 3}
    )
    assert model.predict_one("kitten").label == "pets"


def test_the_rule_decides_by_text_or_by_group(notes):
    table = notes(600).unique("text", maintain_order=True)
    for group, column in ((None, "text"), ("author", "author")):
        expected = pl.Series([split_of(key) for key in table[column]]).value_counts()
        assert train(table, group=group).report.training.rows == dict(expected.rows())


def test_copies_of_a_text_never_straddle_splits(notes):
    table = notes(600).unique("text", maintain_order=True)
    copies = table.with_columns(
        pl.col("text").str.to_uppercase().str.replace(" ", "  "), split=pl.lit("TEST")
    )
    model = train(pl.concat([table.with_columns(split=pl.lit("train")), copies]))
    assert model.report.left_out == {"repeated": len(table)}
    assert model.report.label is None
    assert "no test rows" in str(model.report)


def test_the_tables_own_split_is_kept_and_val_is_made_if_it_lacks_one(notes):
    table = notes(600).unique("text", maintain_order=True)[:500]
    own = train(
        table.with_columns(Split=pl.Series(["train"] * 300 + ["dev"] * 50 + ["test"] * 150))
    )
    assert own.report.training.rows == {"train": 300, "val": 50, "test": 150}
    made = train(table.with_columns(split=pl.Series(["train"] * 350 + ["test"] * 150)))
    val = sum(split_of(text) == "val" for text in table["text"][:350])
    assert made.report.training.rows == {"train": 350 - val, "val": val, "test": 150}


@pytest.mark.parametrize(
    "write", ["|".join, ", ".join, ";".join, str, lambda tags: str(tags).replace("'", '"')]
)
def test_tags_may_be_lists_or_text(notes, write):
    table = notes(200)
    as_text = table.with_columns(
        about=pl.Series([write(tags) for tags in table["about"].to_list()])
    )
    models = (train(each, text="both", label=None, tags="about") for each in (table, as_text))
    assert next(models).model.files == next(models).model.files


def test_a_label_column_of_lists_is_read_by_what_it_holds(notes):
    assert train(notes(200), label="about").tags == ["cars", "food", "pets"]
    assert train(notes(200).with_columns(pl.concat_list("kind"))).labels == ["cars", "food", "pets"]


def test_a_student_learns_from_its_teacher_what_its_labels_do_not_show(notes, tmp_path):
    train(notes(1500, seed=1)).save(tmp_path)
    table = notes(300).filter(~pl.col("text").str.contains("parrot"))
    unlabelled = notes(600, seed=2)["text"].to_list()
    assert train(table).predict_one("parrot").outlier
    for family in ("ngram", "forest"):
        student = train(table, model=family, teacher=tmp_path, unlabelled=unlabelled)
        assert student.predict_one("my new parrot").label == "pets"


def test_a_student_is_not_scored_on_what_its_teacher_learned_from(notes):
    table = notes(600)
    teacher = train(table.with_columns(split=pl.lit("train")))
    student = train(table, teacher=teacher)
    assert student.report.left_out["teacher"] > 0
    assert student.report.label is None


def test_a_teacher_of_other_labels_is_refused(notes, classifier):
    with pytest.raises(InputError, match='teacher does not know "FOODS"'):
        train(notes(200).with_columns(pl.col("kind").replace("food", "FOODS")), teacher=classifier)


@pytest.mark.parametrize("family", ["ngram", "forest", "cnn"])
def test_columns_that_say_nothing_do_no_harm(notes, family):
    table = notes(400).with_columns(title=None, mark=pl.lit("!"), size=None, same=1, unique="both")
    epochs = {"epochs": 12, "filters": 16} if family == "cnn" else {}
    columns = {"text": ["text", "title", "mark"], "feature": ["size", "same", "unique"]}
    assert train(table, model=family, **columns, **epochs).report.label.accuracy > 0.9


def test_many_copies_of_a_few_texts_are_a_tiny_table():
    model = train(
        {"text": ["good day"] * 150 + ["bad night"] * 150, "kind": ["x"] * 150 + ["y"] * 150}
    )
    assert model.predict(["good", "bad"])["label"].to_list() == ["x", "y"]
