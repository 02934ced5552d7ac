import json

import polars as pl
import pytest

import sitekind
from sitekind import InputError
from sitekind.cleaning.decisions import Decision

OPTIONS = {"text": "text", "label": "kind", "quiet": True}
FLAGS = ["--text", "text", "--label", "kind", "--folds", 2, "-q"]


@pytest.fixture(scope="module")
def noisy(notes):
    """Every tenth row of pets is labelled as cars. `truth` is right."""
    table = notes(1200).unique("text", maintain_order=True).select("text", "kind", truth="kind")
    is_planted = (pl.col("kind") == "pets") & (pl.int_range(pl.len()).over("kind") % 10 == 0)
    return table.with_columns(kind=pl.when(is_planted).then(pl.lit("cars")).otherwise("kind"))


@pytest.fixture(scope="module")
def audit(noisy):
    lone = pl.DataFrame({"text": ["a lone row", None], "kind": ["odd", "blank"], "truth": "odd"})
    return sitekind.audit(pl.concat([noisy, lone]), **OPTIONS)


def test_planted_errors_come_first_with_their_true_labels(noisy, audit):
    planted = len(noisy.filter(pl.col("kind") != pl.col("truth")))
    first = audit.rows.head(planted)
    assert first["label", "suggested", "truth"].unique().rows() == [("cars", "pets", "pets")]
    assert noisy[first["row"] - 1]["text"].equals(first["text"])
    assert set(first["reason"]) <= {"kitten", "puppy", "hamster", "parrot", "rabbit", "leash"}
    assert f"{planted} rows labelled cars look like pets" in str(audit)


def test_a_habit_of_mislabelling_is_not_taken_for_a_likeness(notes):
    """A third of the cars are in a small class, where they outnumber its own rows."""
    table = notes(2400).unique("text", maintain_order=True).select("text", "kind", truth="kind")
    turn = pl.int_range(pl.len()).over("kind")
    table = table.filter((pl.col("kind") != "pets") | (turn < 100))
    is_planted = (pl.col("kind") == "cars") & (turn % 3 == 0)
    table = table.with_columns(kind=pl.when(is_planted).then(pl.lit("pets")).otherwise("kind"))
    rows = sitekind.audit(table, **OPTIONS, folds=3).rows.filter(pl.col("doubt") > 0.9)
    assert rows["suggested"].equals(rows["truth"])
    assert len(rows) > 0.9 * (table["kind"] != table["truth"]).sum()


def test_each_class_has_its_accuracy_and_its_words(audit):
    cars, *_, best = audit.classes.to_dicts()
    assert (cars["label"], best["accuracy"], cars["top_3"]) == ("cars", 1, 1)
    assert set(cars["words"]) == set("engine wheel brake diesel bumper garage".split())
    assert cars["with_words"] == pytest.approx(cars["accuracy"], abs=0.001)
    assert audit.notes == ["2 classes have too few rows with a text to be judged: blank, odd"]


def test_any_family_can_audit(noisy):
    found = sitekind.audit(noisy, **OPTIONS, model="forest", trees=10, folds=2, top=5)
    assert found.rows["suggested"].equals(found.rows["truth"])
    assert len(found.rows) == 5


def test_too_few_rows_are_refused(noisy):
    with pytest.raises(InputError, match="It takes 20 rows"):
        sitekind.audit(noisy.head(8), **OPTIONS)
    with pytest.raises(InputError, match="too few different groups"):
        sitekind.audit(noisy.with_columns(shop=pl.lit("one")), **OPTIONS, group="shop")


def test_labels_that_the_text_cannot_tell_are_left_alone(notes):
    table = notes(900, noise=1).select("text", "kind")
    refined = sitekind.refine(table, unattended=True, folds=3, **OPTIONS)
    assert refined.changes.is_empty()
    assert refined.audit.rows["doubt"].median() < 0.7


