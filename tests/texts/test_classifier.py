import dataclasses
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sitekind
from sitekind import InputError, ModelError, OutputError
from sitekind.names.classifier import SHIPPED_MODEL

TEXTS = ["my old kitten", "soup or wheel", ""]


@pytest.mark.parametrize(
    "form",
    [
        tuple,
        iter,
        np.array,
        pd.Series,
        pl.Series,
        lambda t: {"id": [1, 2, 3], "TEXT": t},
        lambda t: pd.DataFrame({"any": t}),
    ],
)
def test_texts_may_come_in_any_container(classifier, form):
    assert classifier.predict(form(TEXTS)).equals(classifier.predict(TEXTS))


def test_the_columns_of_an_answer(classifier):
    answers = classifier.predict(TEXTS, min_confidence=0.6)
    assert answers.columns == ["label", "confidence", "best_guess", "outlier"]
    assert answers["label"].to_list() == ["pets", None, None]
    assert answers["best_guess"][1] in ("food", "cars")
    assert classifier.predict([]).schema == answers.schema
    with pytest.raises(dataclasses.FrozenInstanceError):
        classifier.predict_one("soup").label = "pets"


def test_many_rows_keep_their_order(classifier, notes):
    table = notes(5000, seed=3)
    assert (classifier.predict(table)["best_guess"] == table["kind"]).mean() > 0.99


def test_labels_above_a_floor_come_best_first(classifier):
    row = classifier.predict("soup or wheel", floor=0.2, probabilities=True).row(0, named=True)
    assert set(row["labels"]) == {"food", "cars"}
    assert row["labels"][0] == row["best_guess"]
    assert row[f"p:{row['best_guess']}"] == row["confidence"]
    assert classifier.predict_one("soup or wheel", floor=0, max_labels=1).labels == (
        row["best_guess"],
    )


def test_tags_come_best_first_in_the_number_asked(tagger, notes):
    text = "the new kitten with my puppy and soup"
    answer = tagger.predict_one(text)
    assert answer.tags == ("pets", "food")
    assert answer.tag_confidences[0] >= answer.tag_confidences[1] > 0.5
    assert tagger.predict_one(text, max_labels=1).tags == ("pets",)
    assert tagger.predict([text], top_tags=3)["tags"].to_list() == [["pets", "food", "cars"]]
    capped = sitekind.train(notes(500), text="both", tags="about", max_labels=1, quiet=True)
    assert capped.predict_one(text).tags == ("pets",)


def test_a_table_without_the_text_says_what_to_do(classifier):
    table = {"id": [1], "body": ["soup"]}
    with pytest.raises(InputError, match=r'no column "text".*--column'):
        classifier.predict(table)
    assert classifier.predict(table, column="body")["best_guess"].to_list() == ["food"]


@pytest.mark.parametrize(
    "options", [{"min_confidence": 2}, {"top_tags": 1}, {"max_labels": 0}, {"flor": 1}]
)
def test_bad_options_are_refused(classifier, options):
    with pytest.raises(InputError):
        classifier.predict(TEXTS, **options)


@pytest.mark.parametrize(
    ("name", "harm", "message"),
    [
        ("seen.bin", lambda path: path.unlink(), "Cannot read .*seen.bin"),
        ("model.onnx", lambda path: path.write_bytes(b""), "model.onnx is damaged"),
        ("model.json", lambda path: path.unlink(), "not a model folder"),
        ("model.json", lambda path: path.write_text("[]"), "model.json is damaged"),
        (
            "model.json",
            lambda path: path.write_text(
                json.dumps(json.loads(path.read_text()) | {"format_version": 2})
            ),
            "Upgrade sitekind",
        ),
    ],
)
def test_a_damaged_or_newer_folder_is_refused(classifier, tmp_path, name, harm, message):
    classifier.save(tmp_path)
    harm(tmp_path / name)
    with pytest.raises(ModelError, match=message):
        sitekind.load(tmp_path)


def test_the_name_model_is_sent_to_its_own_command():
    with pytest.raises(ModelError, match="sitekind names --model"):
        sitekind.load(SHIPPED_MODEL)


def test_saving_replaces_a_model_and_nothing_else(classifier, tagger, tmp_path):
    (tmp_path / "tokenizer.json").write_text("mine")
    with pytest.raises(OutputError, match="not part of a sitekind model"):
        classifier.save(tmp_path)
    (tmp_path / "tokenizer.json").rename(tmp_path / "notes.txt")
    classifier.save(tmp_path)
    tagger.save(tmp_path)
    sitekind.load(tmp_path).save(tmp_path)
    assert sitekind.load(tmp_path).tags == tagger.tags
    assert (tmp_path / "report.json").read_text() == tagger.report.to_json()
    assert (tmp_path / "notes.txt").read_text() == "mine"
