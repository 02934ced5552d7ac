import json
import re

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import sitekind
from sitekind import InputError


def test_label_scores_agree_with_scikit_learn(classifier, notes):
    table = notes(800, seed=4, noise=0.4)
    scores = classifier.evaluate(table, include_seen=True, floor=0.12).label
    truth, probabilities = table["kind"].to_numpy(), classifier.predict_proba(table)
    guess = np.array(classifier.labels)[probabilities.argmax(1)]
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(truth, guess))
    assert scores.macro_f1 == pytest.approx(metrics.f1_score(truth, guess, average="macro"))
    assert scores.top_k == {
        2: pytest.approx(metrics.top_k_accuracy_score(truth, probabilities, k=2))
    }
    recalls = metrics.recall_score(truth, guess, average=None)
    assert [
        each.recall for each in sorted(scores.classes, key=lambda each: each.label)
    ] == pytest.approx(recalls)
    assert [each.f1 for each in scores.classes] == sorted(each.f1 for each in scores.classes)
    cells = sorted((each.label, each.guess, each.rows) for each in scores.confusions)
    assert [count for *_, count in cells] == metrics.confusion_matrix(truth, guess).ravel().tolist()
    listed = probabilities.round(4) >= 0.12
    assert scores.list_length == pytest.approx(listed.sum(1).mean(), abs=0.002)
    assert scores.list_recall == pytest.approx(
        listed[truth[:, None] == classifier.labels].mean(), abs=0.002
    )
    margin = 1.96 * (scores.accuracy * (1 - scores.accuracy) / 800) ** 0.5
    for value, interval in (
        (scores.accuracy, scores.accuracy_interval),
        (scores.macro_f1, scores.macro_f1_interval),
    ):
        assert interval == pytest.approx((value - margin, value + margin), abs=0.008)
    assert (scores.coverage[-1].share, scores.coverage[-1].accuracy) == (1, scores.accuracy)


def test_tag_scores_agree_with_scikit_learn(tagger, notes):
    table = notes(500, seed=4).with_columns(both="text")
    scores = tagger.evaluate(table, include_seen=True).tags
    as_matrix = MultiLabelBinarizer(classes=tagger.tags).fit_transform
    truth, given = (
        as_matrix(each.to_list()) for each in (table["about"], tagger.predict(table)["tags"])
    )
    assert scores.recall == pytest.approx(metrics.recall_score(truth, given, average="micro"))
    assert scores.micro_f1 == pytest.approx(metrics.f1_score(truth, given, average="micro"))
    assert scores.macro_f1 == pytest.approx(metrics.f1_score(truth, given, average="macro"))
    assert scores.micro_f1_interval[0] < scores.micro_f1 < scores.micro_f1_interval[1] < 0.95
    assert (scores.precision_at_1, scores.recall_at_5) == (1, 1)


def test_rows_that_the_model_has_seen_are_left_out_and_counted(classifier, notes):
    table = notes(3000, noise=0.3)
    reworded = table.with_columns(pl.col("text", "kind").str.to_uppercase() + " ").reverse()
    report, rows = classifier.evaluate(reworded), classifier.report.training.rows
    assert report.left_out == {"train": rows["train"], "val": rows["val"]}
    assert report.label.confusions == classifier.report.label.confusions
    assert "flatter" in classifier.evaluate(table, include_seen=True).notes[0]


def test_new_rows_of_a_group_that_it_has_seen_are_left_out(notes):
    model = sitekind.train(
        notes(600), text="text", label="kind", group="author", model="ngram", quiet=True
    )
    new = notes(600, seed=1)
    assert model.evaluate(new).rows < 100
    assert model.evaluate(new.drop("author")).rows > 550


def test_unknown_labels_and_outliers_count_as_wrong(classifier):
    rows = {
        "body": ["soup pot", "soup bowl", "你好", "wheel nut", ""],
        "y": ["food", "toys", "pets", None, "cars"],
    }
    report = classifier.evaluate(rows, column="body", label="y")
    assert (report.label.accuracy, report.label.outliers) == (pytest.approx(1 / 3), 1)
    assert report.left_out == {"no_text": 1, "no_label": 1}
    assert 'such as "toys"' in report.notes[0]
    assert "could not be measured: cars" in report.notes[1]


def test_a_table_of_nothing_but_outliers_has_a_report(classifier):
    report = classifier.evaluate({"text": ["你好"], "kind": ["food"]})
    assert report.label.accuracy == 0
    assert "<svg" in report.to_html()
    assert "NaN" not in report.to_json()


def test_a_report_is_saved_by_its_extension_and_labels_stay_text(notes, tmp_path):
    hostile = '<script>alert("x")</script>\x1b[2J'
    table = notes(400).with_columns(pl.col("kind").replace("food", hostile))
    report = sitekind.train(table, text="text", label="kind", model="ngram", quiet=True).report
    report.save(tmp_path / "a.json")
    report.save(tmp_path / "a.HTML")
    assert (
        json.loads((tmp_path / "a.json").read_text())["label"]["accuracy"] == report.label.accuracy
    )
    page = (tmp_path / "a.HTML").read_text()
    assert all(
        title in page
        for title in ("Confusion matrix", "Reliability", "against coverage", "&lt;script")
    )
    assert not re.search(r"<script|src=|href=|url\(", page)
    assert "\x1b" not in str(report)
    with pytest.raises(InputError, match=r"\.json or \.html"):
        report.save(tmp_path / "a.pdf")