def test_a_spreadsheets_decisions_survive_a_sorted_table_and_later_rounds(
    noisy, sitekind_cli, tmp_path
):
    noisy.write_csv(tmp_path / "in.csv")
    sitekind_cli("audit", "in.csv", *FLAGS, "-o", "audit.csv")
    sheet = pl.read_csv(tmp_path / "audit.csv", infer_schema=False).head(4)
    typed = pl.Series(["Accept", "keep", "DROP ", "label: toys"])
    sheet.with_columns(decision=typed).write_csv(tmp_path / "audit.csv", separator=";")
    assert "typed into it" in sitekind_cli("audit", "in.csv", *FLAGS, "-o", "audit.csv").message
    assert sitekind_cli("review", "audit.csv", "--import").text.startswith("4 new")
    assert sitekind_cli("review", "audit.csv", "--import").text.startswith("0 new")

    noisy.reverse().write_csv(tmp_path / "in.csv")
    source = (tmp_path / "in.csv").read_bytes()
    for _ in range(2):
        done = sitekind_cli(
            "refine", "in.csv", *FLAGS, "--decisions", "decisions.jsonl", "-o", "out"
        )
        assert done.returncode == 0, done.message
    labels = dict(pl.read_csv(tmp_path / "out/table.csv")["text", "kind"].rows())
    assert [labels.get(text) for text in sheet["text"]] == ["pets", "cars", None, "toys"]
    assert not set(pl.read_csv(tmp_path / "out/audit.csv")["text"]) & set(sheet["text"])
    rounds = map(json.loads, (tmp_path / "out/rounds.jsonl").read_text().splitlines()[1:])
    assert [(each["round"], each["changed"]) for each in rounds] == [(0, 3), (1, 0)]
    assert sitekind.load(tmp_path / "out/model").predict_one("my kitten").label == "pets"
    assert (tmp_path / "in.csv").read_bytes() == source


def test_a_mistyped_decision_is_refused(audit, tmp_path):
    decisions = sitekind.Decisions(tmp_path / "decisions.jsonl")
    with pytest.raises(InputError, match='"acept" is not keep'):
        decisions.add_sheet(audit.rows.head(2).with_columns(decision=pl.Series(["keep", "acept"])))
    assert not decisions.latest


def test_decisions_are_only_added_and_outlive_a_crash(tmp_path):
    path, keep, drop = (
        tmp_path / "decisions.jsonl",
        Decision("k1", "keep", None),
        Decision("k1", "drop", None),
    )
    sitekind.Decisions(path).add([keep])
    path.write_bytes(torn := path.read_bytes() + b'{"step": "ab", "decis')
    sitekind.Decisions(path).add([drop])
    assert sitekind.Decisions(path).latest == {"k1": drop}
    assert sitekind.Decisions(path).undo() == [drop]
    assert sitekind.Decisions(path).latest == {"k1": keep}
    assert path.read_bytes().startswith(torn)


@pytest.mark.parametrize(
    ("content", "words"),
    [("a,b\n", "not a file of"), ('{"sitekind": "decisions", "format_version": 2}\n', "Upgrade")],
)
def test_another_file_is_not_taken_for_decisions(content, words, tmp_path):
    (tmp_path / "other").write_text(content)
    with pytest.raises(InputError, match=words):
        sitekind.Decisions(tmp_path / "other")


def test_a_drawn_benchmark_must_be_reviewed_and_is_never_edited(notes):
    table = notes(1000).unique("text", maintain_order=True).select("text", "kind", truth="kind")
    is_planted = (pl.col("kind") == "pets") & (pl.int_range(pl.len()) % 8 == 0)
    table = table.with_columns(kind=pl.when(is_planted).then(pl.lit("food")).otherwise("kind"))
    sample = sitekind.draw_benchmark(table, 300, **OPTIONS)
    with pytest.raises(InputError, match="300 rows of the benchmark have no decision"):
        sitekind.refine(table, benchmark=sample, **OPTIONS)
    assert len(sample.filter(pl.col("label") != pl.col("truth")))
    kept = sample.with_columns(decision=pl.lit("keep"))
    refined = sitekind.refine(table, benchmark=kept, unattended=True, folds=3, **OPTIONS)
    assert refined.rounds["rows"][0] == len(table) - 300
    assert len(refined.changes)
    assert not set(refined.changes["row"]) & set(sample["row"])
    assert refined.model.report.rows == 300


def test_the_unattended_loop_mends_labels_and_logs_each_change(notes):
    table = notes(1500, noise=0.3).unique("text", maintain_order=True).select("text", "kind")
    benchmark = notes(300, seed=1)
    refined = sitekind.refine(table, benchmark=benchmark, unattended=True, folds=3, **OPTIONS)
    kept = refined.rounds.filter("kept")
    assert kept["accuracy"].item() == refined.rounds["accuracy"].max()
    differs = (refined.table["kind"] != table["kind"]).arg_true() + 1
    assert set(differs) == set(refined.changes.filter("kept")["row"])
    assert kept["round"].item() > 0
    assert len(differs) > 0.1 * len(table)
